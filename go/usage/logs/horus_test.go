package logs

import (
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtally/runtally/internal/testenv"
	"github.com/runtally/runtally/spec"
)

func TestHorusTotalsMatchItsOwnReport(t *testing.T) {
	files := filesIn(testenv.Shared(t, "cases", "logs", "horus"))
	var theirs map[string][]map[string]any
	check(json.Unmarshal(files["its-own-report.json"], &theirs))
	f := newFixture(t, Horus)
	f.writeAll(files)
	for _, calls := range []int{45, 0} {
		f.want("new calls", f.run().Calls, calls)
		for by, keys := range map[string][]string{
			"model": {"model", "provider", "call_count", "uncosted_calls", "total_input_tokens", "total_output_tokens", "total_cache_read_tokens", "total_cache_write_tokens"},
			"tool":  {"tool_name", "call_count", "success_count", "error_count", "last_error_type"},
		} {
			got, want := map[string][]any{}, map[string][]any{}
			for i, row := range f.rows(by) {
				their := theirs["by_"+by][i]
				name, theirName := row[keys[0]].(string), their[keys[0]].(string)
				if their["provider"] == "anthropic" { // for the others, its 0 means unknown
					their["total_cache_read_tokens"], their["total_cache_write_tokens"] = their["total_cache_read_input_tokens"], their["total_cache_creation_input_tokens"]
				}
				for _, key := range keys {
					got[name], want[theirName] = append(got[name], row[key]), append(want[theirName], their[key])
				}
			}
			f.want("rows by "+by, len(got), len(theirs["by_"+by]))
			f.want("by "+by, got, want)
		}
	}
	f.want("the source's folder", filesIn(f.logs), files)
	f.wantNoCanary()
}

// newHorus returns a database that stays open, as while horus-os runs.
func newHorus(t *testing.T) (*fixture, func(statements string)) {
	f := newFixture(t, Horus)
	check(os.MkdirAll(f.logs, 0o755))
	db := must(sql.Open("sqlite", filepath.Join(f.logs, "horus.sqlite")))
	t.Cleanup(func() { _ = db.Close() })
	exec := func(statements string) { must(db.Exec(statements)) }
	exec(`PRAGMA journal_mode = WAL;
		CREATE TABLE llm_calls (id INTEGER PRIMARY KEY, call_id, trace_id, created_at DEFAULT '2026-09-01T12:00:05Z', provider DEFAULT 'anthropic',
			model DEFAULT 'claude-opus-4-6', input_tokens DEFAULT 1, output_tokens DEFAULT 0, cache_creation_input_tokens DEFAULT 0, cache_read_input_tokens DEFAULT 0,
			cost_usd, pricing_missing DEFAULT 0, latency_ms DEFAULT 2000, status DEFAULT 'success', error_message DEFAULT 'CANARY', error_type);
		CREATE TABLE tool_invocations (id INTEGER PRIMARY KEY, invocation_id, trace_id, parent_trace_id, created_at DEFAULT '2026-09-01T12:00:06.000000Z',
			tool_name DEFAULT 'search', latency_ms DEFAULT 1000, status DEFAULT 'success', error_message DEFAULT 'CANARY', error_type, retry_count);
		CREATE TABLE traces (id INTEGER PRIMARY KEY, trace_id, created_at DEFAULT '2026-09-01T12:00:09Z', prompt DEFAULT 'CANARY', latency_ms,
			status DEFAULT 'success', error_message DEFAULT 'CANARY', parent_trace_id, agent_profile_name, total_duration_ms,
			provider DEFAULT 'anthropic', model DEFAULT 'claude-opus-4-6', usage DEFAULT '{}')`)
	return f, exec
}

