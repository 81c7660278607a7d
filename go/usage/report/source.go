package report

import (
	"context"
	"time"

	"github.com/runtally/runtally/spec"
)

// Slot is the length of the slots that a [Source] counts time in. Since 2012 every
// zone's days have begun at a multiple of it, so slots add up to local days.
const Slot = 15 * time.Minute

// Source aggregates the calls, tool calls and runs that started in a window.
// Its methods return one group per key that has anything in it, in any order.
// An empty name stands for none.
type Source interface {
	UsageByAgent(ctx context.Context, w Window) ([]AgentGroup, error)
	UsageByModel(ctx context.Context, w Window) ([]ModelGroup, error)
	UsageBySession(ctx context.Context, w Window) ([]SessionGroup, error)
	UsageByTool(ctx context.Context, w Window) ([]ToolGroup, error)
	UsageByCacheResult(ctx context.Context, w Window) ([]CacheGroup, error)
	// UsageBySlot calls add for each [Slot] that has calls, with the slot's
	// start, a multiple of Slot from the Unix epoch. A slot may come in parts.
	UsageBySlot(ctx context.Context, w Window, add func(start time.Time, calls Tally)) error
}

// AgentGroup holds one agent's calls and runs.
type AgentGroup struct {
	Agent string
	Calls Tally
	// Runs counts unfinished runs too, and UncostedRuns those whose cost is null.
	Runs, UncostedRuns int64
	// Latency is that of the finished runs.
	Latency Latency
}

// ModelGroup holds the calls to one model at one provider.
type ModelGroup struct {
	Provider, Model string
	Calls           Tally
	// Errors counts the calls that failed. A cancelled call is not an error.
	Errors int64
	// Latency is that of the completed calls that have a duration.
	Latency Latency
}

// SessionGroup holds one session's calls.
type SessionGroup struct {
	SessionID string
	Calls     Tally
}

// ToolGroup holds the calls to one tool.
type ToolGroup struct {
	Tool              string
	Successes, Errors int64
	// RetriedSuccesses counts the successes whose retry count is above zero.
	RetriedSuccesses int64
	// LastErrorAt is the start of the latest error, and LastErrorType its type:
	// of several at that instant, the greatest. They mean nothing without Errors.
	LastErrorAt   time.Time
	LastErrorType string
	// Latency is that of all calls that have a duration.
	Latency Latency
}

// CacheGroup holds one model's calls with one cache result and reason. Result
// is empty for the calls that did not observe the cache.
type CacheGroup struct {
	Provider, Model string
	Result          spec.CacheResult
	Reason          spec.InvalidationReason
	Calls           int64

	ReadTokens, WriteTokens, SavingsNanoUSD Sum
}

// Rank returns the nearest rank, counted from 1, of a percentile among n
// sorted samples: of 50 samples, p50 is the 25th and p95 the 48th.
func Rank(percent, n int64) int64 { return (percent*n + 99) / 100 }
