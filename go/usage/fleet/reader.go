package fleet

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/runtally/runtally/go/clickhouse"
	"github.com/runtally/runtally/go/usage/fleet/internal/tables"
	"github.com/runtally/runtally/go/usage/store"
)

// cursor is how far a fleet has acknowledged a store's revisions.
type cursor struct {
	// After is the revision up to which runs have been sent.
	After int64 `json:"after"`
	// Whole is the revision up to which every row has been sent. It trails After
	// midway, since an old row may belong to a run that changed later.
	Whole int64 `json:"whole"`
}

// step is rows to insert, or the end of a batch.
type step struct {
	table *clickhouse.Table
	rows  []byte
	end   *batch
}

// batch is the runs that changed in a range of revisions, read from one snapshot.
type batch struct {
	Sent
	removals   []removal
	straddlers []straddler
	cursor     cursor // after it
	head       int64  // the store's last revision
}

const (
	batchRevisions = 50_000   // so at most this many runs
	insertBytes    = 16 << 20 // held back at most, before an insert
)

// reader turns a store's changes into steps. They are those of
// [store.Store.Changes], but it copies columns as they are stored, which is
// several times faster than building events from them.
type reader struct {
	store  *store.Store
	cursor cursor
	steps  chan step
	days   map[*clickhouse.Table]dayRange // that it read rows of
}

const headQuery = "SELECT revision FROM usage_state"

func headOf(ctx context.Context, s *store.Store) (head int64, err error) {
	err = s.View(ctx, func(conn *sql.Conn) error { return conn.QueryRowContext(ctx, headQuery).Scan(&head) })
	return head, err
}

func (r *reader) read(ctx context.Context) error {
	r.days = map[*clickhouse.Table]dayRange{}
	// It stops at the revision that it first saw, however fast the store grows.
	goal, err := headOf(ctx, r.store)
	for err == nil && r.cursor.After < goal {
		err = r.store.View(ctx, func(conn *sql.Conn) error { return r.readBatch(ctx, conn) })
	}
	return err
}

func (r *reader) readBatch(ctx context.Context, conn *sql.Conn) error {
	b := &batch{cursor: r.cursor}
	if err := conn.QueryRowContext(ctx, headQuery).Scan(&b.head); err != nil {
		return err
	}
	if b.cursor.After = min(r.cursor.After+batchRevisions, b.head); b.cursor.After == b.head {
		b.cursor.Whole = b.head
	}
	bounds := []any{r.cursor.After, b.cursor.After, r.cursor.Whole}
	for _, t := range tables.ClickHouseTables {
		n, err := r.readRows(ctx, conn, t, bounds)
		if err != nil {
			return err
		}
		switch t {
		case runs:
			b.Runs = n
		case calls:
			b.Calls = n
		}
	}
	if err := r.readRemovals(ctx, conn, b, bounds); err != nil {
		return err
	}
	if err := readStraddlers(ctx, conn, b, bounds[:2]); err != nil {
		return err
	}
	r.cursor = b.cursor
	return r.emit(ctx, step{end: b})
}

