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
