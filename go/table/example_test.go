package table_test

import (
	"context"
	"database/sql"
	"fmt"

	_ "modernc.org/sqlite"

	"github.com/runtally/runtally/go/table"
)

func ExamplePrepared() {
	ctx := context.Background()
	conn, _ := sql.Open("sqlite", ":memory:")
	defer conn.Close()
	tx, _ := conn.BeginTx(ctx, nil)

	statements := table.Prepared(tx) // a program hands this to sqlc: db.New(statements)
	_, _ = statements.ExecContext(ctx, "CREATE TABLE numbers (n INTEGER)")
	for n := range 100 {
		_, _ = statements.ExecContext(ctx, "INSERT INTO numbers VALUES (?)", n) // compiled once
	}
	var sum int
	err := statements.QueryRowContext(ctx, "SELECT sum(n) FROM numbers").Scan(&sum)
	fmt.Println(sum, err, tx.Commit())
	// Output: 4950 <nil> <nil>
}
