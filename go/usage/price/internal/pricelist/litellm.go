package pricelist

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/runtally/runtally/spec"
)

var liteLLMKeys = [kindCount]string{
	Input:        "input_cost_per_token",
	Output:       "output_cost_per_token",
	Reasoning:    "output_cost_per_reasoning_token",
	CacheRead:    "cache_read_input_token_cost",
	CacheWrite:   "cache_creation_input_token_cost",
	CacheWrite1h: "cache_creation_input_token_cost_above_1hr",
}

// liteLLMCacheHit is a second spelling of the cache-read key.
const liteLLMCacheHit = "input_cost_per_token_cache_hit"

var liteLLMTiers = []struct {
	suffix string
	tier   spec.ServiceTier
}{{"_batches", spec.TierBatch}, {"_flex", spec.TierFlex}, {"_priority", spec.TierPriority}}

// liteLLMIndex holds LiteLLM's model_prices_and_context_window.json.
type liteLLMIndex map[string]*Card

func (x liteLLMIndex) find(m Model) *Card {
	prefix := liteLLMProvider(m.Provider) + "/"
	return cmp.Or(x[prefix+m.Name], x[m.Name], x[strings.TrimPrefix(m.Name, prefix)], x[strings.TrimPrefix(m.Name, m.Provider+"/")])
}

// liteLLMProvider translates OpenTelemetry's names for providers.
func liteLLMProvider(name string) string {
	switch name {
	case "google", "gcp.gemini":
		return "gemini"
	case "gcp.vertex_ai":
		return "vertex_ai"
	case "aws.bedrock":
		return "bedrock"
	case "azure.ai.openai":
		return "azure"
	case "fireworks":
		return "fireworks_ai"
	case "x_ai":
		return "xai"
	case "mistral_ai":
		return "mistral"
	}
	return name
}

func readLiteLLM(top object, data []byte) (*List, error) {
	snapshot := &spec.PriceSnapshot{Source: "litellm", Version: digest(data)}
	snapshot.CapturedAt, _ = parseDate(text(top["last_updated"])) // only in some copies, in no fixed form
	models, priced := liteLLMIndex{}, false
	for _, name := range slices.Sorted(maps.Keys(top)) {
		if name == "sample_spec" || name == "fallback_generalizations" || top[name].Kind() != '{' {
			continue
		}
		card, err := readLiteLLMCard(top[name])
		if err != nil {
			return nil, fmt.Errorf("model %q: %w", name, err)
		}
		card.Snapshot = snapshot
		models[name] = card
		priced = priced || card.standard[0].hasRate()
	}
	if !priced {
		return nil, errUnknownFormat
	}
	return &List{index: models, Snapshots: []spec.PriceSnapshot{*snapshot}}, nil
}

// liteLLMKey is the meaning of a key such as input_cost_per_token_above_200k_tokens_flex.
type liteLLMKey struct {
	kind  Kind
	above int64
	tier  spec.ServiceTier
	alias bool
}

func parseLiteLLMKey(name string) (key liteLLMKey, ok bool) {
	key = liteLLMKey{above: anySize, tier: spec.TierStandard}
	for _, t := range liteLLMTiers {
		if base, ok := strings.CutSuffix(name, t.suffix); ok {
			name, key.tier = base, t.tier
			break
		}
	}
	if rest, ok := strings.CutSuffix(name, "k_tokens"); ok {
		base := strings.TrimRight(rest, "0123456789")
		thousands, err := strconv.ParseInt(rest[len(base):], 10, 32)
		if name, ok = strings.CutSuffix(base, "_above_"); !ok || err != nil {
			return key, false
		}
		key.above = thousands * 1000
	}
	if name == liteLLMCacheHit {
		name, key.alias = liteLLMKeys[CacheRead], true
	}
	key.kind = Kind(slices.Index(liteLLMKeys[:], name))
	return key, key.kind >= 0
}

