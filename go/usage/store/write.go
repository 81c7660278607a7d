package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/go/usage/price"
	"github.com/runtally/runtally/spec"
)

// Options say how events are stored.
type Options struct {
	// Prices fill the costs that are null. Without them, those stay null.
	Prices *price.Table
	// Restore lets events bring a deleted or pruned run back.
	Restore bool
}

// Result counts what became of events.
type Result struct {
	// Stored events changed the store. Unchanged ones were known, or outdated.
	Stored, Unchanged int
	// Skipped events belong to a run that was deleted or pruned.
	Skipped int
	// Refused events were not valid, and Migrated ones came at an older version.
	Refused, Migrated int
	// Filled counts the calls that were given a cost, from the lists in FilledFrom.
	Filled     int
	FilledFrom []spec.PriceSnapshot
}

// Add adds other's counts to r.
func (r *Result) Add(other Result) {
	r.Stored += other.Stored
	r.Unchanged += other.Unchanged
	r.Skipped += other.Skipped
	r.Refused += other.Refused
	r.Migrated += other.Migrated
	r.Filled += other.Filled
	r.FilledFrom = union(r.FilledFrom, other.FilledFrom)
}

func union(lists, more []spec.PriceSnapshot) []spec.PriceSnapshot {
	for _, list := range more {
		if !slices.ContainsFunc(lists, list.Equal) {
			lists = append(lists, list)
		}
	}
	return lists
}

// Batch is what one transaction stores.
type Batch struct {
	// Events are only read, so they may be shared.
	Events []event.Event
	// Marks are set even if every event is skipped.
	Marks []Mark
}

// Write stores all of the batch or, if an event is not valid, none of it.
func (s *Store) Write(ctx context.Context, batch Batch, opts Options) (Result, error) {
	for i, ev := range batch.Events {
		if err := check(ev); err != nil {
			return Result{}, fmt.Errorf("event %d of the batch: %w", i+1, err)
		}
	}
	return s.writeChecked(ctx, batch, opts)
}

func (s *Store) writeChecked(ctx context.Context, batch Batch, opts Options) (Result, error) {
	var result Result
	err := s.write(ctx, func(w *writer) error {
		if err := w.merge(batch.Events, opts, &result); err != nil {
			return err
		}
		return w.setMarks(batch.Marks)
	})
	if err != nil {
		return Result{}, err
	}
	return result, nil
}

func check(ev event.Event) error {
	if runOf(ev) == "" {
		return &event.Error{Code: event.UnknownType, Path: "/type", Message: "expected a usage event at its current version, with a run_id"}
	}
	if err := event.Validate(ev); err != nil {
		return err
	}
	if err := checkTimes(ev); err != nil {
		return err
	}
	return nil
}

// checkTimes refuses a time that is valid in its own zone, but that RFC 3339
// could not write once it is stored in UTC.
func checkTimes(ev event.Event) (refusal *event.Error) {
	within := func(path string, t time.Time) {
		if year := t.UTC().Year(); year < 0 || year > 9999 {
			refusal = &event.Error{Code: event.OutOfRange, Path: path, Message: "expected a time within the years 0 to 9999 in UTC"}
		}
	}
	switch ev := ev.(type) {
	case *spec.RunUsageSummary:
		within("/started_at", ev.StartedAt)
		within("/finished_at", ev.FinishedAt)
		for i := range ev.Calls {
			within("/calls", ev.Calls[i].StartedAt)
		}
	case *spec.LLMCall:
		within("/started_at", ev.StartedAt)
	case *spec.ToolCall:
		within("/started_at", ev.StartedAt)
	case *spec.ModelRetry:
		within("/occurred_at", ev.OccurredAt)
	}
	return refusal
}

// runOf returns the run that ev belongs to, or "" if ev is not a usage event.
func runOf(ev event.Event) spec.ID {
	switch ev := ev.(type) {
	case *spec.RunUsageSummary:
		return ev.RunID
	case *spec.LLMCall:
		return ev.RunID
	case *spec.ToolCall:
		return ev.RunID
	case *spec.ModelRetry:
		return ev.RunID
	}
	return ""
}

// merge brings valid events into their runs, and writes each run once.
func (w *writer) merge(events []event.Event, opts Options, result *Result) error {
	anyRemoved, err := w.q.AnyRemovedRun(w.ctx)
	if err != nil {
		return err
	}
	for _, events := range groupByRun(events) {
		r, err := w.draftFor(runOf(events[0]), anyRemoved, opts)
		if err != nil {
			return err
		}
		if r == nil {
			result.Skipped += len(events)
			continue
		}
		for _, ev := range events {
			changed, err := r.merge(ev)
			if err != nil {
				return err
			}
			if changed {
				result.Stored++
			} else {
				result.Unchanged++
			}
		}
		if err := r.save(); err != nil {
			return err
		}
		for _, c := range r.calls {
			if rec := c.counted(); rec != nil && rec.filled {
				result.Filled++
				result.FilledFrom = union(result.FilledFrom, rec.Cost.Pricing)
			}
		}
	}
	return nil
}

// groupByRun keeps the order of each run's events, and of the runs' first events.
func groupByRun(events []event.Event) [][]event.Event {
	groups := make([][]event.Event, 0, len(events))
	places := make(map[spec.ID]int, len(events))
	for i, ev := range events {
		if place, seen := places[runOf(ev)]; seen {
			groups[place] = append(groups[place], ev)
		} else {
			places[runOf(ev)] = len(groups)
			groups = append(groups, events[i:i+1:i+1])
		}
	}
	return groups
}

// draftFor starts a change to a run. It returns nil for one that must stay removed.
func (w *writer) draftFor(id spec.ID, anyRemoved bool, opts Options) (*draft, error) {
	stored, err := orNil(w.q.LoadRun(w.ctx, string(id)))
	if err != nil {
		return nil, err
	}
	r := w.newDraft(id, stored, opts.Prices)
	if stored != nil || !anyRemoved {
		return r, nil
	}
	removed, err := w.q.IsRunRemoved(w.ctx, string(id))
	switch {
	case err != nil || !removed:
		return r, err
	case !opts.Restore:
		return nil, nil
	}
	r.shrunk = true // what comes back may be less than what was there
	return r, w.q.RestoreRun(w.ctx, string(id))
}
