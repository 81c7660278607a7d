package spec_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/schema"
	"github.com/runtally/runtally/spec"
)

func sample(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// TestFrozenSamples reads a sample payload of every version that ever was.
// Never edit or delete one: add a file for each new version.
func TestFrozenSamples(t *testing.T) {
	schemas, _ := schema.Files.ReadDir(".")
	for _, file := range schemas {
		if file.Name() != "events.json" {
			sample(t, file.Name())
		}
	}
	samples, _ := fs.Glob(os.DirFS("testdata"), "*.json")
	for _, name := range samples {
		rec := spec.Events.Read(sample(t, name))
		if rec.Err != nil || name != fmt.Sprintf("%s.v%d.json", rec.Type, *rec.Version) {
			t.Errorf("%s: %+v", name, rec)
		}
	}
}

func summary(t *testing.T) *spec.RunUsageSummary {
	t.Helper()
	s := new(spec.RunUsageSummary)
	if err := json.Unmarshal(sample(t, "run_usage_summary.v1.json"), s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestRollUpGivesTheSample(t *testing.T) {
	s, want := summary(t), summary(t)
	s.Totals, s.Cache, s.Cost = spec.Tokens{}, nil, nil
	if s.RollUp(); !reflect.DeepEqual(s, want) {
		t.Errorf("got %+v", s)
	}
}

func TestRollUp(t *testing.T) {
	s := summary(t)
	s.Calls[0].Cost.Complete, s.Calls[0].Cost.MissingCategories = false, []spec.Category{spec.CategoryCacheWrite}
	s.Calls[1].Cost.MissingCategories = []spec.Category{spec.CategoryCacheWrite, spec.CategoryInput}
	s.Calls[1].Cost.Pricing[0].CapturedAt = nil
	s.RollUp()
	if c := s.Cost; c.Complete || fmt.Sprint(c.MissingCategories) != "[input cache_write]" || len(c.Pricing) != 2 {
		t.Errorf("got %+v", c)
	}
	s.Calls[1].Cost = nil
	if s.RollUp(); s.Cost != nil || event.Validate(s) != nil {
		t.Errorf("one call without a cost gave %+v", s.Cost)
	}
	s.Calls = nil
	s.RollUp()
	if data, _ := event.Marshal(s); !bytes.HasSuffix(data, []byte(`"cache_write_tokens":null},"cache":null,"cost":null}`)) || s.Totals != (spec.Tokens{}) {
		t.Errorf("no call gave %s", data)
	}
}

func TestInconsistentSummaries(t *testing.T) {
	type s = spec.RunUsageSummary
	for name, change := range map[string]func(*s){
		"attempt_id":        func(s *s) { s.Calls[1].AttemptID = s.Calls[0].AttemptID },
		"totals: a sum":     func(s *s) { *s.Totals.OutputTokens++ },
		"totals: 0 is null": func(s *s) { s.Totals.ReasoningTokens = new(int64(0)) },
		"totals: null":      func(s *s) { s.Totals.InputTokens = nil },
		"cache: null":       func(s *s) { s.Cache = nil },
		"cache: a count":    func(s *s) { s.Cache.Unknowns++ },
		"cache: savings":    func(s *s) { s.Cache.SavingsNanoUSD = nil },
		"cache: no reason":  func(s *s) { s.Cache.InvalidationReasons = nil },
		"cache: a reason":   func(s *s) { s.Cache.InvalidationReasons[spec.InvalidationOther] = 1 },
		"cost: the sum":     func(s *s) { s.Cost.NanoUSD-- },
		"cost: null":        func(s *s) { s.Cost = nil },
		"cost: undercounts": func(s *s) { s.Cost.NanoUSD, s.Calls[1].Cost = s.Calls[0].Cost.NanoUSD, nil },
		"attempt_id: among many": func(s *s) {
			s.Calls = slices.Repeat(s.Calls, 20)
			s.RollUp()
		},
		"totals: 2^64": func(s *s) {
			for i := range 4096 {
				call := spec.Call{AttemptID: spec.ID(fmt.Sprint(i)), Provider: "p", Model: "m", TerminalReason: spec.CallCompleted, Cost: &spec.Cost{Estimated: true}}
				call.InputTokens = new(int64(1 << 52))
				s.Calls = append(s.Calls, call)
			}
		},
	} {
		s := summary(t)
		change(s)
		subject, _, _ := strings.Cut(name, ":")
		if err := event.Validate(s); err == nil || !strings.HasPrefix(err.Error(), "inconsistent") || !strings.Contains(err.Error(), subject) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
