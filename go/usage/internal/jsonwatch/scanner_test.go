package jsonwatch

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var names = Compile(Paths[[]string]{
	"list[].name": func(seen *[]string, v Value) { *seen = append(*seen, v.Text()) },
})

func scan(data []byte, step int) (seen []string, done bool) {
	s := NewScanner(names, &seen)
	for piece := range slices.Chunk(data, step) {
		s.Scan(piece)
	}
	return seen, s.Done()
}

func TestBrokenStructureIsNeverDone(t *testing.T) {
	for _, text := range []string{
		`[]`, `{"a"}`, `{"a":}`, `{"a":1,}`, `{"a":1 "b":2}`, `{"a":[1}}`, `{"a":[1,]}`, `{a:1}`, `{"a":"b\"}`,
		`{"a":` + strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth) + "}",
	} {
		if _, done := scan([]byte(text), 1); done {
			t.Errorf("%.40s was accepted", text)
		}
	}
}

// Any valid object is read to its end, and any name in it comes out as it went in.
func FuzzScanner(f *testing.F) {
	f.Add([]byte(`{"a":[1,-2.5e+3,true,null,{},[]],"b\"":"\\"}`), `a"\é`, uint8(0))
	f.Add([]byte(` { "name" : "no" } `), "", uint8(2))
	f.Fuzz(func(t *testing.T, other []byte, name string, step uint8) {
		scan(other, int(step)+1)
		quoted, _ := json.Marshal(name)
		data := bytes.Join([][]byte{[]byte(`{"other":`), other, []byte(`,"list":[7,{"name":`), quoted, []byte(`}]}`)}, nil)
		if !json.Valid(other) || !json.Valid(data) || !utf8.ValidString(name) || len(quoted) > maxToken {
			return
		}
		if seen, done := scan(data, int(step)+1); !done || !slices.Equal(seen, []string{name}) {
			t.Errorf("%s: saw %q, done %v", data, seen, done)
		}
	})
}

func TestExcerptKeepsBothEnds(t *testing.T) {
	tree := Compile(Paths[string]{"a": func(got *string, v Value) { *got = string(v.Excerpt()) }})
	long := "first" + strings.Repeat("0123456789", maxToken) + "last"
	for text, want := range map[string]string{`a\nb`: `a\nb`, long: long[:maxToken/2] + long[len(long)-maxToken/2:]} {
		for _, step := range []int{1, 1000, 1 << 20} {
			var got string
			s := NewScanner(tree, &got)
			for piece := range slices.Chunk([]byte(`{"a":"`+text+`"}`), step) {
				s.Scan(piece)
			}
			if got != want {
				t.Errorf("in pieces of %d: got %.20q…, want %.20q…", step, got, want)
			}
		}
	}
}
