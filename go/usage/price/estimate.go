package price

import (
	"time"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/go/usage/price/internal/pricelist"
	"github.com/runtally/runtally/spec"
)

// Cost returns the estimated cost of a call. It is nil if the call reported no
// tokens, or if t has no rates for its provider, model and service tier.
func (t *Table) Cost(c *spec.Call) *spec.Cost {
	var e estimate
	if !e.compute(t, c) {
		return nil
	}
	return e.cost()
}

// estimate is the pricing of one call.
type estimate struct {
	call     *spec.Call
	tokens   [len(pricelist.Rates{})]int64 // by kind, with null as 0
	rates    pricelist.Rates
	snapshot *spec.PriceSnapshot
	nanoUSD  int64
	// writesUnderpriced is set if one-hour writes could not be given their own rate.
	writesUnderpriced bool
}

// compute reports whether t can price c.
func (e *estimate) compute(t *Table, c *spec.Call) bool {
	e.call = c
	if !e.countTokens() || !e.findRates(t) {
		return false
	}
	if e.tokens[pricelist.CacheWrite1h] > 0 && !e.rates[pricelist.CacheWrite1h].Known {
		e.rates[pricelist.CacheWrite1h], e.writesUnderpriced = e.rates[pricelist.CacheWrite], true
	}
	var ok bool
	e.nanoUSD, ok = e.sum(&e.rates)
	return ok
}

func (e *estimate) countTokens() bool {
	c := e.call
	if c.Tokens == (spec.Tokens{}) {
		return false
	}
	for kind, count := range [...]*int64{
		pricelist.Input:        c.InputTokens,
		pricelist.Output:       c.OutputTokens,
		pricelist.Reasoning:    c.ReasoningTokens,
		pricelist.CacheRead:    c.CacheReadTokens,
		pricelist.CacheWrite:   c.CacheWriteTokens,
		pricelist.CacheWrite1h: c.CacheWrite1hTokens,
	} {
		if count == nil {
			continue
		}
		if *count < 0 || *count > event.MaxSafeInt {
			return false
		}
		e.tokens[kind] = *count
	}
	writes, longWrites := &e.tokens[pricelist.CacheWrite], &e.tokens[pricelist.CacheWrite1h]
	if *longWrites > *writes { // the part exceeds the whole, so the whole is a lower bound
		*longWrites, e.writesUnderpriced = *writes, true
	}
	*writes -= *longWrites
	return true
}

func (e *estimate) findRates(t *Table) (ok bool) {
	c := e.call
	model := pricelist.Model{Provider: string(c.Provider), Name: string(c.Model)}
	if c.ConnectionID != nil {
		model.Connection = string(*c.ConnectionID)
	}
	tier := spec.TierStandard
	if c.ServiceTier != nil {
		tier = *c.ServiceTier
	}
	promptSize := e.tokens[pricelist.Input] + e.tokens[pricelist.CacheRead] + e.tokens[pricelist.CacheWrite] + e.tokens[pricelist.CacheWrite1h]
	for _, list := range t.lists() {
		card := list.Find(model)
		if card == nil {
			continue
		}
		if e.rates, ok = card.Rates(c.StartedAt, tier, promptSize); ok {
			e.snapshot = card.Snapshot
			return true
		}
	}
	return false
}

func (e *estimate) sum(rates *pricelist.Rates) (nanoUSD int64, ok bool) {
	var amount pricelist.Amount
	for kind, count := range e.tokens {
		amount.Add(count, rates[kind])
	}
	return amount.Round()
}

func (e *estimate) lacksRate(kind pricelist.Kind) bool {
	return e.tokens[kind] > 0 && !e.rates[kind].Known
}

func (e *estimate) lacksWriteRate() bool {
	return e.lacksRate(pricelist.CacheWrite) || e.writesUnderpriced
}

func (e *estimate) missing() []spec.Category {
	missing := []spec.Category{}
	if e.call.InputTokens == nil || e.lacksRate(pricelist.Input) {
		missing = append(missing, spec.CategoryInput)
	}
	if e.call.OutputTokens == nil || e.lacksRate(pricelist.Output) {
		missing = append(missing, spec.CategoryOutput)
	}
	if e.lacksRate(pricelist.Reasoning) {
		missing = append(missing, spec.CategoryReasoning)
	}
	if e.lacksRate(pricelist.CacheRead) {
		missing = append(missing, spec.CategoryCacheRead)
	}
	if e.lacksWriteRate() {
		missing = append(missing, spec.CategoryCacheWrite)
	}
	return missing
}

// cost shares no memory with the table, and takes one allocation when complete.
func (e *estimate) cost() *spec.Cost {
	block := &struct {
		cost       spec.Cost
		pricing    [1]spec.PriceSnapshot
		capturedAt time.Time
	}{pricing: [1]spec.PriceSnapshot{*e.snapshot}}
	if at := e.snapshot.CapturedAt; at != nil {
		block.capturedAt = *at
		block.pricing[0].CapturedAt = &block.capturedAt
	}
	missing := e.missing()
	block.cost = spec.Cost{
		NanoUSD:           e.nanoUSD,
		Estimated:         true,
		Complete:          len(missing) == 0 && !e.call.TokensPartial,
		MissingCategories: missing,
		Pricing:           block.pricing[:],
	}
	return &block.cost
}

// savings is the cost with every cached token at the input rate, less the
// actual cost. It is nil unless both are known.
func (e *estimate) savings() *int64 {
	input := e.rates[pricelist.Input]
	if e.call.CacheReadTokens == nil && e.call.CacheWriteTokens == nil ||
		!input.Known || e.lacksRate(pricelist.CacheRead) || e.lacksWriteRate() {
		return nil
	}
	uncached := e.rates
	uncached[pricelist.CacheRead], uncached[pricelist.CacheWrite], uncached[pricelist.CacheWrite1h] = input, input, input
	nanoUSD, ok := e.sum(&uncached)
	if !ok {
		return nil
	}
	return new(nanoUSD - e.nanoUSD)
}
