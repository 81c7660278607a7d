package fleet

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/runtally/runtally/go/clickhouse"
	"github.com/runtally/runtally/go/usage/report"
)

// aggregation is a GROUP BY over the rows of a table that started in a window.
type aggregation struct {
	table    *clickhouse.Table
	keys     []string
	measures []measure
}

// measure is an aggregate in two steps: over the settled days and over the
// others, and then over those two results, for which merge has a %s.
type measure struct{ part, merge string }

func count(expression string) []measure { return []measure{{expression, "sum(%s)"}} }

// sum is read by [readSum]. The server's integers wrap, which the second sum shows.
func sum(column string) []measure {
	return []measure{{"sum(" + column + ")", "sum(%s)"}, {"sum(toFloat64(" + column + "))", "sum(%s)"}}
}

func readSum(row *clickhouse.Row) report.Sum {
	s := report.Sum{Known: !row.Null()}
	if s.Value = row.Int(); math.Abs(row.Float()-float64(s.Value)) > 1<<62 {
		s.Value = report.Overflow
	}
	return s
}

// latency is read by [readLatency]. It takes the durations of the rows that meet a condition.
//
// No quantile function is nearest-rank on every version. This one returns the
// first value at which the weights reach level × total, rounded down or up by
// version. With weights of 100 and levels a hair below, both give the nearest
// rank. Its memory grows with the distinct values, not with the rows.
func latency(condition string) []measure {
	const quantiles = "quantilesExactWeighted%s(0.4999999999999, 0.9499999999999)"
	sampled := "isNotNull(duration_ms) AND " + condition
	return []measure{
		{"countIf(" + sampled + ")", "sum(%s)"},
		{
			fmt.Sprintf(quantiles+"(ifNull(duration_ms, 0), 100 * (%s))", "State", sampled),
			fmt.Sprintf(quantiles+"(%%s)[1], "+quantiles+"(%%[1]s)[2]", "Merge", "Merge"),
		},
	}
}

func readLatency(row *clickhouse.Row) report.Latency {
	samples, p50, p95 := row.Int(), row.Int(), row.Int()
	if samples == 0 {
		return report.Latency{}
	}
	return report.Latency{SampleCount: samples, P50MS: &p50, P95MS: &p95}
}

// microseconds returns the first stored time that is not before t.
func microseconds(t time.Time) int64 { return t.Add(time.Microsecond - time.Nanosecond).UnixMicro() }

func within(w report.Window) (dayRange, string) {
	since, until := microseconds(w.Since), microseconds(w.Until)
	return dayRange{clickhouse.Day(since), clickhouse.Day(until - 1)},
		fmt.Sprintf("started_at >= %d AND started_at < %d AND _deleted = 0", since, until)
}

// aggregate returns a group for each key. Read is given the keys, and then the measures.
func aggregate[G any](ctx context.Context, f *Fleet, a aggregation, w report.Window, read func(*clickhouse.Row) G) ([]G, error) {
	days, condition := within(w)
	s, err := f.survey(ctx, a.table, days, condition)
	for err == nil && len(s.settled)+len(s.unsettled) > 0 {
		var groups []G
		var settledRows int64
		err = f.db.Query(ctx, a.query(f.db.Name(a.table.Name), s, condition), func(row *clickhouse.Row) error {
			settledRows += row.Int()
			groups = append(groups, read(row))
			return nil
		})
		if err == nil && settledRows == s.settledRows() {
			return groups, nil
		}
		s = s.distrusting()
	}
	return nil, explained(err)
}

func (a aggregation) query(table string, s survey, condition string) string {
	var keys, parts, merges []string
	for i, key := range a.keys {
		keys = append(keys, fmt.Sprint("key", i))
		parts = append(parts, key+" AS "+keys[i])
	}
	for i, m := range a.measures {
		alias := fmt.Sprint("measure", i)
		parts, merges = append(parts, m.part+" AS "+alias), append(merges, fmt.Sprintf(m.merge, alias))
	}
	groupBy := " GROUP BY " + strings.Join(keys, ", ")
	var halves []string
	half := func(days []int64, settledRows, final string) {
		if len(days) > 0 {
			halves = append(halves, fmt.Sprintf("SELECT %s, %s AS settled_rows FROM %s%s WHERE %s AND %s%s",
				strings.Join(parts, ", "), settledRows, table, final, anyOf(days), condition, groupBy))
		}
	}
	half(s.settled, "count()", "")
	half(s.unsettled, "0 * count()", " FINAL")
	return fmt.Sprintf("SELECT sum(settled_rows), %s FROM (%s)%s",
		strings.Join(slices.Concat(keys, merges), ", "), strings.Join(halves, " UNION ALL "), groupBy)
}
