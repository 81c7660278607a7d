package store

import (
	"bufio"
	"context"
	"io"
	"iter"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/go/usage/store/internal/db"
	"github.com/runtally/runtally/spec"
)

// maxPageRows ends a page of changes early, so that long runs do not fill memory.
const maxPageRows = 4096

// Change is a run as it stands after its latest change.
type Change struct {
	// Cursor resumes after this change.
	Cursor Cursor
	RunID  spec.ID
	// Revision grows with every change to the store.
	Revision int64
	// Deleted is true if the run was deleted, and then there are no rows. A
	// pruned run is simply no longer listed.
	Deleted bool
	// Shrunk is true if the run may have lost rows since the cursor: a later
	// summary left a call out, a row moved to another day of UTC, or the run
	// was deleted and restored.
	Shrunk bool
	// Rows holds the whole run, and not only what is fresh.
	Rows

	since int64
}

// Fresh reports whether a row of this revision may be new to the reader.
func (c *Change) Fresh(revision int64) bool { return revision > c.since }

// Events returns the run's fresh events, with its summary last.
func (c *Change) Events() ([]event.Event, error) {
	var events []event.Event
	for _, retry := range c.Retries {
		if c.Fresh(retry.Revision) {
			events = append(events, &retry.ModelRetry)
		}
	}
	for _, call := range c.Calls {
		if call.SeenLive && c.Fresh(call.Revision) {
			live, err := liveEvent(call)
			if err != nil {
				return nil, err
			}
			events = append(events, live)
		}
	}
	for _, tool := range c.Tools {
		if c.Fresh(tool.Revision) {
			events = append(events, &tool.ToolCall)
		}
	}
	if c.Run != nil && c.Fresh(c.Run.SummaryRevision) {
		events = append(events, c.Summary())
	}
	return events, nil
}

// Changes lists the runs that were added, changed, repriced or deleted after a
// cursor, in the order of their latest changes. It ends once it has caught up,
// or after an error. No transaction is open while the caller has a change.
func (s *Store) Changes(ctx context.Context, after Cursor) iter.Seq2[*Change, error] {
	return func(yield func(*Change, error) bool) {
		for cursor := after; ; {
			page, err := read(ctx, s, func(v *snapshot) ([]*Change, error) { return s.changesAfter(v, cursor) })
			if err != nil {
				yield(nil, err)
				return
			}
			for _, change := range page {
				if cursor = change.Cursor; !yield(change, nil) {
					return
				}
			}
			if len(page) == 0 || cursor.since == cursor.at {
				return
			}
		}
	}
}

// changesAfter reads one page of changes.
func (s *Store) changesAfter(v *snapshot, after Cursor) ([]*Change, error) {
	if err := s.checkCursor(after, v); err != nil {
		return nil, err
	}
	// One more than a page of each, so that whatever is left over shows.
	runs, err := v.q.RunsChangedAfter(v.ctx, db.RunsChangedAfterParams{Revision: after.at, Limit: pageSize + 1})
	if err != nil {
		return nil, err
	}
	deleted, err := v.q.DeletedRunsAfter(v.ctx, db.DeletedRunsAfterParams{Revision: after.at, Limit: pageSize + 1})
	if err != nil {
		return nil, err
	}
	var page []*Change
	for rows := 0; len(runs)+len(deleted) > 0 && len(page) < pageSize && rows < maxPageRows; {
		change := &Change{since: after.since}
		if len(runs) == 0 || len(deleted) > 0 && deleted[0].Revision < runs[0].Revision {
			change.RunID, change.Revision, change.Deleted = spec.ID(deleted[0].RunID), deleted[0].Revision, true
			deleted = deleted[1:]
		} else {
			if err := change.load(v, &runs[0]); err != nil {
				return nil, err
			}
			runs = runs[1:]
		}
		change.Cursor = Cursor{store: s.id, since: after.since, at: change.Revision}
		if len(runs)+len(deleted) == 0 {
			change.Cursor.since = change.Revision
		}
		page = append(page, change)
		rows += len(change.Calls) + len(change.Tools) + len(change.Retries)
	}
	return page, nil
}

func (c *Change) load(v *snapshot, row *db.Run) error {
	run, err := db.RunFromRow(row)
	if err != nil {
		return err
	}
	c.RunID, c.Revision, c.Shrunk = run.RunID, run.Revision, c.Fresh(run.ShrunkRevision)
	c.Rows, err = v.wholeRun(run)
	return err
}

// Export writes the events that are fresh after a cursor as JSON Lines, and
// returns the cursor to go on from, or after itself if there was an error.
//
// From the zero cursor it writes the store as it stood at one instant, by the
// runs' starts, so equal stores give equal bytes; [Store.Ingest] makes an equal
// store of them. No event stands for a deletion.
func (s *Store) Export(ctx context.Context, w io.Writer, after Cursor) (next Cursor, events int, err error) {
	out := exporter{w: bufio.NewWriterSize(w, 64<<10)}
	if after == (Cursor{}) {
		next, err = read(ctx, s, func(v *snapshot) (Cursor, error) {
			return Cursor{store: s.id, since: v.revision, at: v.revision}, out.writeAll(ctx, v)
		})
	} else {
		next, err = out.writeChanges(s.Changes(ctx, after), after)
	}
	if err == nil {
		err = out.w.Flush()
	}
	if err != nil {
		return after, out.events, err
	}
	return next, out.events, nil
}

type exporter struct {
	w      *bufio.Writer
	line   []byte
	events int
}

func (e *exporter) writeAll(ctx context.Context, v *snapshot) error {
	for page := firstPage(); ctx.Err() == nil; {
		runs, err := v.nextPage(&page)
		if err != nil || len(runs) == 0 {
			return err
		}
		for _, run := range runs {
			rows, err := v.wholeRun(run)
			if err != nil {
				return err
			}
			if err := e.write(&Change{Rows: rows}); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (e *exporter) writeChanges(changes iter.Seq2[*Change, error], cursor Cursor) (Cursor, error) {
	for change, err := range changes {
		if err == nil {
			err = e.write(change)
		}
		if err != nil {
			return cursor, err
		}
		cursor = change.Cursor
	}
	return cursor, nil
}

func (e *exporter) write(change *Change) error {
	events, err := change.Events()
	for _, ev := range events {
		if e.line, err = event.Append(e.line[:0], ev); err != nil {
			return err
		}
		e.line = append(e.line, '\n')
		if _, err := e.w.Write(e.line); err != nil {
			return err
		}
		e.events++
	}
	return err
}
