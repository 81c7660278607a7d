package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/runtally/runtally/go/usage/report"
	"github.com/runtally/runtally/go/usage/store/internal/db"
	"github.com/runtally/runtally/spec"
)

// UsageSummary returns a run's summary. If the run is unknown, or has not sent
// its summary, the error is [ErrNotFound].
func (s *Store) UsageSummary(ctx context.Context, id spec.ID) (*spec.RunUsageSummary, error) {
	return read(ctx, s, func(v *snapshot) (*spec.RunUsageSummary, error) {
		run, err := v.run(id)
		if err != nil {
			return nil, err
		}
		if run.FinishedAt == nil {
			return nil, fmt.Errorf("the summary of run %q: %w", id, ErrNotFound)
		}
		calls, err := v.callsOf(run)
		return run.Summary(calls), err
	})
}

// UsageSummariesFor returns a session's summaries, in the order in which the runs finished.
func (s *Store) UsageSummariesFor(ctx context.Context, session spec.ID) ([]*spec.RunUsageSummary, error) {
	return read(ctx, s, func(v *snapshot) ([]*spec.RunUsageSummary, error) {
		runs, err := v.runsOfSession(session)
		if err != nil {
			return nil, err
		}
		return v.summariesOf(runs)
	})
}

// UsageSummaries returns the summaries of those runs that have one, in the order of ids.
func (s *Store) UsageSummaries(ctx context.Context, ids []spec.ID) ([]*spec.RunUsageSummary, error) {
	return read(ctx, s, func(v *snapshot) ([]*spec.RunUsageSummary, error) {
		stored, _, err := v.lookUp(ids)
		if err != nil {
			return nil, err
		}
		runs := make([]*spec.StoredRun, 0, len(stored))
		for _, id := range ids {
			if run := stored[id]; run != nil {
				runs = append(runs, run)
				delete(stored, id)
			}
		}
		return v.summariesOf(runs)
	})
}

func (v *snapshot) summariesOf(runs []*spec.StoredRun) ([]*spec.RunUsageSummary, error) {
	summaries := make([]*spec.RunUsageSummary, 0, len(runs))
	err := v.eachWhole(runs, func(rows Rows) error {
		if summary := rows.Summary(); summary != nil {
			summaries = append(summaries, summary)
		}
		return nil
	})
	return summaries, err
}

// Run is all that is known of one run. Its lists are in order of time.
type Run struct {
	Row report.RunRow
	// Summary is nil for a run that is still going, or that died.
	Summary *spec.RunUsageSummary
	// Calls includes those that came live and that no summary lists.
	Calls     []spec.Call
	Tools     []*spec.ToolCall
	Retries   []*spec.ModelRetry
	Subagents []report.RunRow
}

// Run returns a run in detail, or [ErrNotFound].
func (s *Store) Run(ctx context.Context, id spec.ID) (*Run, error) {
	return read(ctx, s, func(v *snapshot) (*Run, error) {
		run, err := v.run(id)
		if err != nil {
			return nil, err
		}
		rows, err := v.wholes(run)
		if err != nil {
			return nil, err
		}
		subagents, err := v.subagentsOf(id)
		return rows[0].detail(subagents), err
	})
}

// detail arranges the rows, and the runs that they started, for showing.
func (r *Rows) detail(subagents []*spec.StoredRun) *Run {
	run := &Run{
		Row:       report.RunRowOf(r.Run),
		Summary:   r.Summary(),
		Calls:     mapped(r.Calls, func(c *spec.StoredCall) spec.Call { return c.Call }),
		Tools:     mapped(r.Tools, func(t *spec.StoredToolCall) *spec.ToolCall { return &t.ToolCall }),
		Retries:   mapped(r.Retries, func(r *spec.StoredRetry) *spec.ModelRetry { return &r.ModelRetry }),
		Subagents: mapped(subagents, report.RunRowOf),
	}
	slices.SortStableFunc(run.Calls, func(a, b spec.Call) int { return a.StartedAt.Compare(b.StartedAt) })
	slices.SortStableFunc(run.Tools, func(a, b *spec.ToolCall) int { return a.StartedAt.Compare(b.StartedAt) })
	slices.SortStableFunc(run.Retries, func(a, b *spec.ModelRetry) int { return a.OccurredAt.Compare(b.OccurredAt) })
	return run
}

// Order is the order of a list of runs.
type Order int

const (
	// Newest lists by finish time or, for a run without one, by its latest event.
	Newest Order = iota
	// Dearest lists by the known cost of a run's own calls.
	Dearest
)

