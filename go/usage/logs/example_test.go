package logs_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/runtally/runtally/go/usage/logs"
	"github.com/runtally/runtally/go/usage/price/bundled"
	"github.com/runtally/runtally/go/usage/store"
)

func ExampleImport() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	db, err := store.Create(ctx, filepath.Join(dir, "usage.sqlite"))
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	for range 2 {
		result, err := logs.Import(ctx, db, logs.Codex, logs.Options{Path: "testdata/codex", Prices: bundled.Table()})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Calls, "new calls in", result.FilesRead, "files")
	}
	// Output:
	// 32 new calls in 15 files
	// 0 new calls in 0 files
}
