package spec

import "time"

// LLMCallV0 is a row of the table `llm_calls` of horus-os, under its own column
// names. The column `error_message` is left out, as it may hold content. The
// fields whose unit or meaning differs from the column's say how to convert it.
//
//gen:event llm_call v0
//gen:set cost.estimated true
//gen:set cost.complete true
//gen:set cost.missing_categories []
//gen:set cost.pricing [{"source":"horus-os","version":"unknown","captured_at":null}]
type LLMCallV0 struct {
	// ID is the number of the row.
	ID *int64 `json:"id,omitempty" to:"-"`
	// CallID identifies the call.
	CallID ID `json:"call_id" to:"attempt_id"`
	// TraceID is the run that made the call. In horus-os, a trace is one run.
	TraceID ID `json:"trace_id" to:"run_id,trace_id"`
	// IterationIdx is the turn of the agent's loop, from 0.
	IterationIdx *int64 `json:"iteration_idx,omitempty" jsonschema:"minimum=0" to:"-"`
	// CreatedAt is when the call began. The column holds its end: take `latency_ms` away.
	CreatedAt time.Time `json:"created_at" to:"started_at"`
	// Provider names who served the call, such as `anthropic`, `gemini` or `local`.
	Provider Label `json:"provider"`
	// Model is the model that was asked for. Where the column is empty, it is `unknown`.
	Model Label `json:"model"`
	// InputTokens counts the prompt. The columns hold 0 for what is unknown, so
	// all four counts are null if the three that count the prompt are 0.
	InputTokens *int64 `json:"input_tokens" jsonschema:"minimum=0"`
	// OutputTokens counts the answer.
	OutputTokens *int64 `json:"output_tokens" jsonschema:"minimum=0"`
	// CacheCreationInputTokens counts the prompt that was written to the cache.
	// Only `anthropic` reports it: for another provider, 0 becomes null.
	CacheCreationInputTokens *int64 `json:"cache_creation_input_tokens" jsonschema:"minimum=0" to:"cache_write_tokens"`
	// CacheReadInputTokens counts the prompt that was served from the cache.
	// Only `anthropic` reports it: for another provider, 0 becomes null.
	CacheReadInputTokens *int64 `json:"cache_read_input_tokens" jsonschema:"minimum=0" to:"cache_read_tokens"`
	// CostUSD is the estimate of horus-os in 10⁻⁹ USD: the column times 10⁹,
	// rounded. It is null if the price or the counts were unknown.
	CostUSD *int64 `json:"cost_usd" jsonschema:"minimum=0" to:"cost.nano_usd"`
	// PricingMissing is 1 if horus-os had no price for the model, else 0.
	PricingMissing *int64 `json:"pricing_missing,omitempty" jsonschema:"minimum=0,maximum=1" to:"-"`
	// LatencyMS is the time to the end of the response in milliseconds.
	LatencyMS int64 `json:"latency_ms" jsonschema:"minimum=0" to:"duration_ms"`
	// Status says how the call ended.
	Status string `json:"status" jsonschema:"enum=success,enum=error" to:"terminal_reason" map:"success=completed,error=failed"`
	// ErrorType is the class of the error that ended the call, or null.
	ErrorType *ExceptionType `json:"error_type" to:"exception_type"`
	// PluginName is the plugin that made the call, if any.
	PluginName *Label `json:"plugin_name,omitempty" to:"-"`
}