func TestHorusRowsAreConverted(t *testing.T) {
	f, exec := newHorus(t)
	exec(`INSERT INTO llm_calls (call_id, trace_id, input_tokens, output_tokens, cache_creation_input_tokens, cost_usd) VALUES
			('a', 'child', 10, 20, 30, 0.000123), ('b', 'child', 0, 25, 0, 0.000625), ('c', 'child', 2, 0, 0, NULL);
		INSERT INTO llm_calls (call_id, trace_id, provider, model, status, error_type) VALUES ('d', 'child', 'local', '', 'error', 'Bad: CANARY');
		INSERT INTO tool_invocations (invocation_id, trace_id, status) VALUES ('t', 'child', 'retry_then_success');
		INSERT INTO traces (trace_id, parent_trace_id, agent_profile_name, status, latency_ms) VALUES
			('child', 'parent', 'writer', 'cancelled', NULL), ('parent', 'root', NULL, 'error', 9000)`)
	f.run()
	run := f.detail("child")
	f.want("a priced call", run.Calls[0], spec.Call{
		AttemptID: "a", Provider: "anthropic", Model: "claude-opus-4-6", StartedAt: at(3), DurationMS: new(int64(2000)), TerminalReason: spec.CallCompleted,
		Tokens: spec.Tokens{InputTokens: new(int64(10)), OutputTokens: new(int64(20)), CacheReadTokens: new(int64(0)), CacheWriteTokens: new(int64(30))},
		Cost: &spec.Cost{
			NanoUSD: 123_000, Estimated: true, Complete: true,
			MissingCategories: []spec.Category{}, Pricing: []spec.PriceSnapshot{{Source: "horus-os", Version: "unknown"}},
		},
	})
	f.want("a stream without usage", []any{run.Calls[1].Tokens, run.Calls[1].Cost}, []any{spec.Tokens{}, (*spec.Cost)(nil)})
	f.want("a cost that was filled", run.Calls[2].Cost.NanoUSD, int64(10_000))
	f.want("a failed call", run.Calls[3], spec.Call{
		AttemptID: "d", Provider: "local", Model: "unknown", StartedAt: at(3), DurationMS: new(int64(2000)), TerminalReason: spec.CallFailed,
		ExceptionType: new(spec.ExceptionType("Error")), Tokens: spec.Tokens{InputTokens: new(int64(1)), OutputTokens: new(int64(0))},
	})
	f.want("tool calls", run.Tools, []*spec.ToolCall{{
		RunID: "child", TraceID: "root", InvocationID: "t", ToolName: "search", StartedAt: at(5), DurationMS: new(int64(1000)), Status: spec.ToolSuccess, RetryCount: new(int64(1)),
	}})
	s, parent := run.Summary, f.detail("parent").Summary
	f.want("run", []any{s.TraceID, *s.ParentRunID, *s.Agent, s.TerminalReason, s.StartedAt, s.DurationMS},
		[]any{spec.ID("root"), spec.ID("parent"), spec.Label("writer"), spec.RunCancelled, at(3), int64(6000)})
	f.want("a run without calls", []any{parent.StartedAt, parent.TerminalReason, parent.Cost}, []any{at(0), spec.RunFailed, (*spec.Cost)(nil)})
	f.wantNoCanary()
}

func TestHorusIsFollowedAsItGrows(t *testing.T) {
	f, exec := newHorus(t)
	for _, step := range []struct {
		statements   string
		calls, tools int
		want         map[spec.ID]string
	}{
		{`INSERT INTO llm_calls (call_id, trace_id, output_tokens) VALUES ('a', 'x', 1), ('b', 'y', 2)`, 2, 0, map[spec.ID]string{"x": "1", "y": "2"}},
		{`INSERT INTO tool_invocations (invocation_id, trace_id) VALUES ('t', 'x'); INSERT INTO traces (trace_id) VALUES ('x')`, 0, 1, map[spec.ID]string{"x": "1 search", "y": "2"}},
		{`INSERT INTO llm_calls (call_id, trace_id, output_tokens) VALUES ('c', 'x', 3)`, 1, 0, map[spec.ID]string{"x": "1 3 search", "y": "2"}},
		{`DELETE FROM llm_calls; INSERT INTO llm_calls (call_id, trace_id, output_tokens) VALUES ('d', 'z', 4)`, 1, 0, map[spec.ID]string{"x": "1 3 search", "y": "2", "z": "4"}},
	} {
		exec(step.statements)
		got := f.run()
		f.want("new calls and tool calls", []int{got.Calls, got.ToolCalls}, []int{step.calls, step.tools})
		f.want(step.statements, f.outputs(), step.want)
		f.want("again", f.run(), Result{Files: 1})
	}
	f.want("calls in the summary", len(f.detail("x").Summary.Calls), 2)
}

