// Command exporter passes a mixed stream of events on to a consumer that knows
// only their current versions. Older payloads are migrated, and those that are
// invalid, unknown or too new are rejected. It links neither SQLite nor the generator.
//
//	go run ./examples/exporter < examples/exporter/sample.jsonl
package main

import (
	"fmt"
	"io"
	"log"
	"os"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/spec"
)

func main() {
	log.SetFlags(0)
	rejected, err := forward(os.Stdin, os.Stdout, os.Stderr)
	if err != nil {
		log.Fatal(err)
	}
	if rejected > 0 {
		log.Fatalf("rejected: %d", rejected)
	}
}

func forward(in io.Reader, out, rejects io.Writer) (rejected int, _ error) {
	var line []byte
	for record, err := range spec.Events.Scan(in) {
		if err != nil {
			return rejected, err
		}
		if record.Err != nil {
			// The message never repeats a value, so it is safe to log.
			fmt.Fprintf(rejects, "line %d: %s: %s\n", record.Line, record.Err.Code, record.Err.Message)
			rejected++
			continue
		}
		if line, err = event.Append(line[:0], record.Event); err != nil {
			return rejected, err
		}
		if _, err := out.Write(append(line, '\n')); err != nil {
			return rejected, err
		}
	}
	return rejected, nil
}
