package pricelist

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/runtally/runtally/spec"
)

// The compact form is that of the bundled table: a catalog as JSON, one model
// a line, with nothing but match rules and token rates.
//
// A match is a name in which a leading or trailing * stands for any text, a
// /regular expression/, a list of which any must hold, or {"all": [...]}.
// A rate is USD per million tokens, or a list of [prompt size, rate] pairs.

// compactVersion is the version of the form.
const compactVersion = "1"

// Edition says where a compact table's rates come from.
type Edition struct {
	// UpdatedAt is the date of the rates, as YYYY-MM-DD.
	UpdatedAt string `json:"updated_at"`
	// ReleaseVersion is the release of genai-prices that they are taken from.
	ReleaseVersion string `json:"release_version"`
	// Credit names the authors and the licence.
	Credit string `json:"credit"`
}

type compactFile struct {
	Version string `json:"version"`
	Edition
	Providers []compactProvider `json:"providers"`
}

type compactProvider struct {
	ID        string         `json:"id"`
	Aliases   any            `json:"aliases,omitzero"`
	OwnModels any            `json:"own_models,omitzero"`
	Fallbacks []string       `json:"fallbacks,omitempty"`
	Models    jsontext.Value `json:"models"` // of compactModel
}

type compactModel struct {
	Match any      `json:"match"`
	Rates []object `json:"rates,omitempty"`
}

var compactKeys = [kindCount]string{
	Input: "in", Output: "out", Reasoning: "reasoning", CacheRead: "read", CacheWrite: "write", CacheWrite1h: "write_1h",
}

// ReadCompact reads what Compact wrote. To start quickly it reads a provider's
// models when one is first looked up, and panics then if they are damaged: it
// is for data that is built into the program.
func ReadCompact(data []byte) (*List, error) {
	var file compactFile
	if err := unmarshal(data, &file); err != nil {
		return nil, err
	}
	updatedAt, err := parseDate(file.UpdatedAt)
	if err != nil {
		return nil, err
	}
	snapshot := &spec.PriceSnapshot{Source: "bundled", Version: spec.Label("genai-prices-" + file.ReleaseVersion), CapturedAt: updatedAt}
	var providers catalog
	for _, p := range file.Providers {
		providers = append(providers, &catalogProvider{
			id: p.ID, aliases: readCompactPattern(p.Aliases), ownModels: readCompactPattern(p.OwnModels), fallbacks: p.Fallbacks,
			models: sync.OnceValue(func() []catalogModel {
				models, err := readCompactModels(p.Models, snapshot)
				if err != nil {
					panic(fmt.Sprintf("the built-in prices of %s are damaged: %v", p.ID, err))
				}
				return models
			}),
		})
	}
	return &List{index: providers, Snapshots: []spec.PriceSnapshot{*snapshot}}, nil
}

func readCompactModels(value jsontext.Value, snapshot *spec.PriceSnapshot) ([]catalogModel, error) {
	var entries []compactModel
	if err := unmarshal(value, &entries); err != nil {
		return nil, err
	}
	models := make([]catalogModel, len(entries))
	for i, entry := range entries {
		card := &Card{Snapshot: snapshot}
		for _, rates := range entry.Rates {
			s, err := readCompactSheet(rates)
			if err != nil {
				return nil, err
			}
			if s.tier == "" {
				card.standard = append(card.standard, s)
			} else {
				card.variants = append(card.variants, s)
			}
		}
		models[i] = catalogModel{readCompactPattern(entry.Match), card}
	}
	return models, nil
}

func readCompactSheet(entry object) (s sheet, err error) {
	s.tier = spec.ServiceTier(text(entry["tier"]))
	for kind, key := range compactKeys {
		if s.kinds[kind], err = readCompactSteps(entry[key]); err != nil {
			return s, err
		}
	}
	s.period, err = parsePeriod(text(entry["from"]), text(entry["start"]), text(entry["end"]))
	return s, err
}

func readCompactSteps(value jsontext.Value) (steps, error) {
	if value.Kind() != '[' {
		rate, err := parseRate(value, usdPerMillion)
		return flat(rate), err
	}
	var pairs [][2]jsontext.Value
	if err := unmarshal(value, &pairs); err != nil {
		return nil, err
	}
	s := make(steps, len(pairs))
	for i, pair := range pairs {
		var from int64
		rate, err := parseRate(pair[1], usdPerMillion)
		if err := errors.Join(err, json.Unmarshal(pair[0], &from)); err != nil {
			return nil, err
		}
		s[i] = step{from - 1, rate}
	}
	return s, nil
}

func readCompactPattern(value any) (p pattern) {
	switch value := value.(type) {
	case string:
		if len(value) > 2 && value[0] == '/' && value[len(value)-1] == '/' {
			return newPattern(opRegex, value[1:len(value)-1])
		}
		name, anyStart := strings.CutPrefix(value, "*")
		name, anyEnd := strings.CutSuffix(name, "*")
		switch {
		case anyStart && anyEnd:
			return newPattern(opContains, name)
		case anyStart:
			return newPattern(opEndsWith, name)
		case anyEnd:
			return newPattern(opStartsWith, name)
		}
		return newPattern(opEquals, name)
	case []any:
		p.op = opOr
		for _, part := range value {
			p.parts = append(p.parts, readCompactPattern(part))
		}
	case map[string]any:
		p = readCompactPattern(value["all"])
		p.op = opAnd
	}
	return p
}
