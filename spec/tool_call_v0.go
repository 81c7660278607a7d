package spec

import "time"

// ToolCallV0 is a row of the table `tool_invocations` of horus-os, under its own
// column names. The column `error_message` is left out, as it may hold content.
//
//gen:event tool_call v0
type ToolCallV0 struct {
	// ID is the number of the row.
	ID *int64 `json:"id,omitempty" to:"-"`
	// InvocationID identifies the tool call.
	InvocationID ID `json:"invocation_id"`
	// TraceID is the run that called the tool. In horus-os, a trace is one run.
	TraceID ID `json:"trace_id" to:"run_id,trace_id"`
	// ParentTraceID is the run that delegated to that one, if any.
	ParentTraceID *ID `json:"parent_trace_id,omitempty" to:"-"`
	// CreatedAt is when the tool was called. The column holds when it returned:
	// take `latency_ms` away.
	CreatedAt time.Time `json:"created_at" to:"started_at"`
	// ToolName is the name under which the model knows the tool.
	ToolName Label `json:"tool_name"`
	// LatencyMS is the time taken in milliseconds.
	LatencyMS int64 `json:"latency_ms" jsonschema:"minimum=0" to:"duration_ms"`
	// Status says how the tool call ended. Only `error` is a failure.
	Status string `json:"status" jsonschema:"enum=success,enum=error,enum=retry_then_success,enum=expected_no_result" map:"success=success,error=error,retry_then_success=success,expected_no_result=success"`
	// ErrorType is the class of the tool's error, or null.
	ErrorType *ExceptionType `json:"error_type" to:"exception_type"`
	// RetryCount is the number of tries after the first, or null if unknown.
	// Where the column is null and `status` is `retry_then_success`, it is 1.
	RetryCount *int64 `json:"retry_count" jsonschema:"minimum=0"`
	// OutputSize is the size of the tool's result, if it was measured.
	OutputSize *int64 `json:"output_size,omitempty" jsonschema:"minimum=0" to:"-"`
	// PluginName is the plugin that provides the tool, if any.
	PluginName *Label `json:"plugin_name,omitempty" to:"-"`
}
