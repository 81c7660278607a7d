package rollup

import (
	"time"

	"github.com/runtally/runtally/go/usage/report"
)

// The grains at which rollups are kept. Like all times here, they are in
// microseconds; days are those of UTC.
const (
	Slot = int64(report.Slot / time.Microsecond)
	Day  = int64(24 * time.Hour / time.Microsecond)

	// Rows marks a span too short for any grain, which must be read from the rows.
	Rows = 0
)

// Bucket is one slot or one day.
type Bucket struct{ Grain, Start int64 }

// Span is [Since, Until), made of whole buckets of one grain.
type Span struct{ Grain, Since, Until int64 }

// Floor returns the start of the bucket that holds t.
func Floor(t, grain int64) int64 { return t - (t%grain+grain)%grain }

func ceil(t, grain int64) int64 { return Floor(t+grain-1, grain) }

// Cover cuts [since, until) into the fewest spans. No row lies strictly between
// previous and since, nor in [until, next), which lets an end move outwards to
// a coarser bucket: a window that ends now seldom has to read rows there.
func Cover(previous, since, until, next int64) []Span {
	if since >= until {
		return nil
	}
	for _, grain := range []int64{Slot, Day} {
		if wider := Floor(since, grain); wider > previous {
			since = wider
		}
		if wider := ceil(until, grain); wider <= next {
			until = wider
		}
	}
	return cover(since, until, Day, Slot)
}

func cover(since, until int64, grains ...int64) []Span {
	if since >= until {
		return nil
	}
	if len(grains) == 0 {
		return []Span{{Rows, since, until}}
	}
	first, last := ceil(since, grains[0]), Floor(until, grains[0])
	if first >= last {
		return cover(since, until, grains[1:]...)
	}
	spans := append(cover(since, first, grains[1:]...), Span{grains[0], first, last})
	return append(spans, cover(last, until, grains[1:]...)...)
}