// liteLLMRates holds the token rates of one entry.
type liteLLMRates map[liteLLMKey]Rate

func readLiteLLMRates(entry object) (liteLLMRates, error) {
	rates := liteLLMRates{}
	for name, value := range entry {
		key, ok := parseLiteLLMKey(name)
		if !ok {
			continue
		}
		rate, err := parseRate(value, usdPerToken)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if rate.Known {
			rates[key] = rate
		}
	}
	return rates, nil
}

// rate prefers the tier's own key to the standard one, at one size.
func (r liteLLMRates) rate(kind Kind, above int64, tier spec.ServiceTier) Rate {
	return cmp.Or(
		r[liteLLMKey{kind, above, tier, false}], r[liteLLMKey{kind, above, tier, true}],
		r[liteLLMKey{kind, above, spec.TierStandard, false}], r[liteLLMKey{kind, above, spec.TierStandard, true}],
	)
}

// sheet gathers one tier's rates, for each kind that the tier has a key for. A
// standard long-context rate stays in it, since size outranks tier.
func (r liteLLMRates) sheet(tier spec.ServiceTier) sheet {
	s := sheet{tier: tier}
	var named [kindCount]bool
	for key := range r {
		named[key.kind] = named[key.kind] || key.tier == tier
	}
	for key := range r {
		if named[key.kind] && (key.tier == tier || key.tier == spec.TierStandard) {
			s.kinds[key.kind] = append(s.kinds[key.kind], step{key.above, r.rate(key.kind, key.above, tier)})
		}
	}
	for _, kind := range s.kinds {
		slices.SortFunc(kind, func(a, b step) int { return cmp.Compare(a.above, b.above) })
	}
	return s
}

func readLiteLLMCard(value jsontext.Value) (*Card, error) {
	var entry object
	if err := unmarshal(value, &entry); err != nil {
		return nil, err
	}
	rates, err := readLiteLLMRates(entry)
	if err != nil {
		return nil, err
	}
	card := &Card{standard: []sheet{rates.sheet(spec.TierStandard)}}
	for _, t := range liteLLMTiers {
		if variant := rates.sheet(t.tier); variant.hasRate() {
			card.variants = append(card.variants, variant)
		}
	}
	if err := applyRanges(&card.standard[0], entry["tiered_pricing"]); err != nil {
		return nil, fmt.Errorf("tiered_pricing: %w", err)
	}
	return card, nil
}

// applyRanges lets a list of ranges stand in for the flat rates in s.
func applyRanges(s *sheet, value jsontext.Value) error {
	var entries []object
	if err := unmarshal(value, &entries); err != nil {
		return err
	}
	type sizeRange struct {
		low   int64
		rates liteLLMRates
	}
	var ranges []sizeRange
	for _, entry := range entries {
		rates, err := readLiteLLMRates(entry)
		if err != nil {
			return err
		}
		if len(rates) == 0 {
			continue // search products use the same key
		}
		var bounds []float64
		if err := unmarshal(entry["range"], &bounds); err != nil || len(bounds) != 2 {
			return errors.New(`each tier needs a "range" of two numbers`)
		}
		ranges = append(ranges, sizeRange{tokenCount(bounds[0]), rates})
	}
	if len(ranges) == 0 {
		return nil
	}
	slices.SortStableFunc(ranges, func(a, b sizeRange) int { return cmp.Compare(a.low, b.low) })
	ranges[0].low = anySize
	for kind := range kindCount {
		flatRates := s.kinds[kind]
		s.kinds[kind] = nil
		for _, r := range ranges {
			rate := cmp.Or(r.rates.rate(kind, anySize, spec.TierStandard), flatRates.at(r.low+1))
			s.kinds[kind] = append(s.kinds[kind], step{r.low, rate})
		}
	}
	return nil
}

// tokenCount reads a threshold that a file wrote as a float.
func tokenCount(n float64) int64 { return int64(min(max(n, 0), 1<<62)) }
