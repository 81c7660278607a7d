-- Written by runtally gen. Once it has shipped, do not change it.

-- +goose Up
CREATE TABLE llm_calls (
  run_id TEXT NOT NULL,
  trace_id TEXT NOT NULL,
  session_id TEXT,
  agent TEXT,
  attempt_id TEXT NOT NULL,
  provider TEXT NOT NULL,
  model TEXT NOT NULL,
  connection_id TEXT,
  started_at INTEGER NOT NULL,
  duration_ms INTEGER,
  time_to_first_output_ms INTEGER,
  retry_count INTEGER,
  terminal_reason TEXT NOT NULL,
  exception_type TEXT,
  input_tokens INTEGER,
  output_tokens INTEGER,
  reasoning_tokens INTEGER,
  cache_read_tokens INTEGER,
  cache_write_tokens INTEGER,
  cache_write_1h_tokens INTEGER,
  provider_total_tokens INTEGER,
  tokens_disagree INTEGER,
  tokens_partial INTEGER,
  service_tier TEXT,
  cache_plan TEXT,
  cache_result TEXT,
  cache_invalidation_reason TEXT,
  cache_savings_nano_usd INTEGER,
  cost_nano_usd INTEGER,
  cost_estimated INTEGER,
  cost_complete INTEGER,
  cost_missing_categories TEXT,
  cost_pricing TEXT,
  position INTEGER,
  seen_live INTEGER NOT NULL,
  live_event TEXT,
  revision INTEGER NOT NULL,
  PRIMARY KEY (run_id, attempt_id)
) STRICT;

CREATE INDEX llm_calls_by_started_at ON llm_calls (started_at);

CREATE TABLE model_retries (
  run_id TEXT NOT NULL,
  trace_id TEXT NOT NULL,
  attempt_id TEXT NOT NULL,
  occurred_at INTEGER NOT NULL,
  failed_ordinal INTEGER NOT NULL,
  next_ordinal INTEGER NOT NULL,
  delay_ms INTEGER NOT NULL,
  reason TEXT NOT NULL,
  exception_type TEXT,
  revision INTEGER NOT NULL,
  PRIMARY KEY (run_id, attempt_id, failed_ordinal)
) STRICT;

CREATE TABLE runs (
  run_id TEXT NOT NULL,
  trace_id TEXT NOT NULL,
  session_id TEXT,
  parent_run_id TEXT,
  agent TEXT,
  started_at INTEGER NOT NULL,
  exception_type TEXT,
  totals_input_tokens INTEGER,
  totals_output_tokens INTEGER,
  totals_reasoning_tokens INTEGER,
  totals_cache_read_tokens INTEGER,
  totals_cache_write_tokens INTEGER,
  cache_hits INTEGER,
  cache_misses INTEGER,
  cache_bypasses INTEGER,
  cache_unknowns INTEGER,
  cache_read_tokens INTEGER,
  cache_write_tokens INTEGER,
  cache_savings_nano_usd INTEGER,
  cache_invalidation_reasons TEXT,
  cost_nano_usd INTEGER,
  cost_estimated INTEGER,
  cost_complete INTEGER,
  cost_missing_categories TEXT,
  cost_pricing TEXT,
  finished_at INTEGER,
  duration_ms INTEGER,
  terminal_reason TEXT,
  latest_at INTEGER NOT NULL,
  tally_calls INTEGER NOT NULL,
  tally_uncosted_calls INTEGER NOT NULL,
  tally_incomplete_calls INTEGER NOT NULL,
  tally_unreported_calls INTEGER NOT NULL,
  tally_nano_usd INTEGER,
  tally_input_tokens INTEGER,
  tally_output_tokens INTEGER,
  tally_reasoning_tokens INTEGER,
  tally_cache_read_tokens INTEGER,
  tally_cache_write_tokens INTEGER,
  tally_tool_calls INTEGER NOT NULL,
  tally_retries INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  summary_revision INTEGER NOT NULL,
  shrunk_revision INTEGER NOT NULL,
  PRIMARY KEY (run_id)
) STRICT;

CREATE INDEX runs_by_session_id_and_finished_at ON runs (session_id, finished_at);

CREATE INDEX runs_by_started_at ON runs (started_at);

CREATE INDEX runs_by_revision ON runs (revision);

CREATE TABLE tool_invocations (
  run_id TEXT NOT NULL,
  trace_id TEXT NOT NULL,
  invocation_id TEXT NOT NULL,
  tool_name TEXT NOT NULL,
  started_at INTEGER NOT NULL,
  duration_ms INTEGER,
  status TEXT NOT NULL,
  retry_count INTEGER,
  exception_type TEXT,
  revision INTEGER NOT NULL,
  PRIMARY KEY (run_id, invocation_id)
) STRICT;

CREATE INDEX tool_invocations_by_started_at ON tool_invocations (started_at);

CREATE INDEX runs_newest ON runs (latest_at, started_at);

CREATE INDEX runs_dearest ON runs (tally_nano_usd, started_at);

CREATE INDEX runs_subagents ON runs (parent_run_id) WHERE parent_run_id IS NOT NULL;

CREATE INDEX tool_invocations_errors ON tool_invocations (tool_name, started_at, exception_type)
WHERE status = 'error';

CREATE VIEW traces AS
SELECT
    trace_id,
    count(*) AS run_count,
    min(started_at) AS started_at,
    CASE WHEN count(finished_at) = count(*) THEN max(finished_at) END AS finished_at,
    sum(tally_calls) AS call_count,
    sum(tally_uncosted_calls) AS uncosted_calls,
    sum(tally_incomplete_calls) AS incomplete_calls,
    sum(tally_input_tokens) AS input_tokens,
    sum(tally_output_tokens) AS output_tokens,
    sum(tally_reasoning_tokens) AS reasoning_tokens,
    sum(tally_cache_read_tokens) AS cache_read_tokens,
    sum(tally_cache_write_tokens) AS cache_write_tokens,
    sum(tally_nano_usd) AS known_nano_usd,
    CASE WHEN sum(tally_uncosted_calls + tally_incomplete_calls) = 0 THEN sum(tally_nano_usd) END AS cost_nano_usd
FROM runs
GROUP BY trace_id;

CREATE TABLE usage_state (
    singleton INTEGER PRIMARY KEY CHECK (singleton = 1),
    store_id TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    revision INTEGER NOT NULL
) STRICT;

CREATE TABLE usage_removed_runs (
    run_id TEXT NOT NULL PRIMARY KEY,
    -- Kept for a pruned run only, so that deleting its session still reaches a fleet.
    session_id TEXT,
    pruned INTEGER NOT NULL,
    revision INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX usage_removed_runs_deleted ON usage_removed_runs (revision) WHERE pruned = 0;

CREATE INDEX usage_removed_runs_session ON usage_removed_runs (session_id) WHERE session_id IS NOT NULL;

CREATE TABLE usage_removed_sessions (
    session_hash TEXT NOT NULL PRIMARY KEY,
    deleted_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE usage_rollups (
    id INTEGER PRIMARY KEY,
    grain INTEGER NOT NULL,
    bucket INTEGER NOT NULL,
    size INTEGER NOT NULL,
    by_slot BLOB,
    by_cache_result BLOB,
    by_tool BLOB,
    by_model BLOB,
    by_agent BLOB,
    by_session BLOB
) STRICT;

CREATE INDEX usage_rollups_bucket ON usage_rollups (grain, bucket, size);

CREATE TABLE usage_marks (
    scope TEXT NOT NULL,
    name TEXT NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (scope, name)
) STRICT, WITHOUT ROWID;