func (r *reader) emit(ctx context.Context, s step) error {
	select {
	case r.steps <- s:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// The ranks of a row. They decide between hosts that hold the same run; on one
// host, a run's rank never falls.
const (
	rankLive    = 0 // the run has no summary
	rankSummary = 1
	rankEdited  = 2 // it was deleted or lost rows, which no other copy may undo
)

// version orders the copies of a row: by rank, then by the age of the store, so
// that a rebuilt one wins, then by revision. No clock is read, so sending a row
// again gives the same version. It is even; the row itself gets the odd number
// after it, and so outlives a removal at the same revision.
func (r *reader) version(rank, revision int64) uint64 {
	return uint64(rank)<<62 | uint64(r.store.Created().UnixNano()/4+revision)<<1
}

// changedRows selects the rows of t to send. Its parameters are the batch's
// range of revisions, and the cursor's Whole.
func changedRows(t *clickhouse.Table) string {
	alias, join := "t", fmt.Sprintf("CROSS JOIN %s t ON t.run_id = r.run_id AND (t.revision > ?3 OR r.shrunk_revision > ?3)", t.Name)
	if t == runs {
		alias, join = "r", ""
	}
	columns := alias + "." + strings.ReplaceAll(t.ColumnList(), ", ", ", "+alias+".")
	return fmt.Sprintf(`SELECT %s, CASE WHEN r.shrunk_revision > 0 THEN %d WHEN r.summary_revision > 0 THEN %d ELSE %d END, r.revision
		FROM runs r %s WHERE r.revision > ?1 AND r.revision <= ?2 AND ?3 >= 0`, columns, rankEdited, rankSummary, rankLive, join)
}

func (r *reader) readRows(ctx context.Context, conn *sql.Conn, t *clickhouse.Table, bounds []any) (n int64, err error) {
	rows, err := conn.QueryContext(context.WithoutCancel(ctx), changedRows(t), bounds...)
	if err != nil {
		return 0, err
	}
	defer rows.Close()

	var rank, revision int64
	values := make([]any, len(t.Columns))
	var targets []any
	for i := range values {
		targets = append(targets, &values[i])
	}
	targets = append(targets, &rank, &revision)
	timeColumn := slices.IndexFunc(t.Columns, func(c clickhouse.Column) bool { return c.Name == t.Time })

	// An insert may span at most 100 monthly partitions, so each era has its own.
	const daysPerEra = 2048
	eras, held, days := map[int64][]byte{}, 0, r.days[t]
	flush := func() (err error) {
		for _, data := range eras {
			if err == nil {
				err = r.emit(ctx, step{table: t, rows: data})
			}
		}
		clear(eras)
		held, r.days[t] = 0, days
		return err
	}
	for ; rows.Next(); n++ {
		if err := rows.Scan(targets...); err != nil {
			return n, err
		}
		micros, _ := values[timeColumn].(int64)
		day := clickhouse.Day(micros)
		days = days.including(day)
		before := eras[day/daysPerEra]
		if len(before) > insertBytes/16 && len(eras) == 1 { // it is a big one: spare the copying
			before = slices.Grow(before, insertBytes-len(before))
		}
		after, err := t.AppendRow(before, values, r.version(rank, revision)+1)
		eras[day/daysPerEra], held = after, held+len(after)-len(before)
		if err == nil && held >= insertBytes-insertBytes/16 {
			err = flush()
		}
		if err != nil {
			return n, err
		}
	}
	if err := rows.Err(); err != nil {
		return n, err
	}
	return n, flush()
}

// readRemovals finds the runs that were deleted or lost rows. A pruned run is neither.
func (r *reader) readRemovals(ctx context.Context, conn *sql.Conn, b *batch, bounds []any) error {
	rows, err := conn.QueryContext(ctx, `
		SELECT run_id, revision, 1 FROM usage_removed_runs WHERE pruned = 0 AND revision > ?1 AND revision <= ?2
		UNION ALL
		SELECT run_id, revision, 0 FROM runs WHERE revision > ?1 AND revision <= ?2 AND shrunk_revision > ?3`, bounds...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var runID string
		var revision, deleted int64
		if err := rows.Scan(&runID, &revision, &deleted); err != nil {
			return err
		}
		b.removals, b.Deletions = append(b.removals, removal{runID, r.version(rankEdited, revision)}), b.Deletions+deleted
	}
	return rows.Err()
}

func readStraddlers(ctx context.Context, conn *sql.Conn, b *batch, revisions []any) error {
	rows, err := conn.QueryContext(ctx, `SELECT run_id, started_at, latest_at FROM runs
		WHERE revision > ? AND revision <= ? AND (summary_revision = 0 OR started_at / 86400000000 <> latest_at / 86400000000)`, revisions...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var runID string
		var start, end int64
		if err := rows.Scan(&runID, &start, &end); err != nil {
			return err
		}
		b.straddlers = append(b.straddlers, straddler{runID, dayRange{clickhouse.Day(start), clickhouse.Day(end)}})
	}
	return rows.Err()
}
