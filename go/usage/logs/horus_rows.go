package logs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/spec"
)

// These queries are the allowlist: none names a column that can hold content.
const (
	horusBounds = `SELECT
		coalesce((SELECT id FROM llm_calls WHERE call_id = ?), 0),
		coalesce((SELECT id FROM tool_invocations WHERE invocation_id = ?), 0),
		coalesce((SELECT id FROM traces WHERE trace_id = ?), 0),
		coalesce((SELECT call_id FROM llm_calls ORDER BY id DESC LIMIT 1), ''),
		coalesce((SELECT invocation_id FROM tool_invocations ORDER BY id DESC LIMIT 1), ''),
		coalesce((SELECT trace_id FROM traces ORDER BY id DESC LIMIT 1), '')`
	horusParents = `
		SELECT trace_id, parent_trace_id FROM tool_invocations WHERE parent_trace_id <> ''
		UNION SELECT trace_id, parent_trace_id FROM traces WHERE parent_trace_id <> ''`

	horusChanged = ` WHERE trace_id IN (SELECT trace_id FROM llm_calls WHERE id > ? UNION SELECT trace_id FROM traces WHERE id > ?)`
	horusOrder   = ` ORDER BY trace_id, id`
	horusTraces  = `SELECT id, trace_id, created_at, coalesce(total_duration_ms, latency_ms, 0), status, parent_trace_id, agent_profile_name
		FROM traces` + horusChanged + horusOrder
	horusCalls = `SELECT id, trace_id, created_at, latency_ms, call_id, provider, model, input_tokens, output_tokens,
		cache_creation_input_tokens, cache_read_input_tokens, cost_usd, pricing_missing, status, error_type
		FROM llm_calls` + horusChanged + horusOrder
	horusTools = `SELECT id, trace_id, created_at, latency_ms, invocation_id, tool_name, status, error_type, retry_count
		FROM tool_invocations WHERE id > ?` + horusOrder
)

// horusTables reads the three tables side by side, one trace at a time.
type horusTables struct {
	traces horusCursor[*spec.RunUsageSummary]
	calls  horusCursor[*spec.LLMCall]
	tools  horusCursor[*spec.ToolCall]

	parents map[spec.ID]spec.ID
	// knownCalls is the id of the last call of an earlier import.
	knownCalls int64
	end        horusPlace
}

// queryHorus starts the queries, which end with tx, unless no row is new.
func queryHorus(ctx context.Context, tx *sql.Tx, path string, from horusPlace) (*horusTables, error) {
	t := &horusTables{parents: map[spec.ID]spec.ID{}}
	var knownTools, knownTraces int64
	if err := tx.QueryRowContext(ctx, horusBounds, from.Call, from.Tool, from.Trace).
		Scan(&t.knownCalls, &knownTools, &knownTraces, &t.end.Call, &t.end.Tool, &t.end.Trace); err != nil {
		return nil, fmt.Errorf("not a database of horus-os with its usage tables: %w", err)
	}
	if t.end == from {
		return t, nil
	}
	if err := t.readParents(ctx, tx); err != nil {
		return nil, err
	}
	t.traces.damage, t.traces.convert = Damage{Path: path, Table: "traces"}, horusSummary
	t.calls.damage, t.calls.convert = Damage{Path: path, Table: "llm_calls"}, horusCall
	t.tools.damage, t.tools.convert = Damage{Path: path, Table: "tool_invocations"}, horusTool
	return t, errors.Join(
		t.traces.start(tx.QueryContext(ctx, horusTraces, t.knownCalls, knownTraces)),
		t.calls.start(tx.QueryContext(ctx, horusCalls, t.knownCalls, knownTraces)),
		t.tools.start(tx.QueryContext(ctx, horusTools, knownTools)),
	)
}

func (t *horusTables) readParents(ctx context.Context, tx *sql.Tx) error {
	rows, err := tx.QueryContext(ctx, horusParents)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var trace, parent string
		if err := rows.Scan(&trace, &parent); err != nil {
			return err
		}
		t.parents[spec.CleanID(trace)] = spec.CleanID(parent)
	}
	return rows.Err()
}

func (t *horusTables) nextTrace() (string, bool) {
	heads := t.tools.appendTrace(t.calls.appendTrace(t.traces.appendTrace(make([]string, 0, 3))))
	if len(heads) == 0 {
		return "", false
	}
	return slices.Min(heads), true
}

// horusHead holds the columns that every query starts with.
type horusHead struct {
	id, latencyMS    int64
	trace, createdAt string
	// start is worked out from createdAt, which marks the end.
	start, end time.Time
}

func (h *horusHead) scan(rows *sql.Rows, others ...any) error {
	if err := rows.Scan(append([]any{&h.id, &h.trace, &h.createdAt, &h.latencyMS}, others...)...); err != nil {
		return err
	}
	if h.end = parseTime([]byte(h.createdAt)); h.end.IsZero() || h.latencyMS < 0 || h.latencyMS > min(h.end.UnixMilli(), math.MaxInt64/int64(time.Millisecond)) {
		return errBadRow
	}
	h.start = h.end.Add(-time.Duration(h.latencyMS) * time.Millisecond)
	return nil
}

