package rollup

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/runtally/runtally/go/usage/report"
	"github.com/runtally/runtally/spec"
)

// groups adds up lists of cells, and makes a group of each key that has rows.
func groups[G any](lists [][]byte, group func(*total, report.Latency) G) ([]G, error) {
	var m Merger
	if err := m.add(lists); err != nil {
		return nil, err
	}
	all := make([]G, 0, len(m.totals))
	for _, t := range m.totals {
		if t.counters[calls] == 0 && t.counters[runs] == 0 {
			continue
		}
		var latency report.Latency
		if len(t.histograms) > 0 {
			var err error
			if latency, err = m.percentiles(t.histograms); err != nil {
				return nil, err
			}
		}
		all = append(all, group(t, latency))
	}
	return all, nil
}

// Agents adds up lists of the dimension [ByAgent].
func Agents(lists [][]byte) ([]report.AgentGroup, error) {
	return groups(lists, func(t *total, latency report.Latency) report.AgentGroup {
		return report.AgentGroup{
			Agent: t.key, Calls: t.tally(), Runs: t.counters[runs], UncostedRuns: t.counters[uncostedRuns], Latency: latency,
		}
	})
}

// Models adds up lists of the dimension [ByModel].
func Models(lists [][]byte) ([]report.ModelGroup, error) {
	return groups(lists, func(t *total, latency report.Latency) report.ModelGroup {
		provider, model, _ := strings.Cut(t.key, separator)
		return report.ModelGroup{Provider: provider, Model: model, Calls: t.tally(), Errors: t.counters[failed], Latency: latency}
	})
}

// Sessions adds up lists of the dimension [BySession].
func Sessions(lists [][]byte) ([]report.SessionGroup, error) {
	return groups(lists, func(t *total, _ report.Latency) report.SessionGroup {
		return report.SessionGroup{SessionID: t.key, Calls: t.tally()}
	})
}

// Tools adds up lists of the dimension [ByTool]. It leaves the last error out:
// a maximum cannot be taken back, so rollups do not keep it.
func Tools(lists [][]byte) ([]report.ToolGroup, error) {
	return groups(lists, func(t *total, latency report.Latency) report.ToolGroup {
		c := &t.counters
		return report.ToolGroup{
			Tool: t.key, Successes: c[calls] - c[failed], Errors: c[failed], RetriedSuccesses: c[retried], Latency: latency,
		}
	})
}

// CacheResults adds up lists of the dimension [ByCacheResult].
func CacheResults(lists [][]byte) ([]report.CacheGroup, error) {
	return groups(lists, func(t *total, _ report.Latency) report.CacheGroup {
		var parts [4]string
		copy(parts[:], strings.Split(t.key, separator))
		return report.CacheGroup{
			Provider: parts[0], Model: parts[1], Result: spec.CacheResult(parts[2]), Reason: spec.InvalidationReason(parts[3]),
			Calls: t.counters[calls], ReadTokens: t.sum(cacheRead), WriteTokens: t.sum(cacheWrite), SavingsNanoUSD: t.sum(savings),
		}
	})
}

// Slots adds up lists of the dimension [BySlot], and calls add for each slot with calls.
func Slots(lists [][]byte, add func(start time.Time, calls report.Tally)) error {
	var m Merger
	if err := m.add(lists); err != nil {
		return err
	}
	for _, t := range m.totals {
		if t.counters[calls] != 0 {
			slot, _ := binary.Varint([]byte(t.key))
			add(time.UnixMicro(slot*Slot), t.tally())
		}
	}
	return nil
}
