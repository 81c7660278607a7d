-- name: RemovedRunsAmong :many
SELECT run_id FROM usage_removed_runs WHERE run_id IN (SELECT j.value FROM json_each(CAST(sqlc.arg(ids) AS TEXT)) j);

-- name: AddRemovedRun :exec
INSERT INTO usage_removed_runs (run_id, session_id, pruned, revision) VALUES (?, ?, ?, ?);

-- name: RestoreRun :exec
DELETE FROM usage_removed_runs WHERE run_id = ?;

-- name: DeletePrunedRun :exec
UPDATE usage_removed_runs SET pruned = 0, session_id = NULL, revision = ? WHERE run_id = ? AND pruned = 1;

-- name: PrunedRunsOfSession :many
SELECT run_id FROM usage_removed_runs WHERE session_id = ?;

-- name: DeletedRunsAfter :many
SELECT run_id, revision FROM usage_removed_runs WHERE pruned = 0 AND revision > ? ORDER BY revision LIMIT ?;

-- name: DeleteCallsOfRun :exec
DELETE FROM llm_calls WHERE run_id = ?;

-- name: DeleteToolCallsOfRun :exec
DELETE FROM tool_invocations WHERE run_id = ?;

-- name: DeleteRetriesOfRun :exec
DELETE FROM model_retries WHERE run_id = ?;

-- name: RemovedRunWasPruned :one
SELECT pruned FROM usage_removed_runs WHERE run_id = ?;

-- name: RemovedSessionsAmong :many
SELECT * FROM usage_removed_sessions WHERE session_hash IN (SELECT j.value FROM json_each(CAST(sqlc.arg(hashes) AS TEXT)) j);

-- name: AddRemovedSession :exec
INSERT INTO usage_removed_sessions (session_hash, deleted_at) VALUES (?, ?)
ON CONFLICT (session_hash) DO UPDATE SET deleted_at = max(deleted_at, excluded.deleted_at);

-- name: RestoreSession :exec
DELETE FROM usage_removed_sessions WHERE session_hash = ?;
