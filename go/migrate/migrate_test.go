package migrate_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	_ "modernc.org/sqlite"

	"github.com/runtally/runtally/go/migrate"
)

func files(migrations ...string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for i, text := range migrations {
		fsys[fmt.Sprintf("%04d_step.sql", i+1)] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

const (
	create = "-- +goose Up\nCREATE TABLE counter (n INTEGER PRIMARY KEY);\nINSERT INTO counter VALUES (0);\n-- +goose Down\nDROP TABLE counter;\n"
	// count would leave a trace if it ran twice.
	count = "UPDATE counter SET n = n + 1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", dsn)
	must(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func expect(t *testing.T, db *sql.DB, query string, want int) {
	t.Helper()
	var got int
	must(t, db.QueryRowContext(t.Context(), query).Scan(&got))
	if got != want {
		t.Errorf("%s = %d, want %d", query, got, want)
	}
}

func Example() {
	db, _ := sql.Open("sqlite", ":memory:")
	db.SetMaxOpenConns(1)
	defer db.Close()

	// A program passes the Migrations that gen declares in its SQL directory.
	migrations := fstest.MapFS{"0001_schema.sql": {Data: []byte("CREATE TABLE orders (id TEXT);")}}
	fmt.Println(migrate.Up(context.Background(), db, migrations, "shop_migrations"))
	fmt.Println(migrate.Status(context.Background(), db, migrations, "shop_migrations"))
	// Output:
	// <nil>
	// 1 1 <nil>
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	db := open(t, ":memory:")
	must(t, migrate.Up(t.Context(), db, files("\ufeff"+strings.ReplaceAll(create, "\n", "\r\n"), count+" -- once", "-- nothing to do", count+"; "+count), "versions"))
	expect(t, db, "SELECT n FROM counter", 3)
}

func TestFailureLeavesNoHalfMigration(t *testing.T) {
	db := open(t, ":memory:")
	err := migrate.Up(t.Context(), db, files(create, "-- +goose Up\n"+count+";\nDROP TABLE nope;"), "versions")
	if err == nil || !strings.Contains(err.Error(), "0002_step.sql") || !strings.Contains(err.Error(), "no such table: nope") {
		t.Fatalf("the error should name the file and the cause: %v", err)
	}
	expect(t, db, "SELECT n FROM counter", 0)
	must(t, migrate.Up(t.Context(), db, files(create, count), "versions"))
	expect(t, db, "SELECT n FROM counter", 1)
}

func TestNewerDatabaseIsLeftUntouched(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	must(t, migrate.Up(t.Context(), open(t, path), files(create, count), "versions"))
	before, err := os.ReadFile(path)
	must(t, err)
	if err := migrate.Up(t.Context(), open(t, path), files(create), "versions"); !errors.Is(err, migrate.ErrNewer) {
		t.Errorf("got %v, want ErrNewer", err)
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Error("the file changed")
	}
}

func TestNothingPendingOnlyReads(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	must(t, migrate.Up(t.Context(), open(t, path), files(create), "versions"))
	readOnly := open(t, "file:"+path+"?mode=ro")
	must(t, migrate.Up(t.Context(), readOnly, files(create), "versions"))
	if have, want, err := migrate.Status(t.Context(), readOnly, files(create, count), "others"); have != 0 || want != 2 || err != nil {
		t.Errorf("Status = %d, %d, %v", have, want, err)
	}
}

func TestBesideAHostsMigrations(t *testing.T) {
	db := open(t, ":memory:")
	must(t, migrate.Up(t.Context(), db, files("CREATE TABLE a (x)", "CREATE TABLE b (x)", "PRAGMA user_version = 7"), "goose_db_version"))
	must(t, migrate.Up(t.Context(), db, files(create, count), "versions"))
	expect(t, db, "SELECT n FROM counter", 1)
	expect(t, db, "SELECT max(version_id) FROM goose_db_version", 3)
	expect(t, db, "PRAGMA user_version", 7)
}

func TestRebuildingATableKeepsItsChildren(t *testing.T) {
	db := open(t, ":memory:?_pragma=foreign_keys(1)")
	must(t, migrate.Up(t.Context(), db, files(create,
		"CREATE TABLE child (n REFERENCES counter ON DELETE CASCADE); INSERT INTO child VALUES (0)",
		"CREATE TABLE new (n INTEGER PRIMARY KEY); INSERT INTO new SELECT n FROM counter; DROP TABLE counter; ALTER TABLE new RENAME TO counter",
	), "versions"))
	expect(t, db, "SELECT count(*) FROM child", 1)
	expect(t, db, "PRAGMA foreign_keys", 1)
}

func TestWaitingCanBeCancelled(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	_, err := open(t, path).ExecContext(t.Context(), "BEGIN IMMEDIATE")
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := migrate.Up(ctx, open(t, path), files(create), "versions"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestManyProcessesOpenNewFiles(t *testing.T) {
	const rounds, variable = 20, "MIGRATE_TEST_DIR"
	dsn := func(dir string, round int) string {
		return filepath.Join(dir, fmt.Sprint(round)) + []string{"", "?_pragma=journal_mode(WAL)"}[round%2]
	}
	if dir := os.Getenv(variable); dir != "" {
		for round := range rounds {
			must(t, migrate.Up(t.Context(), open(t, dsn(dir, round)), files(create, count, count), "versions"))
		}
		return
	}

	dir := t.TempDir()
	outputs := make(chan error)
	for range 4 {
		go func() {
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			cmd.Env = append(os.Environ(), variable+"="+dir)
			output, err := cmd.CombinedOutput()
			if err != nil {
				err = fmt.Errorf("%w: %s", err, output)
			}
			outputs <- err
		}()
	}
	must(t, errors.Join(<-outputs, <-outputs, <-outputs, <-outputs))
	for round := range rounds {
		expect(t, open(t, dsn(dir, round)), "SELECT n FROM counter", 2)
	}
}
