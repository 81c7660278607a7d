package migrate

import (
	"context"
	"database/sql"
	"errors"
)

// writeLock is a goose session lock made of SQLite's own write lock. The check
// for a migration, its statements and its record share one transaction, which
// the operating system ends if the process dies.
type writeLock struct {
	table       string
	version     int64 // the migration being applied
	foreignKeys bool  // the connection had them on
}

func (l *writeLock) SessionLock(ctx context.Context, conn *sql.Conn) error {
	err := whileBusy(ctx, func() error {
		return conn.QueryRowContext(ctx, "PRAGMA foreign_keys").Scan(&l.foreignKeys)
	})
	if err != nil {
		return err
	}
	// A cancelled BEGIN may have begun all the same, so only the waiting can be cancelled.
	steady := context.WithoutCancel(ctx)
	err = whileBusy(ctx, func() error {
		// Dropping a table to rebuild it would cascade, and this cannot be set in a transaction.
		_, err := conn.ExecContext(steady, "PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE")
		return err
	})
	if err != nil {
		return errors.Join(err, l.restore(steady, conn))
	}
	return nil
}

// SessionUnlock commits if goose got as far as recording the migration.
func (l *writeLock) SessionUnlock(ctx context.Context, conn *sql.Conn) error {
	version, err := readVersion(ctx, conn, l.table)
	done := err == nil && version >= l.version
	if done {
		err = whileBusy(ctx, func() error {
			_, err := conn.ExecContext(ctx, "COMMIT")
			return err
		})
	}
	if !done || err != nil {
		_, _ = conn.ExecContext(ctx, "ROLLBACK") // fails only if SQLite has rolled back already
	}
	return errors.Join(err, l.restore(ctx, conn))
}

func (l *writeLock) restore(ctx context.Context, conn *sql.Conn) error {
	if !l.foreignKeys {
		return nil
	}
	_, err := conn.ExecContext(ctx, "PRAGMA foreign_keys = ON")
	return err
}