type horusRow[T any] struct {
	horusHead
	value T
}

// horusCursor holds the next good row of a table.
type horusCursor[T any] struct {
	rows    *sql.Rows
	convert func(*sql.Rows, *horusHead) (T, error)
	next    *horusRow[T]
	damage  Damage
}

func (c *horusCursor[T]) start(rows *sql.Rows, err error) error {
	if c.rows = rows; err == nil {
		c.advance()
	}
	return err
}

func (c *horusCursor[T]) advance() {
	for c.next = nil; c.next == nil && c.rows.Next(); {
		var row horusRow[T]
		var err error
		if row.value, err = c.convert(c.rows, &row.horusHead); err == nil {
			c.next = &row
		} else {
			c.damage.add(row.id, errBadRow) // err may quote the value
		}
	}
}

func (c *horusCursor[T]) appendTrace(traces []string) []string {
	if c.next == nil {
		return traces
	}
	return append(traces, c.next.trace)
}

func (c *horusCursor[T]) take(trace string) (rows []*horusRow[T]) {
	for ; c.next != nil && c.next.trace == trace; c.advance() {
		rows = append(rows, c.next)
	}
	return rows
}

func horusSummary(rows *sql.Rows, h *horusHead) (*spec.RunUsageSummary, error) {
	var status string
	var parent, agent sql.NullString
	if err := h.scan(rows, &status, &parent, &agent); err != nil {
		return nil, err
	}
	s := &spec.RunUsageSummary{
		RunID: spec.CleanID(h.trace), ParentRunID: cleaned(parent, spec.CleanID), Agent: cleaned(agent, spec.CleanLabel),
		StartedAt: h.start, FinishedAt: h.end, DurationMS: h.latencyMS,
	}
	switch status {
	case "success", "partial":
		s.TerminalReason = spec.RunCompleted
	case "error":
		s.TerminalReason = spec.RunFailed
	case "cancelled":
		s.TerminalReason = spec.RunCancelled
	default:
		return nil, errBadRow
	}
	return s, nil
}

// horusCall converts a row's units as [spec.LLMCallV0] says. Its migration does the rest.
func horusCall(rows *sql.Rows, h *horusHead) (*spec.LLMCall, error) {
	var (
		id, provider, model, status          string
		input, output, cacheWrite, cacheRead int64
		cost                                 sql.NullFloat64
		unpriced                             bool
		errorType                            sql.NullString
	)
	if err := h.scan(rows, &id, &provider, &model, &input, &output, &cacheWrite, &cacheRead, &cost, &unpriced, &status, &errorType); err != nil {
		return nil, err
	}
	old := &spec.LLMCallV0{
		CallID: spec.CleanID(id), TraceID: spec.CleanID(h.trace), CreatedAt: h.start, LatencyMS: h.latencyMS,
		Provider: spec.CleanLabel(provider), Model: spec.CleanModel(model), Status: status, ErrorType: cleaned(errorType, spec.CleanExceptionType),
	}
	// Without a count of the prompt there was no usage, and any output is a guess from the text's length.
	if input != 0 || cacheWrite != 0 || cacheRead != 0 {
		old.InputTokens, old.OutputTokens = &input, &output
		if provider == "anthropic" || cacheWrite != 0 || cacheRead != 0 {
			old.CacheCreationInputTokens, old.CacheReadInputTokens = &cacheWrite, &cacheRead
		}
		if cost.Valid && !unpriced {
			old.CostUSD = new(int64(math.Round(max(-1, min(cost.Float64*1e9, 1<<60)))))
		}
	}
	return migrated[*spec.LLMCall](old)
}

func horusTool(rows *sql.Rows, h *horusHead) (*spec.ToolCall, error) {
	var id, name string
	var errorType sql.NullString
	old := new(spec.ToolCallV0)
	if err := h.scan(rows, &id, &name, &old.Status, &errorType, &old.RetryCount); err != nil {
		return nil, err
	}
	old.InvocationID, old.TraceID, old.CreatedAt, old.LatencyMS = spec.CleanID(id), spec.CleanID(h.trace), h.start, h.latencyMS
	old.ToolName, old.ErrorType = spec.CleanLabel(name), cleaned(errorType, spec.CleanExceptionType)
	if old.RetryCount == nil && old.Status == "retry_then_success" {
		old.RetryCount = new(int64(1))
	}
	return migrated[*spec.ToolCall](old)
}

func migrated[Current event.Event](old event.Event) (Current, error) {
	ev, err := spec.Events.Upgrade(old)
	current, _ := ev.(Current)
	return current, err
}

func cleaned[T any](text sql.NullString, clean func(string) T) *T {
	if text.String == "" {
		return nil
	}
	return new(clean(text.String))
}
