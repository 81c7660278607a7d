package logs

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/runtally/runtally/go/usage/price"
	"github.com/runtally/runtally/go/usage/store"
	"github.com/runtally/runtally/spec"
)

// batchRows is about how many calls and tool calls go into one transaction.
const batchRows = 6000

// ledger gathers what an import finds, and stores it in batches. A file's
// bookmark is committed with its rows, so an interrupted import loses nothing.
type ledger struct {
	db     *store.Store
	source Source
	opts   Options
	result Result

	// prints holds packed fingerprints by name. Each run that was ever imported
	// has an entry, which outlasts the run if that is deleted.
	prints map[string][]byte
	// counted holds the runs that result counts.
	counted map[spec.ID]bool
	writing *write

	// The rest is the batch in the making.
	batch         store.Batch
	rows          int
	drafts        map[spec.ID]*draft
	news          map[spec.ID]*news
	changedPrints map[string]bool
}

// news counts what a batch adds to one run.
type news struct{ calls, updatedCalls, tools int }

func newLedger(db *store.Store, source Source, opts Options) *ledger {
	l := &ledger{db: db, source: source, opts: opts, counted: map[spec.ID]bool{}}
	l.startBatch()
	return l
}

func (l *ledger) startBatch() {
	l.batch, l.rows = store.Batch{}, 0
	l.drafts, l.news, l.changedPrints = map[spec.ID]*draft{}, map[spec.ID]*news{}, map[string]bool{}
}

func (l *ledger) scope(subject string) string { return "import." + string(l.source) + "." + subject }

func (l *ledger) newsOf(run spec.ID) *news {
	if l.news[run] == nil {
		l.news[run] = new(news)
	}
	return l.news[run]
}

func (l *ledger) noteDamage(d Damage) {
	if d.Count > 0 {
		l.result.Broken = append(l.result.Broken, d)
	}
}

// open returns a run to add to: the stored one, or else a new one from its outline.
func (l *ledger) open(ctx context.Context, id spec.ID, outlineOf func(spec.ID) outline) (*draft, error) {
	if d := l.drafts[id]; d != nil {
		return d, nil
	}
	if l.writing != nil && l.writing.drafts[id] != nil {
		if err := l.await(ctx); err != nil {
			return nil, err
		}
	}
	summary, removal := outlineOf(id).summary(id, l.source), store.NotRemoved
	if !l.knows(id) {
		l.addPrints(id)
	} else if stored, err := l.db.UsageSummary(ctx, id); err == nil {
		summary = stored
	} else if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	} else if removal, err = l.db.Removal(ctx, id); err != nil {
		return nil, err
	}
	d := newDraft(l, summary)
	l.drafts[id], d.pruned = d, removal == store.Pruned && !l.opts.Restore
	return d, nil
}

// openPart returns the first of a session's runs that takes new calls: one
// that is neither full nor pruned.
func (l *ledger) openPart(ctx context.Context, id spec.ID, outlineOf func(spec.ID) outline) (*draft, error) {
	for n := 0; ; n++ {
		run, err := l.open(ctx, partOf(id, n), outlineOf)
		if err != nil || !run.pruned && len(run.calls) < maxRunCalls {
			return run, err
		}
	}
}

func (l *ledger) commitIfFull(ctx context.Context) error {
	if l.rows < batchRows {
		return nil
	}
	return l.commit(ctx)
}

// commit starts storing the batch, once the one before it is stored. The next
// is gathered meanwhile, so that SQLite, the slowest step, never waits.
func (l *ledger) commit(ctx context.Context) error {
	for _, id := range slices.Sorted(maps.Keys(l.drafts)) {
		l.batch.Events = l.drafts[id].appendEvents(l.batch.Events)
	}
	for _, name := range slices.Sorted(maps.Keys(l.changedPrints)) {
		l.batch.Marks = append(l.batch.Marks, store.Mark{Scope: l.scope("prints"), Key: name, Value: l.prints[name]})
	}
	if err := l.await(ctx); err != nil || len(l.batch.Events)+len(l.batch.Marks) == 0 {
		return cmp.Or(err, ctx.Err())
	}
	w := &write{drafts: l.drafts, news: l.news}
	batch := l.batch
	w.done.Go(func() {
		w.result, w.err = l.db.Write(ctx, batch, store.Options{Prices: l.opts.Prices, Restore: l.opts.Restore})
	})
	l.writing = w
	l.startBatch()
	return nil
}

// write is a batch on its way into the store.
type write struct {
	drafts map[spec.ID]*draft
	news   map[spec.ID]*news
	done   sync.WaitGroup
	result store.Result
	err    error
}

// await returns once the latest batch is stored and counted.
func (l *ledger) await(ctx context.Context) error {
	w := l.writing
	if l.writing = nil; w == nil {
		return nil
	}
	if w.done.Wait(); w.err != nil {
		return w.err
	}
	return l.count(context.WithoutCancel(ctx), w)
}

// count adds a batch that was written to the result.
func (l *ledger) count(ctx context.Context, w *write) error {
	r, written := &l.result, w.result
	r.Filled, r.FilledFrom = r.Filled+written.Filled, price.Union(r.FilledFrom, written.FilledFrom)
	for id, added := range w.news {
		runs := &r.Runs
		if written.Skipped > 0 {
			removal, err := l.db.Removal(ctx, id)
			if err != nil {
				return err
			}
			if removal != store.NotRemoved {
				runs, added = &r.SkippedRuns, new(news)
			}
		}
		r.Calls, r.UpdatedCalls, r.ToolCalls = r.Calls+added.calls, r.UpdatedCalls+added.updatedCalls, r.ToolCalls+added.tools
		if !l.counted[id] {
			l.counted[id] = true
			*runs++
		}
	}
	return nil
}
