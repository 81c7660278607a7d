package spec

import "time"

// ModelRetry is sent when a request to a model failed and is tried again.
//
//gen:event model_retry v1
type ModelRetry struct {
	// RunID is the run that made the call.
	RunID ID `json:"run_id"`
	// TraceID is shared by a run, its resumptions and its subagents.
	TraceID ID `json:"trace_id"`
	// AttemptID is the call that is being retried.
	AttemptID ID `json:"attempt_id"`
	// OccurredAt is when the request failed.
	OccurredAt time.Time `json:"occurred_at"`
	// FailedOrdinal is the number of the request that failed; the first is 1.
	FailedOrdinal int64 `json:"failed_ordinal" jsonschema:"minimum=0"`
	// NextOrdinal is the number of the request that follows.
	NextOrdinal int64 `json:"next_ordinal" jsonschema:"minimum=0"`
	// DelayMS is the wait before the next request, in milliseconds.
	DelayMS int64 `json:"delay_ms" jsonschema:"minimum=0"`
	// Reason is the kind of failure.
	Reason RetryReason `json:"reason"`
	// ExceptionType is the type of the error, or null if there was none.
	ExceptionType *ExceptionType `json:"exception_type"`
}

// RetryReason is the kind of failure that led to a retry.
type RetryReason string

// The reasons for a retry.
const (
	RetryRateLimit   RetryReason = "rate_limit"
	RetryOverloaded  RetryReason = "overloaded"
	RetryServerError RetryReason = "server_error"
	RetryTimeout     RetryReason = "timeout"
	RetryTransport   RetryReason = "transport"
	RetryAuthRefresh RetryReason = "auth_refresh"
	RetryOther       RetryReason = "other"
)
