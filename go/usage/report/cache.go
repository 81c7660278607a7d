package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/runtally/runtally/spec"
)

// CacheReport says how the providers' prompt caches behaved.
//
//gen:type
type CacheReport struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	// Rows has the models with a cache result or a count of cached tokens,
	// the most called first.
	Rows []CacheRow `json:"rows"`
}

// CacheRow is the cache's behaviour for one model.
//
//gen:type
type CacheRow struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	// CallCount counts all calls, also those that did not observe the cache.
	CallCount int64 `json:"call_count"`
	Hits      int64 `json:"hits"`
	Misses    int64 `json:"misses"`
	Bypasses  int64 `json:"bypasses"`
	Unknowns  int64 `json:"unknowns"`
	// HitRate is the share of hits among hits and misses, or null without any.
	HitRate     *float64 `json:"hit_rate"`
	ReadTokens  *int64   `json:"read_tokens"`
	WriteTokens *int64   `json:"write_tokens"`
	// SavingsUSD sums the known savings against the uncached price. It may be negative.
	SavingsUSD *float64 `json:"savings_usd"`
	// InvalidationReasons counts the calls by known reason for a miss.
	InvalidationReasons map[spec.InvalidationReason]int64 `json:"invalidation_reasons"`
}

// Cache reports on the prompt cache, per model.
func Cache(ctx context.Context, src Source, w Window) (*CacheReport, error) {
	groups, err := src.UsageByCacheResult(ctx, w)
	if err != nil {
		return nil, err
	}
	models := map[[2]string][]*CacheGroup{}
	for i := range groups {
		key := [2]string{groups[i].Provider, groups[i].Model}
		models[key] = append(models[key], &groups[i])
	}
	r := &CacheReport{Since: w.Since, Until: w.Until, Rows: []CacheRow{}}
	for _, groups := range models {
		row := cacheRow(groups)
		if row.Hits+row.Misses+row.Bypasses+row.Unknowns > 0 || row.ReadTokens != nil || row.WriteTokens != nil {
			r.Rows = append(r.Rows, row)
		}
	}
	slices.SortFunc(r.Rows, func(a, b CacheRow) int {
		return cmp.Or(cmp.Compare(b.CallCount, a.CallCount), byName(a.Provider, b.Provider), byName(a.Model, b.Model))
	})
	return r, nil
}

// cacheRow adds up the groups of one model.
func cacheRow(groups []*CacheGroup) CacheRow {
	row := CacheRow{Provider: groups[0].Provider, Model: groups[0].Model, InvalidationReasons: map[spec.InvalidationReason]int64{}}
	results := map[spec.CacheResult]int64{}
	var read, written, savings Sum
	for _, g := range groups {
		row.CallCount += g.Calls
		results[g.Result] += g.Calls
		if g.Reason != "" {
			row.InvalidationReasons[g.Reason] += g.Calls
		}
		read.add(g.ReadTokens)
		written.add(g.WriteTokens)
		savings.add(g.SavingsNanoUSD)
	}
	row.Hits, row.Misses = results[spec.CacheHit], results[spec.CacheMiss]
	row.Bypasses, row.Unknowns = results[spec.CacheBypass], results[spec.CacheUnknown]
	row.ReadTokens, row.WriteTokens, row.SavingsUSD = read.orNull(), written.orNull(), savings.usd()
	if tries := row.Hits + row.Misses; tries > 0 {
		row.HitRate = new(float64(row.Hits) / float64(tries))
	}
	return row
}
