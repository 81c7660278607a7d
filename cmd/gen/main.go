// Command gen generates code from a package of Go types for versioned events.
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/runtally/runtally/gen"
)

func main() {
	var cfg gen.Config
	flag.StringVar(&cfg.Spec, "spec", "./spec", "the spec package")
	flag.StringVar(&cfg.Schema, "schema", "", "write JSON Schema here")
	flag.StringVar(&cfg.TS, "ts", "", "write TypeScript here")
	flag.StringVar(&cfg.SQL, "sql", "", "write SQL here")
	flag.StringVar(&cfg.ClickHouse, "clickhouse", "", "write ClickHouse tables here")
	flag.Parse()
	out, err := gen.Generate(cfg)
	if err == nil {
		_, err = out.Write()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
