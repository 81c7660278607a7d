package spec

// Cache says how the provider's prompt cache behaved on one call.
type Cache struct {
	// Plan is how the request asked for caching.
	Plan CachePlan `json:"plan"`
	// Result is what the cache did.
	Result CacheResult `json:"result"`
	// InvalidationReason is why the cache missed, or null unless that is known.
	InvalidationReason *InvalidationReason `json:"invalidation_reason"`
	// SavingsNanoUSD is the uncached price less the actual one, in 10⁻⁹ USD. It
	// is negative when writes cost more than reads saved, and null without prices.
	SavingsNanoUSD *int64 `json:"savings_nano_usd"`
}

// CacheTotals sums the cache's behaviour over a run's calls.
type CacheTotals struct {
	// Hits counts the calls that read from the cache.
	Hits int64 `json:"hits" jsonschema:"minimum=0"`
	// Misses counts the calls that could have read from the cache, and did not.
	Misses int64 `json:"misses" jsonschema:"minimum=0"`
	// Bypasses counts the calls that did not use the cache.
	Bypasses int64 `json:"bypasses" jsonschema:"minimum=0"`
	// Unknowns counts the calls whose provider did not say.
	Unknowns int64 `json:"unknowns" jsonschema:"minimum=0"`
	// ReadTokens sums the calls' `cache_read_tokens`, or is null if none has any.
	ReadTokens *int64 `json:"read_tokens" jsonschema:"minimum=0"`
	// WriteTokens sums the calls' `cache_write_tokens`, or is null if none has any.
	WriteTokens *int64 `json:"write_tokens" jsonschema:"minimum=0"`
	// SavingsNanoUSD sums the calls' known savings in 10⁻⁹ USD, or is null if
	// none is known. It may be negative.
	SavingsNanoUSD *int64 `json:"savings_nano_usd"`
	// InvalidationReasons counts the calls by known reason for a miss.
	InvalidationReasons map[InvalidationReason]int64 `json:"invalidation_reasons" jsonschema:"minimum=0"`
}

// CachePlan is how a request asked for caching: left to the provider, marked
// in the request, or not at all.
type CachePlan string

// The cache plans.
const (
	CacheAutomatic CachePlan = "automatic"
	CacheExplicit  CachePlan = "explicit"
	CacheDisabled  CachePlan = "disabled"
)

// CacheResult is what the cache did: it was read, had nothing to read, was not
// used, or the provider did not say.
type CacheResult string

// The cache results.
const (
	CacheHit     CacheResult = "hit"
	CacheMiss    CacheResult = "miss"
	CacheBypass  CacheResult = "bypass"
	CacheUnknown CacheResult = "unknown"
)

// InvalidationReason is why a prompt was not found in the cache.
type InvalidationReason string

// The reasons for a cache miss.
const (
	InvalidationExpired       InvalidationReason = "expired"
	InvalidationModelChanged  InvalidationReason = "model_changed"
	InvalidationSystemChanged InvalidationReason = "system_changed"
	InvalidationToolsChanged  InvalidationReason = "tools_changed"
	InvalidationPrefixChanged InvalidationReason = "prefix_changed"
	InvalidationTooShort      InvalidationReason = "too_short"
	InvalidationOther         InvalidationReason = "other"
)
