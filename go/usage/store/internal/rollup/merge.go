package rollup

import "bytes"

// total is the sum of the cells with one key.
type total struct {
	key string
	counters
	histograms [][]byte
}

// Merger adds up cells by key, and reuses its memory. The zero value is ready.
type Merger struct {
	byKey map[string]*total
	// totals holds the ones in use; those beyond its length wait to be reused.
	totals []*total
	histograms
	cells, histogram []byte
}

// add sums lists of cells into m.totals, in place of what it held.
func (m *Merger) add(lists [][]byte) error {
	// Clearing a map takes time for all the room it ever had.
	if m.byKey == nil || len(m.byKey) > 1024 {
		m.byKey = map[string]*total{}
	}
	clear(m.byKey)
	m.totals = m.totals[:0]
	var last *total
	for _, cells := range lists {
		r := reader{data: cells}
		for r.more() {
			if key := r.bytes(); last == nil || last.key != string(key) {
				last = m.totalFor(key)
			}
			r.addCounters(&last.counters)
			if histogram := r.bytes(); len(histogram) > 0 {
				last.histograms = append(last.histograms, histogram)
			}
		}
		if r.damaged {
			return ErrDamaged
		}
	}
	return nil
}

func (m *Merger) totalFor(key []byte) *total {
	t := m.byKey[string(key)]
	if t != nil {
		return t
	}
	if n := len(m.totals); n < cap(m.totals) {
		t = m.totals[:n+1][n]
	}
	if t == nil {
		t = new(total)
	}
	clear(t.histograms)
	*t = total{key: string(key), histograms: t.histograms[:0]}
	m.byKey[t.key] = t
	m.totals = append(m.totals, t)
	return t
}

// Merge adds segments up. The result has one cell for each key, and none for a
// key whose rows were all taken back.
func (m *Merger) Merge(segments ...*Segment) (*Segment, error) {
	var merged Segment
	lists := make([][]byte, len(segments))
	for dimension := range merged {
		for i, s := range segments {
			lists[i] = s[dimension]
		}
		if err := m.add(lists); err != nil {
			return nil, err
		}
		m.cells = m.cells[:0]
		for _, t := range m.totals {
			var err error
			if m.histogram, err = m.appendMerged(m.histogram[:0], t.histograms); err != nil {
				return nil, err
			}
			if t.counters != (counters{}) || len(m.histogram) > 0 {
				m.cells = appendBytes(t.appendTo(appendBytes(m.cells, []byte(t.key)), Add), m.histogram)
			}
		}
		merged[dimension] = bytes.Clone(m.cells)
	}
	return &merged, nil
}
