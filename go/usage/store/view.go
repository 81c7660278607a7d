package store

import (
	"context"
	"database/sql"
	"errors"
)

// View runs queries of your own on one consistent view of the store. They must only read.
func (s *Store) View(ctx context.Context, work func(conn *sql.Conn) error) (err error) {
	reading, err := s.newSession(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, reading.close()) }()
	return reading.transact(ctx, "BEGIN", func(*snapshot) error { return work(reading.conn) })
}
