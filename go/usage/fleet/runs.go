package fleet

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runtally/runtally/go/clickhouse"
	"github.com/runtally/runtally/go/usage/fleet/internal/tables"
	"github.com/runtally/runtally/go/usage/report"
	"github.com/runtally/runtally/go/usage/store"
	"github.com/runtally/runtally/spec"
)

// recorded returns an id as the recorder wrote it, since a host may ask by its own name for a run or chat.
func recorded(id spec.ID) string { return string(spec.CleanID(string(id))) }

// Run is [store.Store.Run] for the whole fleet.
func (f *Fleet) Run(ctx context.Context, id spec.ID) (*store.Run, error) {
	return fromExcerpt(ctx, f, func(e *excerpt) (*store.Run, error) {
		subagents, err := e.selectIDs(ctx, "WHERE "+is("parent_run_id", recorded(id)))
		if err == nil {
			err = e.fetch(ctx, subagents, runs)
		}
		if err == nil {
			err = e.fetch(ctx, []string{recorded(id)}, tables.ClickHouseTables...)
		}
		if err != nil {
			return nil, err
		}
		return e.store.Run(ctx, id)
	})
}

// UsageSummary is [store.Store.UsageSummary] for the whole fleet.
func (f *Fleet) UsageSummary(ctx context.Context, id spec.ID) (*spec.RunUsageSummary, error) {
	return fromExcerpt(ctx, f, func(e *excerpt) (*spec.RunUsageSummary, error) {
		if err := e.fetch(ctx, []string{recorded(id)}, runs, calls); err != nil {
			return nil, err
		}
		return e.store.UsageSummary(ctx, id)
	})
}

// UsageSummariesFor is [store.Store.UsageSummariesFor] for the whole fleet.
func (f *Fleet) UsageSummariesFor(ctx context.Context, session spec.ID) ([]*spec.RunUsageSummary, error) {
	return fromExcerpt(ctx, f, func(e *excerpt) ([]*spec.RunUsageSummary, error) {
		ids, err := e.selectIDs(ctx, "WHERE "+is("session_id", recorded(session)))
		if err == nil {
			err = e.fetch(ctx, ids, runs, calls)
		}
		if err != nil {
			return nil, err
		}
		return e.store.UsageSummariesFor(ctx, session)
	})
}

// Runs is [store.Store.Runs] for the whole fleet.
func (f *Fleet) Runs(ctx context.Context, query store.RunQuery) ([]report.RunRow, error) {
	return fromExcerpt(ctx, f, func(e *excerpt) ([]report.RunRow, error) {
		ids, err := e.selectIDs(ctx, selection(query))
		seen := map[string]bool{}
		for err == nil && len(ids) > 0 {
			for _, id := range ids {
				seen[id] = true
			}
			if err = e.fetch(ctx, ids, runs); err != nil || !query.Nest {
				break
			}
			ids, err = e.relatives(ctx, ids)
			ids = slices.DeleteFunc(ids, func(id string) bool { return seen[id] })
		}
		if err != nil {
			return nil, err
		}
		return e.store.Runs(ctx, query)
	})
}

// An open end of a window lies beyond the years that an event can have.
var beginningOfTime, endOfTime = time.Time{}.AddDate(-2, 0, 0), time.Time{}.AddDate(10001, 0, 0)

// selection picks the runs that the store would.
func selection(query store.RunQuery) string {
	w := query.Window
	if w.Since.IsZero() {
		w.Since = beginningOfTime
	}
	if w.Until.IsZero() {
		w.Until = endOfTime
	}
	days, condition := within(w)
	clauses := "FINAL WHERE " + days.condition() + " AND " + condition
	if query.Session != "" {
		clauses += " AND " + is("session_id", recorded(query.Session))
	}
	order := "latest_at"
	if query.Order == store.Dearest {
		order = "ifNull(tally_nano_usd, -1)"
	}
	clauses += " ORDER BY " + order + " DESC, started_at DESC, run_id DESC"
	if query.Limit > 0 {
		clauses += fmt.Sprint(" LIMIT ", query.Limit)
	}
	return clauses
}

// excerpt is a few of the fleet's rows, copied into a store in memory so that
// the store's own code puts runs together and orders them.
type excerpt struct {
	*Fleet
	store *store.Store
}

func fromExcerpt[T any](ctx context.Context, f *Fleet, work func(*excerpt) (T, error)) (result T, err error) {
	memory, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return result, err
	}
	defer memory.Close()
	memory.SetMaxOpenConns(1) // each connection would have its own database
	s, err := store.Attach(ctx, memory)
	if err != nil {
		return result, err
	}
	result, err = work(&excerpt{f, s})
	return result, explained(err)
}

// idsPerQuery keeps a query within the server's default limit on its length.
const idsPerQuery = 500

func list(ids []string) string {
	quoted := make([]string, len(ids))
	for i, id := range ids {
		quoted[i] = clickhouse.Quote(id)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

func (e *excerpt) selectIDs(ctx context.Context, clauses string) (ids []string, err error) {
	err = e.db.Query(ctx, "SELECT run_id FROM "+e.db.Name(runs.Name)+" "+clauses, func(row *clickhouse.Row) error {
		ids = append(ids, row.Text())
		return nil
	})
	return ids, err
}

// relatives returns the parents and subagents of some runs, and perhaps a few that were so once.
func (e *excerpt) relatives(ctx context.Context, ids []string) (found []string, err error) {
	for chunk := range slices.Chunk(ids, idsPerQuery) {
		if err := e.db.Query(ctx, fmt.Sprintf("SELECT run_id, parent_run_id FROM %s WHERE isNotNull(parent_run_id) AND (run_id IN %s OR parent_run_id IN %[2]s)",
			e.db.Name(runs.Name), list(chunk)), func(row *clickhouse.Row) error {
			found = append(found, row.Text(), row.Text())
			return nil
		}); err != nil {
			return nil, err
		}
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

// fetch copies the rows of some runs.
func (e *excerpt) fetch(ctx context.Context, ids []string, from ...*clickhouse.Table) error {
	for _, t := range from {
		if err := e.fetchTable(ctx, t, ids); err != nil {
			return err
		}
	}
	return nil
}

// fetchTable picks the newest versions itself, since FINAL would read every column of much else.
func (e *excerpt) fetchTable(ctx context.Context, t *clickhouse.Table, ids []string) (err error) {
	insert, err := e.store.DB().PrepareContext(ctx, fmt.Sprintf("INSERT OR IGNORE INTO %s (%s) VALUES (?%s)",
		t.Name, t.ColumnList(), strings.Repeat(", ?", len(t.Columns)-1)))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, insert.Close()) }()
	for chunk := range slices.Chunk(ids, idsPerQuery) {
		if err := e.db.Query(ctx, fmt.Sprintf("SELECT _deleted, %s FROM %s WHERE run_id IN %s ORDER BY _version DESC LIMIT 1 BY %s",
			t.ColumnList(), e.db.Name(t.Name), list(chunk), strings.Join(t.Key, ", ")), func(row *clickhouse.Row) (err error) {
			if deleted := row.Int() != 0; !deleted {
				_, err = insert.ExecContext(ctx, row.Values(t)...)
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}
