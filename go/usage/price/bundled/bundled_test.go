package bundled

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/runtally/runtally/go/usage/price"
	"github.com/runtally/runtally/go/usage/price/internal/pricelist"
	"github.com/runtally/runtally/internal/testenv"
	"github.com/runtally/runtally/spec"
)

func sampleCall(provider, model string, inputTokens int64) *spec.Call {
	return &spec.Call{
		Provider: spec.Label(provider), Model: spec.Label(model), StartedAt: time.Date(2026, 10, 20, 12, 0, 0, 0, time.UTC),
		Tokens: spec.Tokens{
			InputTokens: &inputTokens, OutputTokens: new(int64(100)), ReasoningTokens: new(int64(10)),
			CacheReadTokens: new(int64(2000)), CacheWriteTokens: new(int64(0)),
		},
	}
}

func TestMainProviders(t *testing.T) {
	for provider, model := range map[string]string{
		"anthropic": "claude-sonnet-4-5-20250929", "openai": "gpt-5", "gemini": "gemini-2.5-pro", "azure": "gpt-4o", "xai": "grok-4",
		"vertex_ai": "models/gemini-2.5-flash",
	} {
		cost := Table().Cost(sampleCall(provider, model, 1000))
		if cost == nil || !cost.Complete || cost.NanoUSD == 0 || cost.Pricing[0].CapturedAt == nil {
			t.Errorf("%s %s: got %+v", provider, model, cost)
		}
	}
}

// The standard rate is twice a batch's, so it is neither an estimate nor a lower bound.
func TestTierIsNotPricedBeforeItsRatesBegin(t *testing.T) {
	for _, tier := range []spec.ServiceTier{spec.TierBatch, spec.TierFlex, spec.TierPriority} {
		c := sampleCall("openai", "gpt-5", 1000)
		c.ServiceTier = &tier
		later := Table().Cost(c)
		c.StartedAt = c.StartedAt.AddDate(0, -1, 0)
		if earlier := Table().Cost(c); earlier != nil || later == nil {
			t.Errorf("%s: got %+v, and a month later %+v", tier, earlier, later)
		}
	}
}

type providerIDs struct {
	ID     string
	Models []struct{ ID string }
}

// A provider's rates are read on first use, and damaged ones panic.
func TestEveryProviderLoads(t *testing.T) {
	var file struct{ Providers []providerIDs }
	if err := json.Unmarshal(data, &file); err != nil || len(file.Providers) == 0 {
		t.Fatalf("%d providers: %v", len(file.Providers), err)
	}
	for _, p := range file.Providers {
		if cost := Table().Cost(sampleCall(p.ID, "no such model", 1)); cost != nil {
			t.Errorf("%s prices a made-up model", p.ID)
		}
	}
}

func TestCompactFormKeepsEveryPrice(t *testing.T) {
	original, err := os.ReadFile(testenv.Shared(t, "cases", "prices", "genai-prices-2026-10.json"))
	if err != nil {
		t.Fatal(err)
	}
	list, err := pricelist.Parse(original)
	if err != nil {
		t.Fatal(err)
	}
	compact, err := list.Compact(pricelist.Edition{UpdatedAt: "2026-10-15"})
	if err != nil {
		t.Fatal(err)
	}
	reread, err := pricelist.ReadCompact(compact)
	if err != nil {
		t.Fatal(err)
	}
	var providers []providerIDs
	if err := json.Unmarshal(original, &providers); err != nil {
		t.Fatal(err)
	}
	before, after := (*price.Table)(pricelist.NewChain(list)), (*price.Table)(pricelist.NewChain(reread))
	priced := 0
	for _, p := range providers {
		for _, m := range p.Models {
			for _, c := range variations(p.ID, m.ID) {
				got, want := after.Cost(c), before.Cost(c)
				if early := c.StartedAt.Before(time.Date(2026, 10, 14, 0, 0, 0, 0, time.UTC)); got == nil && early && *c.ServiceTier != spec.TierStandard {
					continue // the one difference: TestTierIsNotPricedBeforeItsRatesBegin
				}
				if (got == nil) != (want == nil) || got != nil && (got.NanoUSD != want.NanoUSD || !slices.Equal(got.MissingCategories, want.MissingCategories)) {
					t.Fatalf("%s %s: got %+v, want %+v", p.ID, m.ID, got, want)
				}
				if got != nil {
					priced++
				}
			}
		}
	}
	if priced < 5000 {
		t.Errorf("only %d calls were priced", priced)
	}
}

func variations(provider, model string) (calls []*spec.Call) {
	for _, name := range []string{model, model + "-20260101"} {
		for _, tier := range []spec.ServiceTier{spec.TierStandard, spec.TierBatch, spec.TierFlex, spec.TierPriority} {
			for i, input := range []int64{1000, 197_700, 197_701, 900_000} {
				c := sampleCall(provider, name, input)
				c.ServiceTier, c.CacheWriteTokens, c.CacheWrite1hTokens = &tier, new(int64(300)), new(int64(200))
				c.StartedAt = c.StartedAt.AddDate(0, 6-5*i, 0).Add(time.Duration(i) * 7 * time.Hour)
				calls = append(calls, c)
			}
		}
	}
	return calls
}

func BenchmarkFirstCall(b *testing.B) {
	c := sampleCall("openai", "gpt-5", 1000)
	for b.Loop() {
		list, err := pricelist.ReadCompact(data)
		if err != nil || (*price.Table)(pricelist.NewChain(list)).Cost(c) == nil {
			b.Fatal("no price", err)
		}
	}
}

func BenchmarkFillCall(b *testing.B) {
	c := sampleCall("openai", "gpt-5", 1000)
	b.ReportAllocs()
	for b.Loop() {
		c.Cost = nil
		Table().FillCall(c)
	}
}
