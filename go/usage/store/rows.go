package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/runtally/runtally/go/usage/store/internal/db"
	"github.com/runtally/runtally/spec"
)

// These are outside the years that an event can name, in Unix microseconds.
const (
	beginningOfTime = -1 << 62
	endOfTime       = 1 << 62
)

// orNil turns a missing row into nil.
func orNil[T any](row *T, err error) (*T, error) {
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return row, err
}

// fromRows maps the rows of a query to their types in the spec.
func fromRows[R, T any](fromRow func(*R) (*T, error), rows []R) ([]*T, error) {
	values := make([]*T, len(rows))
	for i := range rows {
		var err error
		if values[i], err = fromRow(&rows[i]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func storedRuns(rows []db.Run, err error) ([]*spec.StoredRun, error) {
	if err != nil {
		return nil, err
	}
	return fromRows(db.RunFromRow, rows)
}

func (v *snapshot) callsOf(run *spec.StoredRun) ([]*spec.StoredCall, error) {
	return rowsOf(v, run, run.Tally.Calls, v.q.ListLLMCallsByRunID, db.LLMCallFromRow)
}

func (v *snapshot) toolsOf(run *spec.StoredRun) ([]*spec.StoredToolCall, error) {
	return rowsOf(v, run, run.Tally.ToolCalls, v.q.ListToolInvocationsByRunID, db.ToolInvocationFromRow)
}

func (v *snapshot) retriesOf(run *spec.StoredRun) ([]*spec.StoredRetry, error) {
	return rowsOf(v, run, run.Tally.Retries, v.q.ListModelRetriesByRunID, db.ModelRetryFromRow)
}

// rowsOf lists a run's rows in one table, unless its tally says that there are none.
func rowsOf[R, T any](
	v *snapshot, run *spec.StoredRun, count int64,
	list func(context.Context, string) ([]R, error), fromRow func(*R) (*T, error),
) ([]*T, error) {
	if count == 0 {
		return nil, nil
	}
	rows, err := list(v.ctx, string(run.RunID))
	if err != nil {
		return nil, err
	}
	return fromRows(fromRow, rows)
}

// Rows is a whole run as it is stored.
type Rows struct {
	Run     *spec.StoredRun
	Calls   []*spec.StoredCall
	Tools   []*spec.StoredToolCall
	Retries []*spec.StoredRetry
}

// Summary returns the run's summary, or nil if it has none.
func (r *Rows) Summary() *spec.RunUsageSummary {
	if r.Run == nil {
		return nil
	}
	return r.Run.Summary(r.Calls)
}

func (v *snapshot) wholeRun(run *spec.StoredRun) (rows Rows, err error) {
	rows.Run = run
	if rows.Calls, err = v.callsOf(run); err != nil {
		return rows, err
	}
	if rows.Tools, err = v.toolsOf(run); err != nil {
		return rows, err
	}
	rows.Retries, err = v.retriesOf(run)
	return rows, err
}

// pageSize is how many runs are listed at a time.
const pageSize = 256

// firstPage starts a walk over all runs, by start and then by id.
func firstPage() db.RunsStartedAfterParams {
	return db.RunsStartedAfterParams{StartedAt: beginningOfTime, Limit: pageSize}
}

// nextPage returns the runs of page, and moves it past them.
func (v *snapshot) nextPage(page *db.RunsStartedAfterParams) ([]*spec.StoredRun, error) {
	rows, err := v.q.RunsStartedAfter(v.ctx, *page)
	if len(rows) > 0 {
		last := &rows[len(rows)-1]
		page.StartedAt, page.RunID = last.StartedAt, last.RunID
	}
	return storedRuns(rows, err)
}
