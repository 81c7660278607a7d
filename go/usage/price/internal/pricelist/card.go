package pricelist

import (
	"fmt"
	"slices"
	"time"

	"github.com/runtally/runtally/spec"
)

// Kind is a kind of token that a price list can give a rate for.
type Kind int

// The kinds of token. CacheWrite leaves out the writes kept for an hour.
const (
	Input Kind = iota
	Output
	Reasoning
	CacheRead
	CacheWrite
	CacheWrite1h
	kindCount
)

// Rates holds the rate of each Kind for one call.
type Rates [kindCount]Rate

// Card is all that one list says about one model. Every format is read into it.
type Card struct {
	// Snapshot identifies the prices.
	Snapshot *spec.PriceSnapshot

	standard []sheet // the last that holds wins, whole
	variants []sheet // laid over the standard sheet; the first wins a kind
	anyTier  bool    // an operator's own rates apply to every service tier
	// In a genai-prices file, a tier has the standard rates until its own begin.
	// The bundled table gives no cost then, as they would overstate a batch.
	standardUntilVariant bool
}

// sheet is a set of rates, and when they apply.
type sheet struct {
	tier   spec.ServiceTier // of a variant
	period period
	kinds  [kindCount]steps
}

// steps gives a rate by prompt size: that of the last step which the size is above.
type steps []step

type step struct {
	above int64
	rate  Rate
}

const anySize = -1

func flat(r Rate) steps {
	if !r.Known {
		return nil
	}
	return steps{{anySize, r}}
}

func (s steps) at(promptSize int64) Rate {
	for _, st := range slices.Backward(s) {
		if promptSize > st.above {
			return st.rate
		}
	}
	return Rate{}
}

func (s *sheet) hasRate() bool {
	return slices.ContainsFunc(s.kinds[:], func(kind steps) bool {
		return slices.ContainsFunc(kind, func(st step) bool { return st.rate.Known })
	})
}

// Rates returns the rates for a call. It reports false if there is none at
// all, or if the card does not price the service tier at that time.
func (c *Card) Rates(at time.Time, tier spec.ServiceTier, promptSize int64) (Rates, bool) {
	var rates Rates
	if len(c.standard) == 0 {
		return rates, false
	}
	tierPriced := c.anyTier || tier == spec.TierStandard
	for i := range c.variants {
		if v := &c.variants[i]; v.tier == tier && v.period.holds(at) {
			tierPriced = true
			rates.fill(v, promptSize)
		} else if v.tier == tier && c.standardUntilVariant {
			tierPriced = true
		}
	}
	current := len(c.standard) - 1
	for current > 0 && !c.standard[current].period.holds(at) {
		current--
	}
	rates.fill(&c.standard[current], promptSize)
	if !rates[Reasoning].Known {
		rates[Reasoning] = rates[Output]
	}
	return rates, tierPriced && rates != Rates{}
}

// fill takes from s the rates that are still unknown.
func (r *Rates) fill(s *sheet, promptSize int64) {
	for kind := range r {
		if !r[kind].Known {
			r[kind] = s.kinds[kind].at(promptSize)
		}
	}
}

// period is when a sheet applies: from a date, at certain hours, or always.
type period struct {
	from       time.Time
	start, end time.Duration // since midnight UTC; equal for all day
}

const day = 24 * time.Hour

func (p period) holds(t time.Time) bool {
	if !p.from.IsZero() && t.Before(p.from) {
		return false
	}
	if p.start == p.end {
		return true
	}
	clock := sinceMidnight(t)
	if p.end < p.start {
		return clock >= p.start || clock < p.end
	}
	return clock >= p.start && clock < p.end
}

func sinceMidnight(t time.Time) time.Duration { return t.Sub(t.Truncate(day)) }

const clockLayout = "15:04:05Z07:00"

// parsePeriod reads a date and two times of day. The date, or both times, may be empty.
func parsePeriod(date, start, end string) (p period, err error) {
	if date != "" {
		if p.from, err = time.Parse(time.DateOnly, date); err != nil {
			return p, fmt.Errorf("%q is not a date such as 2026-10-14", date)
		}
	}
	if start == "" && end == "" {
		return p, nil
	}
	if p.start, err = parseClock(start); err != nil {
		return p, err
	}
	p.end, err = parseClock(end)
	return p, err
}

func parseClock(text string) (time.Duration, error) {
	t, err := time.Parse(clockLayout, text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a time of day such as 16:30:00Z", text)
	}
	return sinceMidnight(t), nil
}
