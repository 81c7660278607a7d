// Command judge prints the generated Go's verdict on each payload. Its input is
// one JSON string a line, so that a payload can be any text.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"os"

	"example.com/app/spec"
	"github.com/runtally/runtally/go/event"
)

// storeAndLoad is set by a test that has tables.
var storeAndLoad func(event.Event) (event.Event, error)

func main() {
	readNewer := flag.Bool("read-newer", false, "")
	flag.Parse()
	var options []event.Option
	if *readNewer {
		options = append(options, event.ReadNewer())
	}
	in, out := json.NewDecoder(os.Stdin), bufio.NewWriter(os.Stdout)
	defer out.Flush()
	for in.More() {
		var payload string
		check(in.Decode(&payload))
		rec := spec.Events.Read([]byte(payload), options...)
		verdict := map[string]any{"ok": rec.Err == nil, "error": rec.Err, "dropped": rec.Dropped}
		if rec.Migrated {
			verdict["migratedFrom"] = rec.Version
		}
		if rec.Err == nil {
			verdict["event"] = encode(rec.Event)
		}
		if rec.Err == nil && storeAndLoad != nil {
			loaded, err := storeAndLoad(rec.Event)
			check(err)
			verdict["loaded"] = encode(loaded)
		}
		check(json.NewEncoder(out).Encode(verdict))
	}
}

// encode also checks that a second trip through the decoder changes nothing.
func encode(ev event.Event) json.RawMessage {
	first, err := event.Marshal(ev)
	check(err)
	again, err := spec.Events.Decode(first)
	check(err)
	second, err := event.Marshal(again)
	check(err)
	if string(first) != string(second) {
		check(errors.New(string(first) + " came back as " + string(second)))
	}
	return first
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
