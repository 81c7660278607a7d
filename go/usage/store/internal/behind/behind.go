// Package behind runs a transaction's writes on a second goroutine, so that
// SQLite works on one core while the next rows are made on another.
package behind

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync"

	"github.com/runtally/runtally/go/table"
)

const (
	blockSize = 64 // writes that are handed over at once
	maxBlocks = 16 // blocks that may be waiting
)

// Writer is a DBTX for sqlc whose writes return before they have run. They run
// in order, and before any later query. After one fails the rest are dropped,
// and [Writer.Wait] has the error. It is for one goroutine at a time.
type Writer struct {
	*table.Statements // for queries

	conn    *sql.Conn
	filling *block
	blocks  chan *block // nil while no goroutine is running them
	running sync.WaitGroup

	// These belong to that goroutine while there is one.
	compiled map[string]driver.Stmt
	err      error
}

// block holds writes, with their arguments end to end.
type block struct {
	writes []write
	args   []driver.NamedValue
}

type write struct {
	query string
	args  int
}

var spareBlocks = sync.Pool{New: func() any { return new(block) }}

// New returns a Writer on conn, which must not be used directly without a Wait.
func New(conn *sql.Conn) *Writer {
	return &Writer{Statements: table.Prepared(conn), conn: conn, filling: new(block), compiled: map[string]driver.Stmt{}}
}

// ExecContext queues a write. Its result is not known, and counts no rows.
func (w *Writer) ExecContext(_ context.Context, query string, args ...any) (sql.Result, error) {
	b, start := w.filling, len(w.filling.args)
	for i, arg := range args {
		value, err := driverValue(arg)
		if err != nil {
			b.args = b.args[:start]
			return nil, err
		}
		b.args = append(b.args, driver.NamedValue{Ordinal: i + 1, Value: value})
	}
	if b.writes = append(b.writes, write{query, len(args)}); len(b.writes) == blockSize {
		w.handOver()
	}
	return driver.RowsAffected(0), nil
}

// driverValue spares sqlc's usual types the reflection of the default converter.
func driverValue(arg any) (driver.Value, error) {
	switch v := arg.(type) {
	case int64, string:
		return arg, nil
	case sql.NullInt64:
		return v.Value()
	case sql.NullString:
		return v.Value()
	}
	return driver.DefaultParameterConverter.ConvertValue(arg)
}

func (w *Writer) handOver() {
	if w.blocks == nil {
		blocks := make(chan *block, maxBlocks)
		w.blocks = blocks
		w.running.Go(func() {
			for b := range blocks {
				w.run(b)
				spareBlocks.Put(b)
			}
		})
	}
	w.blocks <- w.filling
	w.filling, _ = spareBlocks.Get().(*block)
}

// run carries out the writes of b, and empties it.
func (w *Writer) run(b *block) {
	if w.err == nil && len(b.writes) > 0 {
		w.err = w.conn.Raw(func(conn any) (err error) {
			args := b.args
			for i := 0; i < len(b.writes) && err == nil; i++ {
				next := b.writes[i]
				err, args = w.exec(conn, next.query, args[:next.args]), args[next.args:]
			}
			return err
		})
	}
	clear(b.args)
	b.writes, b.args = b.writes[:0], b.args[:0]
}

var errOldDriver = errors.New("the SQLite driver's statements take no context")

func (w *Writer) exec(conn any, query string, args []driver.NamedValue) (err error) {
	stmt := w.compiled[query]
	if preparer, ok := conn.(driver.Conn); ok && stmt == nil {
		if stmt, err = preparer.Prepare(query); err != nil {
			return err
		}
		w.compiled[query] = stmt
	}
	execer, ok := stmt.(driver.StmtExecContext)
	if !ok {
		return errOldDriver
	}
	_, err = execer.ExecContext(context.Background(), args)
	return err
}

// Wait returns once every queued write has run. After an error the transaction
// must be rolled back, and w is good only for closing.
func (w *Writer) Wait() error {
	if w.blocks != nil {
		close(w.blocks)
		w.running.Wait()
		w.blocks = nil
	}
	w.run(w.filling)
	return w.err
}

// QueryContext runs a query after the queued writes.
func (w *Writer) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := w.Wait(); err != nil {
		return nil, err
	}
	return w.Statements.QueryContext(ctx, query, args...)
}

// QueryRowContext runs a query after the queued writes. The query must only
// read: a row cannot carry a write's error, so it runs even after one.
func (w *Writer) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	_ = w.Wait() // the next Wait returns it again
	return w.Statements.QueryRowContext(ctx, query, args...)
}

// Close releases the statements. Call it after a Wait.
func (w *Writer) Close() error {
	return errors.Join(w.Statements.Close(), w.conn.Raw(func(any) (err error) {
		for _, stmt := range w.compiled {
			err = errors.Join(err, stmt.Close())
		}
		return err
	}))
}
