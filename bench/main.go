// Command bench prints runtally's speed beside its peers', as one Markdown table.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/runtally/runtally/bench/race"
)

// comparisons is filled by the init function of each topic's file.
var comparisons []race.Comparison

func main() {
	only := flag.String("run", "", "run only the comparisons whose \"feature/via/input\" matches this regular expression")
	flag.Parse()
	if err := run(*only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(only string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	env := &race.Env{}
	if env.Root, err = filepath.Abs(".."); err != nil {
		return err
	}
	if env.Scratch, err = os.MkdirTemp("", "runtally-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(env.Scratch)

	fmt.Printf("%s, %s/%s, %d cores\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Println("| feature | via | input | runtally | peer | peer's time | ratio | target |\n|---|---|---|--:|---|--:|--:|---|")
	var failures []error
	for _, c := range comparisons {
		name := c.Feature + "/" + c.Via + "/" + c.Input
		if !wanted.MatchString(name) {
			continue
		}
		results, err := c.Run(env)
		if skip, ok := errors.AsType[race.Skip](err); ok {
			fmt.Printf("| %s | %s | %s | %v | | | | |\n", c.Feature, c.Via, c.Input, skip)
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		} else {
			printRows(c, results[0], results[1:])
		}
	}
	for _, note := range env.Notes {
		fmt.Println("\n" + note)
	}
	return errors.Join(failures...)
}

func printRows(c race.Comparison, ours race.Result, peers []race.Result) {
	lead := fmt.Sprintf("| %s | %s | %s | %s ", c.Feature, c.Via, c.Input, cost(ours))
	if len(peers) == 0 {
		fmt.Println(lead + "| | | | |")
	}
	for _, peer := range peers {
		ratio, target := peer.Nanoseconds/ours.Nanoseconds, ""
		if peer.Target > 0 {
			target = fmt.Sprintf("%.3gx", peer.Target)
		}
		if ratio < peer.Target {
			target += " **missed**"
		}
		fmt.Printf("%s| %s | %s | %sx | %s |\n", lead, peer.Name, cost(peer), digits(ratio), target)
		lead = "| | | | "
	}
}

func cost(r race.Result) string {
	text := scaled(r.Nanoseconds, "ns", "µs", "ms", "s")
	switch {
	case r.Peak > 0:
		return text + ", " + scaled(float64(r.Peak), "B", "kB", "MB", "GB") + " peak"
	case r.Allocated > 0:
		return text + ", " + scaled(float64(r.Allocated), "B", "kB", "MB", "GB")
	}
	return text
}

func scaled(x float64, units ...string) string {
	for ; x >= 1000 && len(units) > 1; units = units[1:] {
		x /= 1000
	}
	return digits(x) + " " + units[0]
}

func digits(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}
