-- name: GetState :one
SELECT store_id, created_at, revision FROM usage_state;

-- name: InitState :exec
INSERT INTO usage_state (singleton, store_id, created_at, revision) VALUES (1, ?, ?, 0) ON CONFLICT DO NOTHING;

-- name: SetRevision :exec
UPDATE usage_state SET revision = ?;

-- name: GetMark :one
SELECT value FROM usage_marks WHERE scope = ? AND name = ?;

-- name: ListMarks :many
SELECT name, value FROM usage_marks WHERE scope = ?;

-- name: SetMark :exec
INSERT INTO usage_marks (scope, name, value) VALUES (?, ?, ?)
ON CONFLICT (scope, name) DO UPDATE SET value = excluded.value;

-- name: DeleteMark :exec
DELETE FROM usage_marks WHERE scope = ? AND name = ?;

-- name: TakeWriteLock :exec
UPDATE usage_state SET singleton = 1;
