package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/runtally/runtally/go/usage/report"
	"github.com/runtally/runtally/spec"
)

// The store's baseline is what one would write first: plain tables on the same
// SQLite driver in WAL mode, a commit per event, and GROUP BY. It is given
// runtally's own decoder, and neither merges nor prices.
//
// With synchronous=FULL its commits are as durable as runtally's. With NORMAL,
// a power cut can lose events that it has acknowledged.
const (
	synced   = "FULL"
	unsynced = "NORMAL"
)

const baselineSchema = `
PRAGMA journal_mode = WAL;
CREATE TABLE runs (
	run_id PRIMARY KEY, trace_id, session_id, parent_run_id, agent, started_at, finished_at, duration_ms,
	terminal_reason, exception_type, totals, cache, cost);
CREATE INDEX runs_by_session ON runs (session_id, finished_at);
CREATE INDEX runs_by_start ON runs (started_at);
CREATE TABLE llm_calls (
	run_id, attempt_id, trace_id, session_id, agent, provider, model, connection_id, started_at, duration_ms,
	time_to_first_output_ms, retry_count, terminal_reason, exception_type, input_tokens, output_tokens,
	reasoning_tokens, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens, provider_total_tokens,
	tokens_disagree, tokens_partial, service_tier, cache, cost, PRIMARY KEY (run_id, attempt_id));
CREATE INDEX llm_calls_by_start ON llm_calls (started_at);`

func baselineIngest(ctx context.Context, path, synchronous string, summaries io.Reader) (err error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	db.SetMaxOpenConns(1)
	if _, err := db.ExecContext(ctx, "PRAGMA synchronous = "+synchronous+";"+baselineSchema); err != nil {
		return err
	}
	for rec, err := range spec.Events.Scan(summaries) {
		summary, ok := rec.Event.(*spec.RunUsageSummary)
		if !ok {
			return errors.Join(err, fmt.Errorf("line %d is not a summary", rec.Line))
		}
		if err := baselineCommit(ctx, db, summary); err != nil {
			return err
		}
	}
	return nil
}

