// Package behind runs a transaction's writes on a second goroutine, so that
// SQLite works on one core while the next rows are made on another.
package behind

import (
	"cmp"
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
	compiled map[string]*statement
	err      error
}

// statement is a compiled write, with the arguments that it last had.
type statement struct {
	driver.Stmt
	args []driver.NamedValue
}

// New returns a Writer on conn, which must not be used directly without a Wait.
func New(conn *sql.Conn) *Writer {
	return &Writer{Statements: table.Prepared(conn), conn: conn, filling: new(block), compiled: map[string]*statement{}}
}

// ExecContext queues a write. Its result is not known, and counts no rows.
func (w *Writer) ExecContext(_ context.Context, query string, args ...any) (sql.Result, error) {
	if err := w.filling.add(query, args); err != nil {
		w.filling.empty()
		w.err = cmp.Or(w.Wait(), err)
		return nil, err
	}
	if len(w.filling.writes) == blockSize {
		w.handOver()
	}
	return driver.RowsAffected(0), nil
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
			rest := *b
			for i := 0; i < len(b.writes) && err == nil; i++ {
				err = w.exec(conn, b.writes[i], &rest)
			}
			return err
		})
	}
	b.empty()
}

var errOldDriver = errors.New("the SQLite driver's statements take no context")

// exec runs one write, with the next arguments in rest.
func (w *Writer) exec(conn any, next write, rest *block) error {
	stmt := w.compiled[next.query]
	if stmt == nil {
		preparer, ok := conn.(driver.Conn)
		if !ok {
			return errOldDriver
		}
		compiled, err := preparer.Prepare(next.query)
		if err != nil {
			return err
		}
		stmt = &statement{Stmt: compiled}
		w.compiled[next.query] = stmt
	}
	execer, ok := stmt.Stmt.(driver.StmtExecContext)
	if !ok {
		return errOldDriver
	}
	for len(stmt.args) < next.args {
		stmt.args = append(stmt.args, driver.NamedValue{Ordinal: len(stmt.args) + 1})
	}
	rest.take(stmt.args[:next.args])
	_, err := execer.ExecContext(context.Background(), stmt.args[:next.args])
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
