package pricelist

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Compact returns a list that was read from genai-prices in the compact form.
func (l *List) Compact(edition Edition) ([]byte, error) {
	providers, ok := l.index.(catalog)
	if !ok {
		return nil, errors.New("expected genai-prices' data")
	}
	if _, err := time.Parse(time.DateOnly, edition.UpdatedAt); err != nil {
		return nil, err
	}
	file := compactFile{Version: compactVersion, Edition: edition}
	var w compactWriter
	for _, p := range providers {
		var models []compactModel
		for _, m := range p.models() {
			models = append(models, w.model(m))
		}
		file.Providers = append(file.Providers, compactProvider{
			ID: p.id, Aliases: w.pattern(p.aliases), OwnModels: w.pattern(p.ownModels), Fallbacks: p.fallbacks, Models: w.marshal(models),
		})
	}
	data := w.marshal(file)
	// One provider or model a line, so that a new release is a readable diff.
	for _, start := range []string{`{"id":`, `{"match":`} {
		data = bytes.ReplaceAll(data, []byte(start), []byte("\n"+start))
	}
	return append(data, '\n'), w.err
}

// compactWriter gathers what could not be written.
type compactWriter struct{ err error }

func (w *compactWriter) marshal(value any) jsontext.Value {
	data, err := json.Marshal(value, json.Deterministic(true))
	w.err = errors.Join(w.err, err)
	return data
}

func (w *compactWriter) model(m catalogModel) compactModel {
	out := compactModel{Match: w.pattern(m.match)}
	for _, sheets := range [][]sheet{m.card.standard, m.card.variants} {
		for i := range sheets {
			out.Rates = append(out.Rates, w.sheet(&sheets[i]))
		}
	}
	return out
}

func (w *compactWriter) sheet(s *sheet) object {
	out := object{}
	if s.tier != "" {
		out["tier"] = w.marshal(s.tier)
	}
	if !s.period.from.IsZero() {
		out["from"] = w.marshal(s.period.from.Format(time.DateOnly))
	}
	if s.period.start != s.period.end {
		out["start"] = w.marshal(time.Time{}.Add(s.period.start).Format(clockLayout))
		out["end"] = w.marshal(time.Time{}.Add(s.period.end).Format(clockLayout))
	}
	for kind, key := range compactKeys {
		switch rates := s.kinds[kind]; {
		case len(rates) == 1 && rates[0].above == anySize:
			out[key] = jsontext.Value(rates[0].rate.String())
		case len(rates) > 0:
			var pairs []jsontext.Value
			for _, st := range rates {
				pairs = append(pairs, fmt.Appendf(nil, "[%d,%s]", st.above+1, st.rate))
			}
			out[key] = w.marshal(pairs)
		}
	}
	return out
}

func (w *compactWriter) pattern(p pattern) any {
	if p.op != opRegex && (strings.Contains(p.text, "*") || strings.HasPrefix(p.text, "/") && strings.HasSuffix(p.text, "/")) {
		w.err = errors.Join(w.err, fmt.Errorf("the name %q would be read back as a pattern", p.text))
	}
	var parts []any
	for _, part := range p.parts {
		parts = append(parts, w.pattern(part))
	}
	switch p.op {
	case opEquals:
		return p.text
	case opStartsWith:
		return p.text + "*"
	case opEndsWith:
		return "*" + p.text
	case opContains:
		return "*" + p.text + "*"
	case opRegex:
		return "/" + p.text + "/"
	case opOr:
		return parts
	case opAnd:
		return map[string]any{"all": parts}
	}
	return nil
}
