package cli

import (
	"bufio"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/go/usage"
	"github.com/runtally/runtally/go/usage/report"
	"github.com/runtally/runtally/go/usage/store"
	"github.com/runtally/runtally/spec"
)

// screenfulOfRuns is how many runs a table on a terminal shows unless told.
const screenfulOfRuns = 40

type runsFlags struct {
	session, since, until, zone string
	sort, format                string
	limit                       int
}

func newRunsCommand(a *app) *cobra.Command {
	f := runsFlags{sort: "finish", format: formatTable}
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List runs by finish time or by cost",
		Long: `List runs by finish time, the latest last, or the dearest first. The table shows
subagents under their parent; a run's figures leave out its subagents'.

JSON is a list of the runs' summaries, so it has no unfinished runs.`,
		Example: `  runtally runs
  runtally runs --sort cost --since 7d --limit 10
  runtally runs --session chat-7 --format json`,
		Args:              noArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("session") {
				if err := checkIDs(f.session); err != nil {
					return err
				}
			}
			if !cmd.Flags().Changed("limit") && f.format == formatTable && a.screen.terminal {
				f.limit = screenfulOfRuns
			}
			return a.runs(cmd.Context(), &f)
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&f.session, "session", "", "only the runs of the session with this `ID`")
	cmd.Flags().StringVar(&f.since, "since", "", "only the runs that started at or after `TIME`, as in usage")
	cmd.Flags().StringVar(&f.until, "until", "", "only the runs that started before `TIME`")
	addChoiceFlag(cmd, &f.sort, "sort", "order by", "finish", "cost")
	cmd.Flags().IntVar(&f.limit, "limit", 0, "only the latest or dearest `N`; 0 is all (default 40 on a terminal)")
	addChoiceFlag(cmd, &f.format, "format", "print as", formatTable, formatJSON)
	addZoneFlag(cmd, &f.zone)
	_ = cmd.RegisterFlagCompletionFunc("session", a.completeID(sessionID)) // fails only for an unknown flag
	suggest(cmd, "since", "24h", "7d", "30d")
	suggest(cmd, "until", "now")
	suggest(cmd, "limit")
	return cmd
}

func (f *runsFlags) query(zone *time.Location) (q store.RunQuery, err error) {
	q = store.RunQuery{Session: spec.ID(f.session), Order: store.Newest, Limit: f.limit, Nest: f.format == formatTable}
	if f.sort == "cost" {
		q.Order = store.Dearest
	}
	if f.limit < 0 {
		return q, usagef("--limit cannot be negative")
	}
	now := time.Now()
	if f.since != "" {
		q.Window, err = report.ParseWindow(f.since, f.until, now, zone)
	} else if f.until != "" {
		q.Window, err = report.ParseWindow("0h", f.until, now, zone)
		q.Window.Since = time.Time{}
	}
	if err != nil {
		return q, usagef("--%w", err)
	}
	return q, nil
}

func (a *app) runs(ctx context.Context, f *runsFlags) error {
	zone, err := parseZone(f.zone)
	if err != nil {
		return err
	}
	q, err := f.query(zone)
	if err != nil {
		return err
	}
	s, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	rows, err := s.Runs(ctx, q)
	if err != nil {
		return err
	}
	if q.Order == store.Newest {
		reverseFamilies(rows)
	}
	switch {
	case f.format == formatJSON:
		return a.printSummaries(ctx, s, rows)
	case len(rows) == 0:
		a.printf("(no runs)")
	default:
		a.printRuns(rows, zone)
		if q.Limit > 0 && len(rows) >= q.Limit {
			a.printWrapped(dim, "Limited to "+count(q.Limit, "run")+"; --limit 0 lists all.")
		}
	}
	return nil
}

// reverseFamilies reverses the top-level runs, keeping each one's subagents below it.
func reverseFamilies(rows []report.RunRow) {
	slices.Reverse(rows)
	start := 0
	for i := range rows {
		if rows[i].Depth == 0 {
			slices.Reverse(rows[start : i+1])
			start = i + 1
		}
	}
}

func (a *app) printRuns(rows []report.RunRow, zone *time.Location) {
	a.printTable(&table{length: len(rows), row: func(i int) []cell { return runCells(&rows[i], zone) }})
}

// maxIndent keeps a long chain of subagents from pushing the table off the screen.
const maxIndent = 6

func runCells(r *report.RunRow, zone *time.Location) []cell {
	id := string(r.RunID)
	if r.Depth > 0 {
		id = strings.Repeat("  ", min(r.Depth, maxIndent)-1) + "└ " + id
	}
	status, took := "unfinished", cell{title: "TIME", text: null, kind: numberCell, importance: medium}
	if r.TerminalReason != nil {
		status, took.text = string(*r.TerminalReason), usage.FormatDuration(*r.DurationMS)
	}
	tokens := tokenCells(tokensOf(&r.Sums))
	total := tokens[len(tokens)-1]
	total.kind, total.importance = numberCell, medium
	cost := costCells(&r.Sums)
	cost[1].importance = low
	return append([]cell{
		word("RUN", id, essential), name("AGENT", orNull(r.Agent), high), name("SESSION", orNull(r.SessionID), low),
		moment("FINISHED", r.FinishedAt, zone, essential), word("STATUS", status, high), took, number("CALLS", &r.CallCount, low), total,
	}, cost...)
}

// rowsAtOnce is about how many runs and calls are loaded together.
const rowsAtOnce = 2048

// printSummaries prints a JSON list, one summary a line, holding a few at a time.
func (a *app) printSummaries(ctx context.Context, s *store.Store, rows []report.RunRow) error {
	out := bufio.NewWriterSize(a.stdout, outputBufferSize)
	line, unfinished := []byte("["), len(rows)
	separator := "\n"
	for rest := rows; len(rest) > 0; {
		var ids []spec.ID
		for size := int64(0); len(rest) > 0 && size < rowsAtOnce; rest = rest[1:] {
			ids, size = append(ids, rest[0].RunID), size+1+rest[0].CallCount
		}
		summaries, err := s.UsageSummaries(ctx, ids)
		for i := 0; i < len(summaries) && err == nil; i++ {
			if line, err = event.Append(append(line, separator...), summaries[i]); err == nil {
				_, err = out.Write(line)
			}
			line, separator = line[:0], ",\n"
		}
		if err != nil {
			return err
		}
		unfinished -= len(summaries)
	}
	if unfinished < len(rows) {
		line = append(line, '\n')
	}
	_, _ = out.Write(append(line, "]\n"...)) // Flush reports a failure
	err := out.Flush()
	if unfinished > 0 {
		a.notef("note: left out %s without a summary", count(unfinished, "run"))
	}
	return err
}
