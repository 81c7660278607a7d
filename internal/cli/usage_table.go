package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/runtally/runtally/go/usage/report"
	"github.com/runtally/runtally/go/usage/store"
)

func (a *app) printUsageTable(ctx context.Context, source usageSource, r *report.Report) error {
	if len(r.Rows) == 0 {
		a.printf("(no usage data in window)")
		return a.noteLatestRun(ctx, source, r)
	}
	zone := r.Until.Location()
	provider := providerImportance(r.Rows)
	t := &table{length: len(r.Rows), total: usageCells(r.Total, zone, provider)}
	t.row = func(i int) []cell { return usageCells(r.Rows[i], zone, provider) }
	t.total[0].text = "TOTAL"
	a.printTable(t)

	caption := fmt.Sprintf("%s to %s.", r.Since.Format("2006-01-02 15:04"), r.Until.Format("2006-01-02 15:04 MST"))
	if r.By != report.ByTool {
		caption += " Costs are estimates."
	}
	a.printWrapped(dim, caption)
	return a.printGaps(ctx, source, r)
}

// noteLatestRun helps someone whose data, such as imported logs, is all older than the window.
func (a *app) noteLatestRun(ctx context.Context, source usageSource, r *report.Report) error {
	latest, err := source.Runs(ctx, store.RunQuery{Order: store.Newest, Limit: 1})
	if err == nil && len(latest) > 0 && latest[0].StartedAt.Before(r.Since) {
		a.notef("note: the latest run started on %s; an earlier --since takes it in", latest[0].StartedAt.In(r.Until.Location()).Format(time.DateOnly))
	}
	return err
}

// providerImportance is high when only the provider tells two rows apart.
func providerImportance(rows []report.Row) importance {
	seen := map[string]bool{}
	for _, row := range rows {
		if r, ok := row.(report.ModelRow); ok {
			if seen[r.Model] {
				return high
			}
			seen[r.Model] = true
		}
	}
	return low
}

func usageCells(row report.Row, zone *time.Location, provider importance) []cell {
	switch r := row.(type) {
	case report.AgentRow:
		return slices.Concat(
			[]cell{name("AGENT", orNull(r.Agent), essential), number("RUNS", &r.RunCount, high), number("CALLS", &r.CallCount, high)},
			tokenCells(tokensOf(&r.Sums)), latencyCells(r.Latency), costCells(&r.Sums))
	case report.ModelRow:
		return slices.Concat(
			[]cell{
				name("MODEL", r.Model, essential), name("PROVIDER", r.Provider, provider),
				number("CALLS", &r.CallCount, high), number("ERRORS", &r.ErrorCount, low),
			},
			tokenCells(tokensOf(&r.Sums)), latencyCells(r.Latency), costCells(&r.Sums))
	case report.DayRow:
		return sumsCells(word("DAY", r.Day, essential), &r.Sums)
	case report.SessionRow:
		return sumsCells(word("SESSION", orNull(r.SessionID), essential), &r.Sums)
	case report.ToolRow:
		return toolCells(&r, zone)
	}
	panic(fmt.Sprintf("no columns for %T", row))
}

func sumsCells(key cell, s *report.Sums) []cell {
	return slices.Concat([]cell{key, number("CALLS", &s.CallCount, high)}, tokenCells(tokensOf(s)), costCells(s))
}

func toolCells(r *report.ToolRow, zone *time.Location) []cell {
	rate := cell{title: "SUCCESS", text: null, kind: numberCell, importance: high}
	if r.CallCount >= report.MinSamples {
		// Rounded down, so that only a tool that never failed shows 100%.
		rate.text = fmt.Sprintf("%.1f%%", float64(r.SuccessCount*1000/r.CallCount)/10)
	}
	return slices.Concat(
		[]cell{
			name("TOOL", r.ToolName, essential), number("CALLS", &r.CallCount, essential), number("ERRORS", &r.ErrorCount, high),
			number("RETRIED OK", &r.RetryThenSuccessCount, low), rate,
		},
		latencyCells(r.Latency),
		[]cell{name("LAST ERROR", orNull(r.LastErrorType), medium), moment("LAST ERROR AT", r.LastErrorAt, zone, low)})
}

// printGaps says why the total is a lower bound, and what would mend it.
func (a *app) printGaps(ctx context.Context, source report.Source, r *report.Report) error {
	if n := r.Sums.UnreportedCalls; n > 0 {
		a.printWrapped(plain, count(n, "call")+" reported no tokens.")
	}
	if n := r.Sums.IncompleteCalls; n > 0 {
		a.printWrapped(plain, count(n, "call")+" could be priced only in part: a rate or a token count is missing.")
	}
	if r.Sums.UncostedCalls == 0 {
		return nil
	}
	models, err := report.Unpriced(ctx, source, report.Window{Since: r.Since, Until: r.Until})
	if err != nil || len(models) == 0 {
		return err
	}
	var names shortList
	for _, m := range models {
		names.add(fmt.Sprintf("%s (%s, %s)", m.Model, m.Provider, count(m.Calls, "call")))
	}
	a.printWrapped(plain, "No price for "+names.String()+".")
	a.printWrapped(plain, "Put the rates in a price file, then run: runtally reprice --pricing FILE")
	return nil
}
