package spec

import (
	"io/fs"
	"runtime"
	"runtime/debug"
	"time"
)

// Build holds types of the standard library.
//
//gen:event build v1
type Build struct {
	Info   *debug.BuildInfo `json:"info"`
	Memory runtime.MemStats `json:"memory"`
	GC     debug.GCStats    `json:"gc"`
	Mode   fs.FileMode      `json:"mode"`
	Month  time.Month       `json:"month"`
}

// TestLine is a line of `go test -json`.
//
//gen:event test_line v1
type TestLine struct {
	Time        time.Time `json:",omitzero"`
	Action      string    `jsonschema:"enum=start,enum=run,enum=pause,enum=cont,enum=pass,enum=bench,enum=fail,enum=output,enum=skip"`
	Package     string    `json:",omitempty"`
	Test        string    `json:",omitempty"`
	Elapsed     *float64  `json:",omitempty" jsonschema:"minimum=0"`
	Output      string    `json:",omitempty"`
	OutputType  string    `json:",omitempty"`
	FailedBuild string    `json:",omitempty"`
}
