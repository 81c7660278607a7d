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

// Span is [Since, Until), made of whole buckets of one grain. Only rows are ever taken back.
type Span struct {
	Grain, Since, Until int64
	Sign                Sign
}

// Floor returns the start of the bucket that holds t.
func Floor(t, grain int64) int64 { return t - (t%grain+grain)%grain }

func ceil(t, grain int64) int64 { return Floor(t+grain-1, grain) }

// Cover returns spans that add up to [since, until), with as few rows as it can.
//
// No row lies strictly between previous and since, nor in [until, next), which
// lets an end move outwards to a coarser bucket: a window that ends now seldom
// has rows to read there. Otherwise an end moves to the nearest slot, and the
// rows in between are added or taken back.
func Cover(previous, since, until, next int64) (spans []Span) {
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
	add := func(grain, since, until int64) {
		if since < until {
			spans = append(spans, Span{grain, since, until, Add})
		} else if until < since {
			spans = append(spans, Span{grain, until, since, Remove})
		}
	}
	first, last := Floor(since+Slot/2, Slot), Floor(until+Slot/2, Slot)
	if first == last {
		add(Rows, since, until)
		return spans
	}
	add(Rows, since, first)
	if firstDay, lastDay := ceil(first, Day), Floor(last, Day); firstDay < lastDay {
		add(Slot, first, firstDay)
		add(Day, firstDay, lastDay)
		add(Slot, lastDay, last)
	} else {
		add(Slot, first, last)
	}
	add(Rows, last, until)
	return spans
}
