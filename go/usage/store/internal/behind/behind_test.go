package behind_test

import (
	"database/sql"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/runtally/runtally/go/usage/store/internal/behind"
)

func TestWritesRunInOrderUntilOneFails(t *testing.T) {
	ctx := t.Context()
	succeed := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := sql.Open("sqlite", ":memory:")
	succeed(db, err)
	defer db.Close()
	conn, err := db.Conn(ctx)
	succeed(conn, err)
	defer conn.Close()

	w := behind.New(conn)
	insert := func(from, to int) {
		for n := from; n <= to; n++ {
			succeed(w.ExecContext(ctx, "INSERT INTO numbers VALUES (?, ?)", n, sql.NullString{}))
		}
	}
	wantRows := func(want int) {
		t.Helper()
		var got int
		succeed(nil, w.QueryRowContext(ctx, "SELECT count(*) FROM numbers WHERE n = rowid AND note IS NULL").Scan(&got))
		if got != want {
			t.Errorf("%d rows are in order; want %d", got, want)
		}
	}
	succeed(w.ExecContext(ctx, "CREATE TABLE numbers (n UNIQUE, note)"))
	insert(1, 3000)
	wantRows(3000)

	insert(3001, 3100)
	insert(3100, 4000)
	wantRows(3100)
	if err := w.Wait(); err == nil || !strings.Contains(err.Error(), "UNIQUE") {
		t.Errorf("got %v", err)
	}
	succeed(nil, w.Close())
}