// compare is the order of the queries NewestRuns and DearestRuns.
func (o Order) compare(a, b *spec.StoredRun) int {
	first := b.LatestAt.Compare(a.LatestAt)
	if o == Dearest {
		first = cmp.Compare(orLeast(b.Tally.NanoUSD), orLeast(a.Tally.NanoUSD))
	}
	return cmp.Or(first, b.StartedAt.Compare(a.StartedAt), cmp.Compare(b.RunID, a.RunID))
}

// RunQuery selects runs. Its zero value selects all, the newest first.
type RunQuery struct {
	// Session, if set, selects that session's runs.
	Session spec.ID
	// Window selects by start. An end that is zero is open.
	Window report.Window
	Order  Order
	// Limit, if above zero, is the most runs to select.
	Limit int
	// Nest lists each selected run within its whole family, parents before
	// their subagents, so there may be more rows than Limit.
	Nest bool
}

// Runs lists runs, also those without a summary.
func (s *Store) Runs(ctx context.Context, query RunQuery) ([]report.RunRow, error) {
	return read(ctx, s, func(v *snapshot) ([]report.RunRow, error) {
		runs, err := v.selectRuns(&query)
		if err != nil || !query.Nest {
			return mapped(runs, report.RunRowOf), err
		}
		list := nestedList{snapshot: v, rows: []report.RunRow{}, listed: map[spec.ID]bool{}}
		for _, run := range runs {
			if err := list.addFamily(run); err != nil {
				return nil, err
			}
		}
		return list.rows, nil
	})
}

func (v *snapshot) selectRuns(query *RunQuery) ([]*spec.StoredRun, error) {
	params := db.NewestRunsParams{Since: beginningOfTime, Until: endOfTime, Limit: -1}
	if !query.Window.Since.IsZero() {
		params.Since = microseconds(query.Window.Since)
	}
	if !query.Window.Until.IsZero() {
		params.Until = microseconds(query.Window.Until)
	}
	if query.Limit > 0 {
		params.Limit = int64(query.Limit)
	}
	switch {
	case query.Session != "":
		runs, err := v.runsOfSession(query.Session)
		runs = slices.DeleteFunc(runs, func(run *spec.StoredRun) bool {
			return run.StartedAt.UnixMicro() < params.Since || run.StartedAt.UnixMicro() >= params.Until
		})
		slices.SortFunc(runs, query.Order.compare)
		if query.Limit > 0 {
			runs = runs[:min(len(runs), query.Limit)]
		}
		return runs, err
	case query.Order == Dearest:
		return storedRuns(v.q.DearestRuns(v.ctx, db.DearestRunsParams(params)))
	}
	return storedRuns(v.q.NewestRuns(v.ctx, params))
}

// nestedList lists families of runs. Parents come from events, so they may be
// missing or form a circle.
type nestedList struct {
	*snapshot
	rows   []report.RunRow
	listed map[spec.ID]bool
}

func (l *nestedList) addFamily(run *spec.StoredRun) error {
	climbed := map[spec.ID]bool{}
	for run.ParentRunID != nil && !l.listed[run.RunID] && !climbed[run.RunID] {
		climbed[run.RunID] = true
		parent, err := orNil(l.q.LoadRun(l.ctx, string(*run.ParentRunID)))
		if err != nil {
			return err
		}
		if parent == nil {
			break
		}
		run = parent
	}
	return l.add(run, 0)
}

func (l *nestedList) add(run *spec.StoredRun, depth int) error {
	if l.listed[run.RunID] {
		return nil
	}
	row := report.RunRowOf(run)
	row.Depth = depth
	l.rows, l.listed[run.RunID] = append(l.rows, row), true
	subagents, err := l.subagentsOf(run.RunID)
	for i := 0; i < len(subagents) && err == nil; i++ {
		err = l.add(subagents[i], depth+1)
	}
	return err
}

func (v *snapshot) run(id spec.ID) (*spec.StoredRun, error) {
	run, err := orNil(v.q.LoadRun(v.ctx, string(id)))
	if run == nil && err == nil {
		return nil, fmt.Errorf("run %q: %w", id, ErrNotFound)
	}
	return run, err
}

func (v *snapshot) runsOfSession(session spec.ID) ([]*spec.StoredRun, error) {
	return storedRuns(v.q.ListRunsBySessionID(v.ctx, text(session)))
}

func (v *snapshot) subagentsOf(id spec.ID) ([]*spec.StoredRun, error) {
	return storedRuns(v.q.SubagentsOfRun(v.ctx, text(id)))
}

func text(id spec.ID) sql.NullString { return sql.NullString{String: string(id), Valid: true} }

// mapped never returns nil, so that an empty list is [] in JSON.
func mapped[A, B any](values []A, convert func(A) B) []B {
	converted := make([]B, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}
