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

func TestArgumentsArriveAsTheyWereGiven(t *testing.T) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	w := behind.New(conn)
	defer w.Close()
	_, _ = w.ExecContext(t.Context(), "CREATE TABLE things (thing)")
	for _, thing := range []any{
		"a", "a", "", sql.NullString{}, sql.NullString{String: "é", Valid: true}, int64(0), int64(0),
		sql.NullInt64{Int64: 7}, sql.NullInt64{Int64: -7, Valid: true}, []byte{1}, 0.5, "1", int64(1),
	} {
		_, _ = w.ExecContext(t.Context(), "INSERT INTO things VALUES (?)", thing) // the query below shows any failure
	}
	var got string
	err = w.QueryRowContext(t.Context(), "SELECT group_concat(quote(thing), ' ') FROM things").Scan(&got)
	if want := "'a' 'a' '' NULL 'é' 0 0 NULL -7 X'01' 0.5 '1' 1"; got != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}
