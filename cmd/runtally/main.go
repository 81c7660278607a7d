// Command runtally checks, stores and reports on the usage of LLM agents.
package main

import (
	"os"
	_ "time/tzdata" // --tz must work where the system has no zone files

	"github.com/runtally/runtally/internal/cli"
)

// version is set with -ldflags in release archives.
var version string

func main() { os.Exit(cli.Main(version)) }