func TestAHorusRunWithoutRowsOfCallsKeepsItsLastCall(t *testing.T) {
	f, exec := newHorus(t)
	exec(`INSERT INTO traces (trace_id, latency_ms, provider, status, usage) VALUES
			('buffered', 1000, 'anthropic', 'success', '{"input_tokens": 10, "output_tokens": 20, "cache_read_input_tokens": 0, "note": "CANARY"}'),
			('gemini', 1000, 'gemini', 'success', '{"prompt_token_count": 3, "candidates_token_count": 4, "total_token_count": 9}'),
			('streamed', 1000, 'anthropic', 'success', '{}'), ('garbled', 1000, 'anthropic', 'success', '{"input_tokens": -1}'),
			('failed', 1000, 'anthropic', 'error', '{}'), ('demo', 1000, 'example', 'success', '{"input_tokens": 1}'),
			('served', 1000, 'anthropic', 'success', '{"input_tokens": 1}'), ('scheduled', 8000, 'anthropic', 'success', '{"input_tokens": 1}');
		INSERT INTO llm_calls (call_id, trace_id) VALUES ('a', 'served'), ('b', 'stray')`)
	f.want("new calls", f.run().Calls, 6)
	for run, calls := range map[spec.ID]int{"failed": 0, "demo": 0, "served": 1, "scheduled": 0, "stray": 1} {
		f.want("calls of "+string(run), len(f.detail(run).Calls), calls)
	}
	for run, want := range map[spec.ID]spec.Tokens{
		"buffered": {InputTokens: new(int64(10)), OutputTokens: new(int64(20)), CacheReadTokens: new(int64(0))},
		"gemini":   {InputTokens: new(int64(3)), OutputTokens: new(int64(4))},
		"streamed": {}, "garbled": {},
	} {
		f.want("tokens of "+string(run), f.detail(run).Calls[0].Tokens, want)
	}
	cost := f.detail("buffered").Summary.Cost
	f.want("a cost, as a lower bound", []any{cost.NanoUSD, cost.Complete}, []any{int64(10*5000 + 20*25_000), false})
	f.wantNoCanary()
}

func TestBrokenHorusRowsAreCountedAndSkipped(t *testing.T) {
	f, exec := newHorus(t)
	exec(`INSERT INTO llm_calls (call_id, trace_id) VALUES ('a', 'x'), ('b', 'x'), ('c', 'x'), ('d', 'x'), ('e', 'x'), ('f', 'x'), ('g', 'x');
		UPDATE llm_calls SET created_at = 'noon' WHERE id = 2; UPDATE llm_calls SET output_tokens = 'CANARY' WHERE id = 3;
		UPDATE llm_calls SET status = 'CANARY' WHERE id = 4; UPDATE llm_calls SET cost_usd = 1e300 WHERE id = 5; UPDATE llm_calls SET latency_ms = 1 << 62 WHERE id = 6`)
	got := f.run()
	f.want("calls, and the first and count of broken rows", []int{got.Calls, int(got.Broken[0].First), got.Broken[0].Count}, []int{2, 2, 5})
}

func TestAnotherFileIsNotHorus(t *testing.T) {
	f := newFixture(t, Horus)
	for content, want := range map[string]string{"": "no such table", strings.Repeat("text\n", 100): "not a database"} {
		f.write("horus.sqlite", content)
		if _, err := Import(t.Context(), f.db, Horus, Options{Path: f.logs}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
