// Command wrap writes a binary's build information, then each line of `go test -json` on its input, as events.
package main

import (
	"bufio"
	"debug/buildinfo"
	"encoding/json"
	"log"
	"os"
	"reflect"
	"runtime"
	"time"

	"example.com/app/spec"
)

func main() {
	build := spec.Build{Mode: os.ModeDir | 0o755, Month: time.March}
	var err error
	build.Info, err = buildinfo.ReadFile(os.Args[1])
	check(err)
	runtime.ReadMemStats(&build.Memory)
	build.Memory.LastGC, build.Memory.PauseEnd = 0, [256]uint64{} // nanoseconds since 1970 are no safe integers
	data, err := json.Marshal(build)
	check(err)
	var back spec.Build
	check(json.Unmarshal(data, &back))
	if !reflect.DeepEqual(back.Info, build.Info) || back.Memory != build.Memory {
		log.Fatal("the build came back changed")
	}
	os.Stdout.Write(append(data, '\n'))

	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		var line spec.TestLine
		check(json.Unmarshal(append([]byte(`{"type":"test_line","schema_version":1,`), in.Bytes()[1:]...), &line))
		check(json.NewEncoder(os.Stdout).Encode(line))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
