package rollup

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/runtally/runtally/go/usage/report"
)

// A histogram is exact, and cut into bands, four to each power of two:
//
//	band   = uvarint(number) varint(samples) bytes(sample…)
//	sample = uvarint(gap<<1 | repeated) [varint(count)]
//
// A gap is the distance from the previous value, or from the band's floor. The
// count is there unless it is 1. Finding a percentile takes the bands' totals,
// and the samples of only the band that it falls in.

const numBands = 248 // holds every int64

func bandOf(ms int64) uint64 {
	shift := max(bits.Len64(uint64(ms))-3, 0)
	return uint64(shift*4) + uint64(ms>>shift)
}

// bandRange returns a band's lowest value, and its width as a power of two.
func bandRange(band uint64) (floor int64, widthBits int) {
	if band < 8 {
		return int64(band), 0
	}
	widthBits = int(band/4 - 1)
	return int64(band%4+4) << widthBits, widthBits
}

// sample says how often a latency occurred.
type sample struct{ ms, count int64 }

// appendHistogram writes samples, which are sorted and distinct, as bands.
func appendHistogram(buf []byte, samples []sample) []byte {
	var room [256]byte
	for len(samples) > 0 {
		band := bandOf(samples[0].ms)
		previous, _ := bandRange(band)
		packed, total := room[:0], int64(0)
		for ; len(samples) > 0 && bandOf(samples[0].ms) == band; samples = samples[1:] {
			s := samples[0]
			if gap := uint64(s.ms-previous) << 1; s.count == 1 {
				packed = binary.AppendUvarint(packed, gap)
			} else {
				packed = binary.AppendVarint(binary.AppendUvarint(packed, gap|1), s.count)
			}
			previous = s.ms
			total += s.count
		}
		buf = appendBytes(binary.AppendVarint(binary.AppendUvarint(buf, band), total), packed)
	}
	return buf
}

// band reads the next band of a histogram.
func (r *reader) band() (number uint64, total int64, packed []byte) {
	number, total, packed = r.uvarint(), r.varint(), r.bytes()
	if number >= numBands {
		r.fail()
		return 0, 0, nil
	}
	return number, total, packed
}

// appendSamples unpacks a band that r has read.
func (r *reader) appendSamples(samples []sample, band uint64, packed []byte) []sample {
	ms, _ := bandRange(band)
	inner := reader{data: packed}
	for inner.more() {
		gap, count := inner.uvarint(), int64(1)
		if gap&1 != 0 {
			count = inner.varint()
		}
		ms += int64(gap >> 1)
		samples = append(samples, sample{ms, count})
	}
	if inner.damaged || ms < 0 || bandOf(ms) != band {
		r.fail()
	}
	return samples
}

// histograms merges and searches packed histograms, reusing its memory.
type histograms struct {
	samples [2][]sample
}

// appendMerged writes the sum of the histograms, without the values that cancel.
func (h *histograms) appendMerged(buf []byte, packed [][]byte) ([]byte, error) {
	if len(packed) == 1 {
		return append(buf, packed[0]...), nil
	}
	samples := h.samples[0][:0]
	for _, data := range packed {
		r := reader{data: data}
		for r.more() {
			band, _, inner := r.band()
			samples = r.appendSamples(samples, band, inner)
		}
		if r.damaged {
			return nil, ErrDamaged
		}
	}
	h.samples[0] = samples
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.ms, b.ms) })
	distinct := samples[:0]
	for _, s := range samples {
		if last := len(distinct) - 1; last >= 0 && distinct[last].ms == s.ms {
			distinct[last].count += s.count
		} else {
			distinct = append(distinct, s)
		}
	}
	return appendHistogram(buf, slices.DeleteFunc(distinct, func(s sample) bool { return s.count == 0 })), nil
}

// percentiles finds the p50 and p95 of the sum of the histograms.
func (h *histograms) percentiles(packed [][]byte) (report.Latency, error) {
	var totals [numBands]int64
	var n int64
	for _, data := range packed {
		r := reader{data: data}
		for r.more() {
			band, total, _ := r.band()
			totals[band] += total
			n += total
		}
		if r.damaged {
			return report.Latency{}, ErrDamaged
		}
	}
	if n <= 0 {
		return report.Latency{}, nil
	}
	band50, rank50 := locate(totals[:], report.Rank(50, n))
	band95, rank95 := locate(totals[:], report.Rank(95, n))
	in50, in95 := h.samples[0][:0], h.samples[1][:0]
	for _, data := range packed {
		r := reader{data: data}
		for r.more() {
			band, _, inner := r.band()
			if band == band50 {
				in50 = r.appendSamples(in50, band, inner)
			}
			if band == band95 {
				in95 = r.appendSamples(in95, band, inner)
			}
		}
		if r.damaged {
			return report.Latency{}, ErrDamaged
		}
	}
	h.samples = [2][]sample{in50, in95}
	return report.Latency{P50MS: new(valueAt(in50, band50, rank50)), P95MS: new(valueAt(in95, band95, rank95)), SampleCount: n}, nil
}

// locate finds the bin that holds the sample of a rank, and its rank within that bin.
func locate(counts []int64, rank int64) (bin uint64, within int64) {
	for bin < uint64(len(counts)-1) && rank > counts[bin] {
		rank -= counts[bin]
		bin++
	}
	return bin, rank
}

// valueAt selects the value of a rank among one band's unsorted samples, eight
// bits at a time from the top.
func valueAt(samples []sample, band uint64, rank int64) int64 {
	value, unknownBits := bandRange(band)
	for unknownBits > 0 {
		shift := max(unknownBits-8, 0)
		var counts [256]int64
		for _, s := range samples {
			if above := uint64(s.ms - value); above>>unknownBits == 0 {
				counts[uint8(above>>shift)] += s.count
			}
		}
		var bin uint64
		bin, rank = locate(counts[:], rank)
		value += int64(bin) << shift
		unknownBits = shift
	}
	return value
}
