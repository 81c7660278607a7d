-- name: AddRollup :exec
INSERT INTO usage_rollups (grain, bucket, size, by_slot, by_model, by_agent, by_tool, by_cache_result, by_session)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: TakeRollups :many
DELETE FROM usage_rollups WHERE grain = ? AND bucket = ? AND size <= ?
RETURNING by_slot, by_model, by_agent, by_tool, by_cache_result, by_session;

-- name: LatestRollup :one
SELECT bucket FROM usage_rollups WHERE grain = ? ORDER BY bucket DESC LIMIT 1;

-- name: ReadRollups :many
SELECT CAST(CASE CAST(sqlc.arg(dimension) AS INTEGER)
    WHEN 0 THEN by_slot WHEN 1 THEN by_model WHEN 2 THEN by_agent
    WHEN 3 THEN by_tool WHEN 4 THEN by_cache_result WHEN 5 THEN by_session
END AS BLOB)
FROM usage_rollups WHERE grain = sqlc.arg(grain) AND bucket >= sqlc.arg(since) AND bucket < sqlc.arg(until);

-- The starts of the rows nearest to a window, on either side of it.

-- name: StartsBefore :many
SELECT started_at FROM (SELECT c.started_at FROM llm_calls c WHERE c.started_at < sqlc.arg(since) ORDER BY 1 DESC LIMIT 1)
UNION ALL
SELECT started_at FROM (SELECT r.started_at FROM runs r WHERE r.started_at < sqlc.arg(since) ORDER BY 1 DESC LIMIT 1)
UNION ALL
SELECT started_at FROM (SELECT t.started_at FROM tool_invocations t WHERE t.started_at < sqlc.arg(since) ORDER BY 1 DESC LIMIT 1);

-- name: StartsFrom :many
SELECT started_at FROM (SELECT c.started_at FROM llm_calls c WHERE c.started_at >= sqlc.arg(until) ORDER BY 1 LIMIT 1)
UNION ALL
SELECT started_at FROM (SELECT r.started_at FROM runs r WHERE r.started_at >= sqlc.arg(until) ORDER BY 1 LIMIT 1)
UNION ALL
SELECT started_at FROM (SELECT t.started_at FROM tool_invocations t WHERE t.started_at >= sqlc.arg(until) ORDER BY 1 LIMIT 1);

-- name: LastToolError :one
SELECT started_at, exception_type FROM tool_invocations
WHERE status = 'error' AND tool_name = ? AND started_at < ?
ORDER BY started_at DESC, exception_type DESC LIMIT 1;

-- name: CountedCalls :many
-- Only the columns that rollups count: whole rows would take most of a report's time.
SELECT started_at, agent, session_id, provider, model, duration_ms, terminal_reason,
    input_tokens, output_tokens, reasoning_tokens, cache_read_tokens, cache_write_tokens,
    cache_result, cache_invalidation_reason, cache_savings_nano_usd, cost_nano_usd, cost_complete
FROM llm_calls WHERE started_at >= sqlc.arg(since) AND started_at < sqlc.arg(until);

-- name: CountedRuns :many
SELECT started_at, agent, duration_ms, tally_calls, tally_uncosted_calls
FROM runs WHERE started_at >= sqlc.arg(since) AND started_at < sqlc.arg(until);
