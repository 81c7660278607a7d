// Command orders reads order events of any version from its input, stores them
// in SQLite, and prints each as it comes back from its row.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/go/migrate"
	_ "modernc.org/sqlite"

	"example.com/orders/db"
	"example.com/orders/queries"
	"example.com/orders/spec"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: orders DATABASE < EVENTS")
	}
	if err := run(context.Background(), os.Args[1], os.Stdin); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string, events io.Reader) error {
	database, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	defer database.Close()
	if err := migrate.Up(ctx, database, queries.Migrations, "migrations"); err != nil {
		return err
	}
	for rec, err := range spec.Events.Scan(events) {
		if err != nil {
			return err
		}
		if rec.Err != nil {
			fmt.Printf("line %d refused: %v\n", rec.Line, rec.Err)
			continue
		}
		stored, err := storeAndLoad(ctx, db.New(database), rec.Event.(*spec.OrderPlaced)) // always the current version
		if err != nil {
			return err
		}
		fmt.Printf("line %d, sent as v%d: %s\n", rec.Line, *rec.Version, stored)
	}
	return nil
}

func storeAndLoad(ctx context.Context, rows *db.Queries, order *spec.OrderPlaced) ([]byte, error) {
	if err := rows.SaveOrder(ctx, order); err != nil {
		return nil, err
	}
	loaded, err := rows.LoadOrder(ctx, string(order.OrderID))
	if err != nil {
		return nil, err
	}
	return event.Marshal(loaded)
}