func baselineCommit(ctx context.Context, db *sql.DB, s *spec.RunUsageSummary) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	insert := func(table string, values ...any) {
		if err == nil {
			_, err = tx.ExecContext(ctx, "INSERT OR REPLACE INTO "+table+" VALUES (?"+strings.Repeat(",?", len(values)-1)+")", values...)
		}
	}
	asJSON := func(value any) string {
		text, jsonErr := json.Marshal(value)
		err = errors.Join(err, jsonErr)
		return string(text)
	}
	insert("runs", s.RunID, s.TraceID, s.SessionID, s.ParentRunID, s.Agent, s.StartedAt.UnixMicro(), s.FinishedAt.UnixMicro(), s.DurationMS,
		s.TerminalReason, s.ExceptionType, asJSON(s.Totals), asJSON(s.Cache), asJSON(s.Cost))
	for i := range s.Calls {
		c := &s.Calls[i]
		insert("llm_calls", s.RunID, c.AttemptID, s.TraceID, s.SessionID, s.Agent, c.Provider, c.Model, c.ConnectionID, c.StartedAt.UnixMicro(), c.DurationMS,
			c.TimeToFirstOutputMS, c.RetryCount, c.TerminalReason, c.ExceptionType, c.InputTokens, c.OutputTokens,
			c.ReasoningTokens, c.CacheReadTokens, c.CacheWriteTokens, c.CacheWrite1hTokens, c.ProviderTotalTokens,
			c.TokensDisagree, c.TokensPartial, c.ServiceTier, asJSON(c.Cache), asJSON(c.Cost))
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// The baseline's reports run on the plain tables inside runtally's own file.
// The windows hold most rows, so a unary plus makes SQLite scan, which is faster.
const (
	inWindow = "+started_at >= ?1 AND +started_at < ?2"
	callSums = `count(*) AS calls, sum(cost_nano_usd), count(cost_nano_usd), sum(NOT cost_complete),
		count(coalesce(input_tokens, output_tokens, reasoning_tokens, cache_read_tokens, cache_write_tokens)),
		sum(input_tokens), sum(output_tokens), sum(reasoning_tokens), sum(cache_read_tokens), sum(cache_write_tokens)`
)

// baselineQuery gives each row of a report as a name, a count of calls, and
// the p50 and p95, so that the answers can be compared.
func baselineQuery(by report.By) string {
	grouped := func(name, sums, table string) string {
		return fmt.Sprintf("(SELECT %s AS name, %s FROM %s WHERE %s GROUP BY 1)", name, sums, table, inWindow)
	}
	percentiles := func(name, table, only string) string {
		return fmt.Sprintf(` LEFT JOIN (
			SELECT name, min(ms) FILTER (WHERE i * 100 >= n * 50) AS p50, min(ms) FILTER (WHERE i * 100 >= n * 95) AS p95
			FROM (SELECT %[1]s AS name, duration_ms AS ms, row_number() OVER sorted AS i,
					count(*) OVER (sorted ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS n
				FROM %[2]s WHERE duration_ms IS NOT NULL AND %[3]s AND %[4]s WINDOW sorted AS (PARTITION BY %[1]s ORDER BY duration_ms))
			GROUP BY 1) USING (name)`, name, table, only, inWindow)
	}
	const withLatency, without = "SELECT name, calls, p50, p95 FROM ", "SELECT name, calls, NULL, NULL FROM "
	return map[report.By]string{
		report.ByAgent: withLatency + grouped("agent", callSums, "llm_calls") + percentiles("agent", "runs", "true"),
		report.ByModel: withLatency + grouped("model", callSums, "llm_calls") + percentiles("model", "llm_calls", "terminal_reason = 'completed'"),
		report.ByTool: withLatency + grouped("tool_name", "count(*) AS calls, sum(status = 'error'), sum(retry_count > 0)", "tool_invocations") +
			percentiles("tool_name", "tool_invocations", "true"),
		report.ByDay:     without + grouped(fmt.Sprintf("date(started_at / 1000000 + %d, 'unixepoch')", zoneOffset), callSums, "llm_calls"),
		report.BySession: without + grouped("session_id", callSums, "llm_calls"),
	}[by]
}

// answer is the part of a report's row that is compared.
type answer struct {
	calls    int64
	p50, p95 sql.NullInt64
}

func baselineReport(ctx context.Context, db *sql.DB, by report.By, w report.Window) (map[string]answer, error) {
	rows, err := db.QueryContext(ctx, baselineQuery(by), w.Since.UnixMicro(), w.Until.UnixMicro())
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	answers := map[string]answer{}
	for rows.Next() {
		var name string
		var a answer
		if err := rows.Scan(&name, &a.calls, &a.p50, &a.p95); err != nil {
			return nil, err
		}
		answers[name] = a
	}
	return answers, rows.Err()
}

func answersOf(r *report.Report) map[string]answer {
	timed := func(calls int64, l report.Latency) answer {
		return answer{calls, sql.NullInt64{Int64: *l.P50MS, Valid: true}, sql.NullInt64{Int64: *l.P95MS, Valid: true}}
	}
	answers := map[string]answer{}
	for _, row := range r.Rows {
		switch row := row.(type) {
		case report.AgentRow:
			answers[*row.Agent] = timed(row.CallCount, row.Latency)
		case report.ModelRow:
			answers[row.Model] = timed(row.CallCount, row.Latency)
		case report.ToolRow:
			answers[row.ToolName] = timed(row.CallCount, row.Latency)
		case report.DayRow:
			answers[row.Day] = answer{calls: row.CallCount}
		case report.SessionRow:
			answers[*row.SessionID] = answer{calls: row.CallCount}
		}
	}
	return answers
}
