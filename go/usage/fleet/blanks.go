package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/runtally/runtally/go/clickhouse"
	"github.com/runtally/runtally/go/usage/fleet/internal/tables"
)

// A row is taken out by a blank one with its key, a higher version and
// _deleted = 1. The server makes these, since only it knows the keys.

// removal says that the rows of a run below a version are gone.
type removal struct {
	runID   string
	version uint64
}

// remove blanks the older rows of some runs.
func (f *Fleet) remove(ctx context.Context, removals []removal) error {
	var ids, versions []string
	for _, r := range removals {
		ids, versions = append(ids, clickhouse.Quote(r.runID)), append(versions, fmt.Sprint(r.version))
	}
	idList := strings.Join(ids, ", ")
	version := fmt.Sprintf("arrayElement([%s], indexOf([%s], run_id))", strings.Join(versions, ", "), idList)
	for _, t := range tables.ClickHouseTables {
		if err := f.blank(ctx, t, fmt.Sprintf(`SELECT %[2]s, removal, 1 FROM (
				SELECT %[2]s, max(_version) AS newest, any(%[3]s) AS removal FROM %[1]s WHERE run_id IN (%[4]s) GROUP BY %[2]s
			) WHERE newest < removal`, f.db.Name(t.Name), t.SortingKey(), version, idList)); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fleet) blank(ctx context.Context, t *clickhouse.Table, selection string) error {
	return f.db.InsertSelect(ctx, fmt.Sprintf("INSERT INTO %s (%s, _version, _deleted) %s", f.db.Name(t.Name), t.SortingKey(), selection))
}

// straddler is a run that another host may have filed under another day,
// because it has no summary or went on past midnight.
type straddler struct {
	runID string
	days  dayRange // of its start and its end
}

// unite leaves one copy of each row of some runs. The server does that by
// itself only within a day.
func (f *Fleet) unite(ctx context.Context, straddlers []straddler) error {
	doubled, err := f.doubled(ctx, straddlers)
	if err != nil {
		return err
	}
	// The runs come last, so that after a failure the next try finds them again.
	others := slices.DeleteFunc(slices.Clone(tables.ClickHouseTables), func(t *clickhouse.Table) bool { return t == runs })
	for ids := range slices.Chunk(doubled, idsPerQuery) {
		for _, t := range append(others, runs) {
			if err := f.blank(ctx, t, f.outranked(t, "run_id IN "+list(ids))); err != nil {
				return err
			}
		}
	}
	return nil
}

// rowsPerLookup is about how many runs the server can go through in the time that it takes to look up one.
const rowsPerLookup = 20

// doubled returns the straddlers that count on several days, and perhaps other such runs.
func (f *Fleet) doubled(ctx context.Context, straddlers []straddler) (ids []string, err error) {
	var conditions []string
	var all dayRange
	for chunk := range slices.Chunk(straddlers, idsPerQuery) {
		var ids []string
		var days dayRange
		for _, s := range chunk {
			ids, days = append(ids, s.runID), days.including(max(s.days.first-1, 1)).including(s.days.last+1)
		}
		conditions, all = append(conditions, days.condition()+" AND run_id IN "+list(ids)), all.including(days.first).including(days.last)
	}
	if len(conditions) > 1 {
		err = f.db.Query(ctx, "SELECT count() FROM "+f.db.Name(runs.Name)+" WHERE "+all.condition(), func(row *clickhouse.Row) error {
			if row.Int() <= rowsPerLookup*int64(len(straddlers)) {
				conditions = []string{all.condition()}
			}
			return nil
		})
	}
	for i := 0; i < len(conditions) && err == nil; i++ {
		err = f.db.Query(ctx, "SELECT DISTINCT run_id FROM ("+f.outranked(runs, conditions[i])+")", func(row *clickhouse.Row) error {
			ids = append(ids, row.Text())
			return nil
		})
	}
	return ids, err
}

// outranked selects a blank for each row that has a higher version on another
// day. As in [reader.version], a row's version is odd and a blank's is even.
func (f *Fleet) outranked(t *clickhouse.Table, condition string) string {
	return fmt.Sprintf(`SELECT its_day, %[2]s, blank, 1 FROM (
			SELECT %[2]s, groupArray(_day) AS days, groupArray(newest) AS versions, bitShiftLeft(bitShiftRight(max(newest), 1), 1) AS blank FROM (
				SELECT _day, %[2]s, max(_version) AS newest FROM %[1]s WHERE %[3]s GROUP BY _day, %[2]s
			) GROUP BY %[2]s
		) ARRAY JOIN days AS its_day, versions AS its_version WHERE bitAnd(its_version, 1) = 1 AND its_version < blank`,
		f.db.Name(t.Name), strings.Join(t.Key, ", "), condition)
}
