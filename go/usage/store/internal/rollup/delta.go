package rollup

import (
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/runtally/runtally/go/usage/report"
	"github.com/runtally/runtally/spec"
)

// Dimension is what the keys of a list of cells stand for.
type Dimension int

// The dimensions. Slots are quarters of an hour, from which any zone's days are made.
const (
	BySlot Dimension = iota
	ByModel
	ByAgent
	ByTool
	ByCacheResult
	BySession
	numDimensions
)

// separator joins the parts of a key. No name can hold it.
const separator = "\x00"

// Segment holds a list of cells for each dimension.
type Segment [numDimensions][]byte

// Size is the number of bytes in s.
func (s *Segment) Size() (size int64) {
	for _, cells := range s {
		size += int64(len(cells))
	}
	return size
}

// Sign says whether a row is counted or taken back.
type Sign int64

// The signs.
const (
	Add    Sign = 1
	Remove Sign = -1
)

// Delta collects changes to the rollups, by slot. The zero value is empty.
type Delta struct {
	slots map[int64]*Segment
	// Room for the parts of the cell that is being written.
	key, packed, histogram []byte
}

// Call counts a call to a model.
func (d *Delta) Call(call *spec.LLMCall, sign Sign) {
	start, slot := d.slot(call.StartedAt)
	tally := report.TallyOf(&call.Call)
	var c counters
	c.setTally(&tally)
	if call.TerminalReason == spec.CallFailed {
		c[failed] = 1
	}
	d.packed = c.appendTo(d.packed[:0], sign)

	d.key = binary.AppendVarint(d.key[:0], start/Slot)
	d.write(&slot[BySlot], nil, sign)
	d.key = appendName(d.key[:0], call.Agent)
	d.write(&slot[ByAgent], nil, sign)
	d.key = appendName(d.key[:0], call.SessionID)
	d.write(&slot[BySession], nil, sign)

	latency := call.DurationMS
	if call.TerminalReason != spec.CallCompleted {
		latency = nil
	}
	d.key = append(append(append(d.key[:0], call.Provider...), separator...), call.Model...)
	d.write(&slot[ByModel], latency, sign)

	c = counters{calls: 1}
	c.setSum(cacheRead, tally.CacheRead)
	c.setSum(cacheWrite, tally.CacheWrite)
	var cache spec.Cache
	if call.Cache != nil {
		cache = *call.Cache
	}
	c.setSum(savings, report.SumOf(cache.SavingsNanoUSD))
	d.packed = c.appendTo(d.packed[:0], sign)
	d.key = append(append(append(d.key, separator...), cache.Result...), separator...)
	d.key = appendName(d.key, cache.InvalidationReason)
	d.write(&slot[ByCacheResult], nil, sign)
}

// Run counts a run, without its calls.
func (d *Delta) Run(run *spec.StoredRun, sign Sign) {
	_, slot := d.slot(run.StartedAt)
	c := counters{runs: 1}
	if run.Tally.Calls == 0 || run.Tally.UncostedCalls > 0 {
		c[uncostedRuns] = 1
	}
	d.packed = c.appendTo(d.packed[:0], sign)
	d.key = appendName(d.key[:0], run.Agent)
	d.write(&slot[ByAgent], run.DurationMS, sign)
}

// Tool counts a call to a tool.
func (d *Delta) Tool(call *spec.ToolCall, sign Sign) {
	_, slot := d.slot(call.StartedAt)
	c := counters{calls: 1}
	if call.Status != spec.ToolSuccess {
		c[failed] = 1
	} else if call.RetryCount != nil && *call.RetryCount > 0 {
		c[retried] = 1
	}
	d.packed = c.appendTo(d.packed[:0], sign)
	d.key = append(d.key[:0], call.ToolName...)
	d.write(&slot[ByTool], call.DurationMS, sign)
}

func (d *Delta) slot(t time.Time) (start int64, cells *Segment) {
	start = Floor(t.UnixMicro(), Slot)
	if cells = d.slots[start]; cells == nil {
		if d.slots == nil {
			d.slots = map[int64]*Segment{}
		}
		cells = new(Segment)
		d.slots[start] = cells
	}
	return start, cells
}

// write appends the cell made of d.key, d.packed and one latency, if there is one.
func (d *Delta) write(cells *[]byte, latency *int64, sign Sign) {
	d.histogram = d.histogram[:0]
	if latency != nil {
		d.histogram = appendHistogram(d.histogram, []sample{{*latency, int64(sign)}})
	}
	*cells = appendBytes(append(appendBytes(*cells, d.key), d.packed...), d.histogram)
}

func appendName[S ~string](key []byte, name *S) []byte {
	if name == nil {
		return key
	}
	return append(key, *name...)
}

// Slots returns the cells collected so far, unmerged and in no order.
func (d *Delta) Slots() []*Segment { return slices.Collect(maps.Values(d.slots)) }

// Drain empties d, and calls save with the merged change to each slot and day.
func (d *Delta) Drain(m *Merger, save func(Bucket, *Segment) error) error {
	defer clear(d.slots)
	starts := slices.Sorted(maps.Keys(d.slots))
	var day []*Segment
	for i, start := range starts {
		slot, err := m.Merge(d.slots[start])
		if err != nil {
			return err
		}
		delete(d.slots, start)
		if err := save(Bucket{Grain: Slot, Start: start}, slot); err != nil {
			return err
		}
		day = append(day, slot)
		if i+1 < len(starts) && Floor(starts[i+1], Day) == Floor(start, Day) {
			continue
		}
		whole, err := m.Merge(day...)
		if err != nil {
			return err
		}
		if err := save(Bucket{Grain: Day, Start: Floor(start, Day)}, whole); err != nil {
			return err
		}
		day = day[:0]
	}
	return nil
}
