// Package rollup packs usage into small sums that answer a report exactly,
// percentiles included, without reading the rows behind them.
//
// The unit is a cell: a key, counters and a histogram of latencies. Every
// number is signed and cells only ever add up, so a row is taken back by adding
// its negative, and cells can be merged in any order. A list of cells is their
// concatenation, in which a key may repeat:
//
//	cell  = bytes(key) uvarint(mask) varint(counter)… bytes(band…)
//	bytes = uvarint(length) data
//
// The mask has a bit for each counter that is not zero. Bands are described in
// latency.go. Stores hold this format, so counters may be added only at the end.
package rollup

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/runtally/runtally/go/usage/report"
)

// ErrDamaged means that stored cells cannot be read.
var ErrDamaged = errors.New("a rollup is damaged")

// The counters. A sum takes three: how many values it has, and their low and
// high halves, so that no number of values can overflow it unnoticed.
const (
	calls = iota
	uncosted
	incomplete
	unreported
	failed
	retried
	runs
	uncostedRuns

	nanoUSD
	input
	output
	reasoning
	cacheRead
	cacheWrite
	savings

	lowHalf     = savings - nanoUSD + 1
	highHalf    = 2 * lowHalf
	numCounters = savings + highHalf + 1

	half = 1 << 32
)

type counters [numCounters]int64

func (c *counters) setSum(sum int, s report.Sum) {
	if s.Known {
		c[sum], c[sum+lowHalf], c[sum+highHalf] = 1, s.Value%half, s.Value/half
	}
}

func (c *counters) sum(sum int) report.Sum {
	low, high := c[sum+lowHalf], c[sum+highHalf]
	value := high*half + low
	if max(high, -high) >= half/2 || (value > high*half) != (low > 0) {
		value = report.Overflow
	}
	return report.Sum{Value: value, Known: c[sum] > 0}
}

func (c *counters) setTally(t *report.Tally) {
	c[calls], c[uncosted], c[incomplete], c[unreported] = t.Calls, t.Uncosted, t.Incomplete, t.Unreported
	c.setSum(nanoUSD, t.NanoUSD)
	c.setSum(input, t.Input)
	c.setSum(output, t.Output)
	c.setSum(reasoning, t.Reasoning)
	c.setSum(cacheRead, t.CacheRead)
	c.setSum(cacheWrite, t.CacheWrite)
}

func (c *counters) tally() report.Tally {
	return report.Tally{
		Calls: c[calls], Uncosted: c[uncosted], Incomplete: c[incomplete], Unreported: c[unreported],
		NanoUSD: c.sum(nanoUSD), Input: c.sum(input), Output: c.sum(output), Reasoning: c.sum(reasoning),
		CacheRead: c.sum(cacheRead), CacheWrite: c.sum(cacheWrite),
	}
}

// appendTo writes the mask and the counters, each multiplied by sign.
func (c *counters) appendTo(buf []byte, sign Sign) []byte {
	var mask uint64
	for i, n := range c {
		if n != 0 {
			mask |= 1 << i
		}
	}
	buf = binary.AppendUvarint(buf, mask)
	for ; mask != 0; mask &= mask - 1 {
		buf = binary.AppendVarint(buf, c[bits.TrailingZeros64(mask)]*int64(sign))
	}
	return buf
}

func appendBytes(buf, data []byte) []byte {
	return append(binary.AppendUvarint(buf, uint64(len(data))), data...)
}

// reader takes packed values from data. A fault moves it to the end.
type reader struct {
	data    []byte
	at      int
	damaged bool
}

func (r *reader) more() bool { return r.at < len(r.data) }

func (r *reader) fail() { r.at, r.damaged = len(r.data), true }

func (r *reader) uvarint() uint64 {
	if r.more() && r.data[r.at] < 0x80 {
		r.at++
		return uint64(r.data[r.at-1])
	}
	n, size := binary.Uvarint(r.data[r.at:])
	if size <= 0 {
		r.fail()
		return 0
	}
	r.at += size
	return n
}

func (r *reader) varint() int64 {
	n := r.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

func (r *reader) bytes() []byte {
	size := r.uvarint()
	if size > uint64(len(r.data)-r.at) {
		r.fail()
		return nil
	}
	r.at += int(size)
	return r.data[r.at-int(size) : r.at]
}

// addCounters reads a mask and its counters, and adds them to c.
func (r *reader) addCounters(c *counters) {
	mask := r.uvarint()
	if mask >= 1<<numCounters {
		r.fail()
		return
	}
	for ; mask != 0; mask &= mask - 1 {
		c[bits.TrailingZeros64(mask)] += r.varint()
	}
}
