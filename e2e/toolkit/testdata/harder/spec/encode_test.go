package spec

import (
	"encoding/json"
	"errors"
	stdmath "math"
	"strings"
	"testing"
	"time"

	runtime "github.com/runtally/runtally/go/event"
)

func TestEncodingValidates(t *testing.T) {
	loop := make(Tree, 2)
	loop[0], loop[1] = loop, loop
	var noShape Shape
	bounds := func(change func(*Bounds)) *Bounds {
		b := &Bounds{Narrow: High}
		change(b)
		return b
	}
	for _, c := range []struct {
		event runtime.Event
		want  string
	}{
		{&Patterns{Plain: "secret"}, "bad_value /plain"},
		{&Patterns{Dot: "a\xff"}, "bad_value /dot"},
		{bounds(func(b *Bounds) { b.Quoted = 4518 }), "out_of_range /quoted"},
		{bounds(func(b *Bounds) { b.Small = float32(stdmath.NaN()) }), "out_of_range /small"},
		{bounds(func(b *Bounds) { b.ByLevel = map[Level]Level{Low: 2} }), "bad_value /by_level/-1"},
		{bounds(func(b *Bounds) { b.ByLevel = map[Level]Level{2: Low} }), "bad_value /by_level/2"},
		{bounds(func(b *Bounds) { b.Scores = map[string][]int{"a/b": {1, 0}} }), "out_of_range /scores/a~1b/1"},
		{bounds(func(b *Bounds) { b.Scores = map[string][]int{"a": {1, 2, 3}} }), "bad_value /scores/a"},
		{bounds(func(b *Bounds) { b.Pointer = stdmath.MaxUint64 }), "out_of_range /pointer"},
		{&Nesting{Distinct: []Point{{X: 1}, {X: 1}}}, "bad_value /distinct"},
		{&Nesting{Tree: loop}, "too_large "},
		{&Nesting{Shapes: map[Lower]*Shape{"a": &noShape}}, "wrong_type /shapes/a"},
		{&Nesting{Raw: new(json.RawMessage(`{"a":1,"a":2}`))}, "duplicate_field /raw/a"},
		{&Nesting{Raw: new(json.RawMessage(`1 2`))}, "malformed_json /raw"},
		{&Nesting{Times: []*time.Time{nil, new(time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC))}}, "bad_value /times/1"},
		{&Nesting{Blob: make(Blob, runtime.MaxBytes)}, "too_large "},
		{&checked{Even: []Even{2, 33}}, "inconsistent /even/1"},
		{&checked{Guarded: &Guarded{2, 1}}, "inconsistent "},
		{&checked{Value: make(chan int)}, "wrong_type /value"},
		{(*checked)(nil), "wrong_type "},
	} {
		_, err := runtime.Marshal(c.event)
		if e, ok := errors.AsType[*runtime.Error](err); !ok || string(e.Code)+" "+e.Path != c.want || strings.Contains(err.Error(), "secret") {
			t.Errorf("want %s, got %#v", c.want, err)
		}
	}
}

func TestChecks(t *testing.T) {
	var c checked
	if err := json.Unmarshal([]byte(`{"type":"checked","schema_version":1,"even":[],"value":1}`), &c); err != nil || c.Guarded != nil {
		t.Errorf("the Check of a nil embedded pointer must not run: %v", err)
	}
	if err := json.Unmarshal([]byte(`{"type":"checked","schema_version":1,"even":[],"value":1,"From":2,"To":1}`), &c); !errors.Is(err, ErrOrder) {
		t.Errorf("got %v", err)
	}
}
