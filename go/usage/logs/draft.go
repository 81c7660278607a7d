package logs

import (
	"fmt"
	"strings"
	"time"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/spec"
)

// maxRunCalls keeps a summary well within the size of an event. A longer
// session goes on in further runs.
const maxRunCalls = 5000

const partInfix = ":part-"

// partOf names the run that holds a session's nth lot of calls, from 0.
func partOf(id spec.ID, n int) spec.ID {
	if n == 0 {
		return id
	}
	return spec.CleanID(fmt.Sprintf("%s%s%d", id, partInfix, n+1))
}

// firstPart undoes partOf.
func firstPart(id spec.ID) spec.ID {
	first, _, _ := strings.Cut(string(id), partInfix)
	return spec.ID(first)
}

// outline places a run among the others.
type outline struct {
	session spec.ID
	// parent is empty but for a subagent.
	parent spec.ID
}

func (o outline) summary(id spec.ID, source Source) *spec.RunUsageSummary {
	s := &spec.RunUsageSummary{
		RunID: id, TraceID: o.session, SessionID: new(o.session), Agent: new(spec.Label(source)), TerminalReason: spec.RunCompleted,
	}
	if o.parent != "" {
		s.ParentRunID = new(o.parent)
	}
	return s
}

// draft is a session's run while calls are added to it. A log has no end, so
// the run is sent again, whole, each time it has grown.
type draft struct {
	ledger  *ledger
	summary *spec.RunUsageSummary
	// calls become the summary's in the end. The first of them are its stored ones.
	calls  []*spec.Call
	places map[spec.ID]int // in calls
	tools  []*spec.ToolCall
	// wasStored is false for a run that is new, or that was deleted.
	wasStored, changed bool
	// pruned is true if the store will skip the run, although its session may go on.
	pruned bool
}

func newDraft(l *ledger, summary *spec.RunUsageSummary) *draft {
	d := &draft{ledger: l, summary: summary, places: map[spec.ID]int{}, wasStored: !summary.StartedAt.IsZero()}
	for i := range summary.Calls {
		d.places[summary.Calls[i].AttemptID], d.calls = i, append(d.calls, &summary.Calls[i])
	}
	l.rows += len(summary.Calls)
	return d
}

// cover widens the run to include a span of time.
func (d *draft) cover(from, to time.Time) {
	s := d.summary
	if s.StartedAt.IsZero() || from.Before(s.StartedAt) {
		s.StartedAt, d.changed = from, true
	}
	if to.After(s.FinishedAt) {
		s.FinishedAt, d.changed = to, true
	}
}

// putCall takes a call over. Of two records of one call, it keeps that with more tokens.
func (d *draft) putCall(call *spec.Call) {
	s := d.summary
	place, known := d.places[call.AttemptID]
	if !known {
		d.places[call.AttemptID], d.calls = len(d.calls), append(d.calls, call)
		d.cover(call.StartedAt, call.StartedAt)
		d.ledger.newsOf(s.RunID).calls++
		d.ledger.rows++
		d.changed = true
		return
	}
	if held := d.calls[place]; totalTokens(call) > totalTokens(held) {
		if news := d.ledger.newsOf(s.RunID); place < len(s.Calls) {
			news.updatedCalls++
		}
		call.StartedAt = held.StartedAt
		d.calls[place], d.changed = call, true
	}
}

// putTool adds a tool call. One that was seen before is stored already, unless its run was deleted.
func (d *draft) putTool(tool *spec.ToolCall, seen bool) {
	if !seen || !d.wasStored {
		d.ledger.newsOf(d.summary.RunID).tools++
	} else if !d.ledger.opts.Restore { // which may have brought back only a part so far
		return
	}
	end := tool.StartedAt
	if tool.DurationMS != nil {
		end = end.Add(time.Duration(*tool.DurationMS) * time.Millisecond)
	}
	d.cover(tool.StartedAt, end)
	tool.RunID, tool.TraceID = d.summary.RunID, d.summary.TraceID
	d.tools = append(d.tools, tool)
	d.ledger.rows++
}

func (d *draft) appendEvents(events []event.Event) []event.Event {
	if s := d.summary; d.changed {
		s.DurationMS = s.FinishedAt.Sub(s.StartedAt).Milliseconds()
		s.Calls = make([]spec.Call, len(d.calls))
		for i, call := range d.calls {
			s.Calls[i] = *call
		}
		s.RollUp()
		events = append(events, s)
	}
	for _, tool := range d.tools {
		events = append(events, tool)
	}
	return events
}
