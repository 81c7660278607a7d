package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	mathrand "math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/runtally/runtally/go/clickhouse"
	"github.com/runtally/runtally/go/usage/fleet/internal/tables"
	"github.com/runtally/runtally/go/usage/store"
)

// SyncOptions adjusts [Fleet.Sync].
type SyncOptions struct {
	// Cluster shards the tables by run.
	Cluster clickhouse.Cluster
	// Resend sends the whole store, not only what changed.
	Resend bool
	// Progress, if set, is called after each batch with the share of the work that is done.
	Progress func(done, total int64)
}

// Sent counts what a fleet has acknowledged.
type Sent struct {
	Runs, Calls, Deletions int64
}

// markScope is where a store keeps its cursor for each fleet.
const markScope = "fleet"

// Sync creates or extends the fleet's tables, and sends what has changed in s
// since the last acknowledged batch. It may be stopped at any moment, and run
// several times at once: a row that is sent twice counts once.
func (f *Fleet) Sync(ctx context.Context, s *store.Store, options SyncOptions) (Sent, error) {
	if err := f.db.Ensure(ctx, append(slices.Clip(tables.ClickHouseTables), identity, settledDays), options.Cluster); err != nil {
		return Sent{}, err
	}
	id, err := f.id(ctx)
	if err != nil {
		return Sent{}, err
	}
	r := &reader{store: s, steps: make(chan step, 1)}
	w := &sender{Fleet: f, store: s, id: id, progress: options.Progress}
	switch mark, markErr := s.Mark(ctx, markScope, id); {
	case markErr != nil:
		err = markErr
	case mark == nil: // from now on, Unsent knows that the store has a fleet
		err = w.save(ctx, cursor{})
	case !options.Resend:
		err = json.Unmarshal(mark, &r.cursor)
	}
	if err != nil {
		return Sent{}, err
	}
	w.start = r.cursor.After

	// SQLite is read while ClickHouse takes in the rows before.
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(r.steps)
		return r.read(groupCtx)
	})
	group.Go(func() error { return w.send(groupCtx, r.steps) })
	if err := group.Wait(); err != nil {
		return w.sent, err
	}
	if w.sent.Calls >= backfill {
		for t, days := range r.days {
			_, _ = f.survey(ctx, t, days, notDeleted) // it only spares the next report the work
		}
	}
	return w.sent, nil
}

// backfill is the number of calls after which Sync settles the days that it wrote to.
const backfill = 100_000

// id returns the fleet's id, which the first host chooses. Should two at once
// choose different ones, one of them merely sends its rows again.
func (f *Fleet) id(ctx context.Context) (id string, err error) {
	err = f.db.Query(ctx, "SELECT id FROM "+f.db.Name(identity.Name)+" ORDER BY _version, id LIMIT 1", func(row *clickhouse.Row) error {
		id = row.Text()
		return nil
	})
	if err != nil || id != "" {
		return id, err
	}
	id = rand.Text()
	row, err := identity.AppendRow(nil, []any{id}, uint64(time.Now().UnixNano()))
	if err != nil {
		return "", err
	}
	return id, f.db.Insert(ctx, identity, row)
}

// sender carries out the reader's steps in order.
type sender struct {
	*Fleet
	store    *store.Store
	id       string
	start    int64
	sent     Sent
	progress func(done, total int64)
}

func (w *sender) send(ctx context.Context, steps <-chan step) error {
	for s := range steps {
		var err error
		if s.end == nil {
			err = w.db.Insert(ctx, s.table, s.rows)
		} else {
			err = w.finish(ctx, s.end)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *sender) finish(ctx context.Context, b *batch) error {
	for removals := range slices.Chunk(b.removals, idsPerQuery) {
		if err := w.remove(ctx, removals); err != nil {
			return err
		}
	}
	if err := w.unite(ctx, b.straddlers); err != nil {
		return err
	}
	if err := w.save(ctx, b.cursor); err != nil {
		return err
	}
	w.sent = Sent{w.sent.Runs + b.Runs, w.sent.Calls + b.Calls, w.sent.Deletions + b.Deletions}
	if w.progress != nil {
		w.progress(b.cursor.After-w.start, b.head-w.start)
	}
	return nil
}

func (w *sender) save(ctx context.Context, c cursor) error {
	mark, err := json.Marshal(c)
	if err == nil {
		_, err = w.store.Write(ctx, store.Batch{Marks: []store.Mark{{Scope: markScope, Key: w.id, Value: mark}}}, store.Options{})
	}
	return err
}

// maxPause is the longest that Follow waits between tries.
const maxPause = time.Minute

// Follow syncs, and then looks for changes every interval until ctx ends. It
// passes the outcome of each try to report. After a failure it backs off and
// tries again, unless its very first contact shows wrong credentials or tables.
func (f *Fleet) Follow(ctx context.Context, s *store.Store, options SyncOptions, interval time.Duration, report func(Sent, error)) error {
	synced := int64(-1) // the revision that the fleet has
	for pause := interval; ; {
		head, err := headOf(ctx, s)
		if err != nil || head != synced {
			var sent Sent
			if err == nil {
				sent, err = f.Sync(ctx, s, options)
			}
			switch {
			case ctx.Err() != nil:
				return nil
			case err == nil:
				synced, pause, options.Resend = head, interval, false
			case synced < 0 && (errors.Is(err, clickhouse.ErrDenied) || errors.Is(err, clickhouse.ErrLayout)):
				return err
			default:
				pause = max(min(2*pause, maxPause), interval)
			}
			report(sent, err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause/2 + mathrand.N(pause/2+1)): // hosts must not all come back at once
		}
	}
}
