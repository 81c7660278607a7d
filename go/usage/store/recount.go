package store

import (
	"time"

	"github.com/runtally/runtally/go/usage/report"
	"github.com/runtally/runtally/spec"
)

// recount brings what follows from the run's rows up to date. It reads all of
// them only if the calls that changed do not tell enough.
func (r *draft) recount() error {
	tally := report.TallyOfRun(&r.row.Tally)
	afresh := r.stale || !r.takeBackReplaced(&tally)
	if afresh {
		tally = report.Tally{}
		if err := r.loadCalls(); err != nil {
			return err
		}
		if err := r.restartOutline(); err != nil {
			return err
		}
	}
	for _, c := range r.calls {
		if rec := c.counted(); rec != nil && (afresh || rec != c.before.counted()) {
			one := report.TallyOf(&rec.Call)
			tally.Add(&one)
			r.outline(rec.StartedAt, rec.TraceID, rec.SessionID, rec.Agent)
		}
	}
	t := &r.row.Tally
	t.Calls, t.UncostedCalls, t.IncompleteCalls, t.UnreportedCalls = tally.Calls, tally.Uncosted, tally.Incomplete, tally.Unreported
	t.NanoUSD, t.InputTokens, t.OutputTokens = known(tally.NanoUSD), known(tally.Input), known(tally.Output)
	t.ReasoningTokens, t.CacheReadTokens, t.CacheWriteTokens = known(tally.Reasoning), known(tally.CacheRead), known(tally.CacheWrite)
	return nil
}

// takeBackReplaced subtracts the records that gave way to others. It cannot if
// a sum has overflowed, or may have lost the only value that made it known.
func (r *draft) takeBackReplaced(tally *report.Tally) (ok bool) {
	for _, c := range r.calls {
		before, now := c.before.counted(), c.counted()
		if before == nil || before == now {
			continue
		}
		old, next := report.TallyOf(&before.Call), report.TallyOf(&now.Call)
		oldSums, nextSums := sumsOf(&old), sumsOf(&next)
		for i, sum := range sumsOf(tally) {
			if sum.Value == report.Overflow || oldSums[i].Known && !nextSums[i].Known {
				return false
			}
			sum.Value -= oldSums[i].Value
		}
		tally.Calls--
		tally.Uncosted -= old.Uncosted
		tally.Incomplete -= old.Incomplete
		tally.Unreported -= old.Unreported
	}
	return true
}

func sumsOf(t *report.Tally) [6]*report.Sum {
	return [...]*report.Sum{&t.NanoUSD, &t.Input, &t.Output, &t.Reasoning, &t.CacheRead, &t.CacheWrite}
}

func known(s report.Sum) *int64 {
	if !s.Known {
		return nil
	}
	return new(s.Value)
}

// outline describes a run that has no summary by one more of its events. Where
// events disagree it takes the least name, so their order does not matter.
func (r *draft) outline(at time.Time, trace spec.ID, session *spec.ID, agent *spec.Label) {
	if r.hasSummary() {
		return
	}
	row, isFirst := &r.row, r.row.TraceID == ""
	if isFirst || at.Before(row.StartedAt) {
		row.StartedAt = at
	}
	if isFirst || at.After(row.LatestAt) {
		row.LatestAt = at
	}
	if isFirst || trace < row.TraceID {
		row.TraceID = trace
	}
	row.SessionID, row.Agent = least(row.SessionID, session), least(row.Agent, agent)
}

// restartOutline describes the run by its tool calls and retries alone.
func (r *draft) restartOutline() error {
	if r.hasSummary() {
		return nil
	}
	r.row.TraceID, r.row.SessionID, r.row.Agent = "", nil, nil
	tools, err := r.toolsOf(&r.row)
	if err != nil {
		return err
	}
	for _, tool := range tools {
		r.outline(tool.StartedAt, tool.TraceID, nil, nil)
	}
	retries, err := r.retriesOf(&r.row)
	for _, retry := range retries {
		r.outline(retry.OccurredAt, retry.TraceID, nil, nil)
	}
	return err
}

func least[S ~string](a, b *S) *S {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}

func same[S ~string](a, b *S) bool { return a == b || a != nil && b != nil && *a == *b }
