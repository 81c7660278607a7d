package rollup

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/runtally/runtally/spec"
)

func toolTaking(ms int64) *spec.ToolCall {
	return &spec.ToolCall{ToolName: "t", StartedAt: time.Unix(0, 0), DurationMS: &ms, Status: spec.ToolSuccess}
}

// merged drains d, whose rows are all in one slot.
func merged(t testing.TB, d *Delta) (day *Segment) {
	t.Helper()
	if err := d.Drain(new(Merger), func(_ Bucket, s *Segment) error { day = s; return nil }); err != nil {
		t.Fatal(err)
	}
	return day
}

func TestPercentilesAreNearestRank(t *testing.T) {
	var d Delta
	for ms := range int64(50) {
		d.Tool(toolTaking(ms+1), Add)
	}
	groups, err := Tools([][]byte{merged(t, &d)[ByTool]})
	if got := groups[0].Latency; err != nil || *got.P50MS != 25 || *got.P95MS != 48 || got.SampleCount != 50 {
		t.Errorf("got %d, %d of %d, %v", *got.P50MS, *got.P95MS, got.SampleCount, err)
	}
}

func TestPercentilesEqualThoseOfASortedList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for bits := 1; bits <= 53; bits++ {
		var kept []int64
		var lists [][]byte
		var d Delta
		for range 4 {
			for range 1 + random.IntN(500) {
				ms := random.Int64N(1 << bits)
				d.Tool(toolTaking(ms), Add)
				kept = append(kept, ms)
			}
			for range random.IntN(len(kept)) {
				i := random.IntN(len(kept))
				d.Tool(toolTaking(kept[i]), Remove)
				kept = slices.Delete(kept, i, i+1)
			}
			lists = append(lists, merged(t, &d)[ByTool])
		}
		slices.Sort(kept)
		groups, err := Tools(lists)
		if err != nil {
			t.Fatal(err)
		}
		n, got := len(kept), groups[0].Latency
		if p50, p95 := kept[(n-1)/2], kept[n-1-n/20]; *got.P50MS != p50 || *got.P95MS != p95 || got.SampleCount != int64(n) {
			t.Errorf("%d bits: got %d, %d of %d; want %d, %d of %d", bits, *got.P50MS, *got.P95MS, got.SampleCount, p50, p95, n)
		}
	}
}

func sampleSegment(t testing.TB) *Segment {
	t.Helper()
	var d Delta
	for _, ms := range []int64{900, 900, 901, 70000} {
		d.Call(&spec.LLMCall{Agent: new(spec.Label("a")), Call: spec.Call{
			Provider: "p", Model: "m", StartedAt: time.Unix(900, 0), DurationMS: &ms, TerminalReason: spec.CallCompleted,
			Tokens: spec.Tokens{InputTokens: new(int64(1)), CacheWriteTokens: new(int64(1<<32 + 2))}, Cost: &spec.Cost{NanoUSD: 3},
		}}, Add)
	}
	return merged(t, &d)
}

// Stores hold these bytes: if this fails, existing ones can no longer be read.
func TestTheStoredFormatIsFixed(t *testing.T) {
	want := "\x03p\x00m" + // the key
		"\x85\xc6\xc6\x40" + "\x08\x08\x08\x08\x08\x18\x08\x10\x08" // the mask and the counters
	want += "\x0b" + "\x23\x06\x03\x09\x04\x02" + "\x3c\x02\x02\xe0\x45" // two bands
	if got := string(sampleSegment(t)[ByModel]); got != want {
		t.Errorf("got %q", got)
	}
}

func TestCoverIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	instant := func() int64 { return (random.Int64N(600)-300)*Slot + random.Int64N(3) - 1 }
	for range 20000 {
		points := []int64{instant(), instant(), instant(), instant()}
		slices.Sort(points)
		previous, since, until, next := points[0]-1, points[1], points[2], points[3]
		spans := Cover(previous, since, until, next)
		for _, s := range spans {
			whole := s.Grain != Rows && s.Sign == Add && s.Since%s.Grain == 0 && s.Until%s.Grain == 0
			if len(spans) > 5 || !whole && (s.Grain != Rows || s.Until-s.Since > Slot) {
				t.Fatalf("%v is covered by %v", points, spans)
			}
		}
		for _, row := range []int64{previous, since - 1, since, until - 1, until, next, instant(), instant()} {
			if previous < row && row < since || until <= row && row < next {
				continue
			}
			var counted Sign
			for _, s := range spans {
				if s.Since <= row && row < s.Until {
					counted += s.Sign
				}
			}
			if inside := since <= row && row < until; counted < 0 || counted > 1 || inside != (counted == 1) {
				t.Fatalf("of %v, %v counts a row at %d %d times", points, spans, row, counted)
			}
		}
	}
}

func FuzzDamagedCellsAreAnError(f *testing.F) {
	for _, cells := range sampleSegment(f) {
		f.Add(cells)
		f.Add(cells[:len(cells)/2])
	}
	f.Fuzz(func(t *testing.T, cells []byte) {
		_, mergeErr := new(Merger).Merge(&Segment{ByModel: cells}, &Segment{ByModel: cells})
		_, readErr := Models([][]byte{cells})
		for _, err := range []error{mergeErr, readErr} {
			if err != nil && !errors.Is(err, ErrDamaged) {
				t.Fatal(err)
			}
		}
	})
}
