package fleet

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/runtally/runtally/go/clickhouse"
	"github.com/runtally/runtally/go/usage/report"
	"github.com/runtally/runtally/spec"
)

var _ report.Source = (*Fleet)(nil)

// tally is read by [readTally].
var tally = slices.Concat(
	count("count()"),
	count("countIf(isNull(cost_nano_usd))"),
	count("countIf(ifNull(cost_complete, 1) = 0)"),
	count("countIf(isNull(input_tokens) AND isNull(output_tokens) AND isNull(reasoning_tokens) AND isNull(cache_read_tokens) AND isNull(cache_write_tokens))"),
	sum("cost_nano_usd"), sum("input_tokens"), sum("output_tokens"), sum("reasoning_tokens"), sum("cache_read_tokens"), sum("cache_write_tokens"),
)

func readTally(row *clickhouse.Row) report.Tally {
	return report.Tally{
		Calls: row.Int(), Uncosted: row.Int(), Incomplete: row.Int(), Unreported: row.Int(),
		NanoUSD: readSum(row), Input: readSum(row), Output: readSum(row), Reasoning: readSum(row), CacheRead: readSum(row), CacheWrite: readSum(row),
	}
}

func is[T ~string](column string, value T) string {
	return column + " = " + clickhouse.Quote(string(value))
}

// UsageByAgent implements [report.Source].
func (f *Fleet) UsageByAgent(ctx context.Context, w report.Window) ([]report.AgentGroup, error) {
	var ofRuns, ofCalls []report.AgentGroup
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() (err error) {
		measures := slices.Concat(count("count()"), count("countIf(tally_calls = 0 OR tally_uncosted_calls > 0)"), latency("1"))
		ofRuns, err = aggregate(ctx, f, aggregation{runs, []string{"agent"}, measures}, w, func(row *clickhouse.Row) report.AgentGroup {
			return report.AgentGroup{Agent: row.Text(), Runs: row.Int(), UncostedRuns: row.Int(), Latency: readLatency(row)}
		})
		return err
	})
	both.Go(func() (err error) {
		ofCalls, err = aggregate(ctx, f, aggregation{calls, []string{"agent"}, tally}, w, func(row *clickhouse.Row) report.AgentGroup {
			return report.AgentGroup{Agent: row.Text(), Calls: readTally(row)}
		})
		return err
	})
	if err := both.Wait(); err != nil {
		return nil, err
	}
	index := map[string]int{}
	for i, group := range ofRuns {
		index[group.Agent] = i
	}
	for _, group := range ofCalls {
		if i, ok := index[group.Agent]; ok {
			ofRuns[i].Calls = group.Calls
		} else {
			ofRuns = append(ofRuns, group)
		}
	}
	return ofRuns, nil
}

// UsageByModel implements [report.Source].
func (f *Fleet) UsageByModel(ctx context.Context, w report.Window) ([]report.ModelGroup, error) {
	measures := slices.Concat(tally, count("countIf("+is("terminal_reason", spec.CallFailed)+")"), latency(is("terminal_reason", spec.CallCompleted)))
	return aggregate(ctx, f, aggregation{calls, []string{"provider", "model"}, measures}, w, func(row *clickhouse.Row) report.ModelGroup {
		return report.ModelGroup{Provider: row.Text(), Model: row.Text(), Calls: readTally(row), Errors: row.Int(), Latency: readLatency(row)}
	})
}

// UsageBySession implements [report.Source].
func (f *Fleet) UsageBySession(ctx context.Context, w report.Window) ([]report.SessionGroup, error) {
	return aggregate(ctx, f, aggregation{calls, []string{"session_id"}, tally}, w, func(row *clickhouse.Row) report.SessionGroup {
		return report.SessionGroup{SessionID: row.Text(), Calls: readTally(row)}
	})
}

// timeShift makes every time positive and 18 digits long. It is a whole number of slots.
const (
	timeShift  = 180_000_000_000_000_000
	timeDigits = 18
)

// UsageByTool implements [report.Source].
func (f *Fleet) UsageByTool(ctx context.Context, w report.Window) ([]report.ToolGroup, error) {
	succeeded, failed := is("status", spec.ToolSuccess), is("status", spec.ToolError)
	// As text, the greatest is the latest error, and of those the greatest type.
	lastError := fmt.Sprintf("maxIf(concat(toString(started_at + %d), ifNull(exception_type, '')), %s)", int64(timeShift), failed)
	measures := slices.Concat(count("countIf("+succeeded+")"), count("countIf("+failed+")"),
		count("countIf("+succeeded+" AND ifNull(retry_count, 0) > 0)"), latency("1"), []measure{{part: lastError, merge: "max(%s)"}})
	return aggregate(ctx, f, aggregation{tools, []string{"tool_name"}, measures}, w, func(row *clickhouse.Row) report.ToolGroup {
		g := report.ToolGroup{Tool: row.Text(), Successes: row.Int(), Errors: row.Int(), RetriedSuccesses: row.Int(), Latency: readLatency(row)}
		if last := row.Text(); len(last) >= timeDigits {
			shifted, _ := strconv.ParseInt(last[:timeDigits], 10, 64) // digits, by the query
			g.LastErrorAt, g.LastErrorType = time.UnixMicro(shifted-timeShift).UTC(), last[timeDigits:]
		}
		return g
	})
}

// UsageByCacheResult implements [report.Source].
func (f *Fleet) UsageByCacheResult(ctx context.Context, w report.Window) ([]report.CacheGroup, error) {
	keys := []string{"provider", "model", "cache_result", "cache_invalidation_reason"}
	measures := slices.Concat(count("count()"), sum("cache_read_tokens"), sum("cache_write_tokens"), sum("cache_savings_nano_usd"))
	return aggregate(ctx, f, aggregation{calls, keys, measures}, w, func(row *clickhouse.Row) report.CacheGroup {
		return report.CacheGroup{
			Provider: row.Text(), Model: row.Text(), Result: spec.CacheResult(row.Text()), Reason: spec.InvalidationReason(row.Text()),
			Calls: row.Int(), ReadTokens: readSum(row), WriteTokens: readSum(row), SavingsNanoUSD: readSum(row),
		}
	})
}

// UsageBySlot implements [report.Source].
func (f *Fleet) UsageBySlot(ctx context.Context, w report.Window, add func(start time.Time, calls report.Tally)) error {
	type slot struct {
		number int64
		calls  report.Tally
	}
	length := report.Slot.Microseconds()
	key := fmt.Sprintf("intDiv(started_at + %d, %d)", int64(timeShift), length)
	slots, err := aggregate(ctx, f, aggregation{calls, []string{key}, tally}, w, func(row *clickhouse.Row) slot {
		return slot{row.Int(), readTally(row)}
	})
	for _, s := range slots {
		add(time.UnixMicro(s.number*length-timeShift).UTC(), s.calls)
	}
	return err
}
