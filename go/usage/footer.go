package usage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/runtally/runtally/spec"
)

// Footer is the line to show under a run's response:
//
//	4.3 s · 2,814 tokens · 2 calls · $0.0055 estimated
//
// The tokens are those that providers reported: "Tokens: Unavailable" if none
// did, and with "≥" if some went unreported. An unknown cost is left out, and
// a run that did not complete says how it ended. A nil summary gives "".
func Footer(s *spec.RunUsageSummary) string {
	if s == nil {
		return ""
	}
	parts := []string{FormatDuration(s.DurationMS), footerTokens(s), plural(int64(len(s.Calls)), "call", "calls")}
	if s.Cost != nil {
		parts = append(parts, FormatCost(s.Cost)+" estimated")
	}
	if s.TerminalReason != spec.RunCompleted {
		parts = append(parts, strings.ReplaceAll(string(s.TerminalReason), "_", " "))
	}
	return strings.Join(parts, " · ")
}

func footerTokens(s *spec.RunUsageSummary) string {
	total, reported := sumTokens(&s.Totals)
	if !reported {
		return "Tokens: " + unavailable
	}
	text := plural(total, "token", "tokens")
	if slices.ContainsFunc(s.Calls, undercounted) {
		return "≥ " + text
	}
	return text
}

func undercounted(c spec.Call) bool {
	return c.TokensPartial || c.InputTokens == nil || c.OutputTokens == nil
}

func sumTokens(t *spec.Tokens) (total int64, reported bool) {
	for _, n := range [...]*int64{t.InputTokens, t.OutputTokens, t.ReasoningTokens, t.CacheReadTokens, t.CacheWriteTokens} {
		if n != nil {
			total, reported = total+*n, true
		}
	}
	return total, reported
}

func plural(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return grouped(n) + " " + many
}

// A Row is one line of a run's details.
type Row struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// Breakdown lists a run's details: its time, its calls, each category of
// tokens that was reported, and its cost.
func Breakdown(s *spec.RunUsageSummary) []Row {
	if s == nil {
		return nil
	}
	rows := []Row{
		{"Run time", FormatDuration(s.DurationMS)},
		{"Model calls", grouped(int64(len(s.Calls)))},
	}
	add := func(label string, n *int64) {
		if n != nil {
			rows = append(rows, Row{label, FormatTokens(n)})
		}
	}
	add("Input", s.Totals.InputTokens)
	add("Output", s.Totals.OutputTokens)
	add("Reasoning", s.Totals.ReasoningTokens)
	add("Cache read", s.Totals.CacheReadTokens)
	add("Cache write", s.Totals.CacheWriteTokens)
	if _, reported := sumTokens(&s.Totals); !reported {
		rows = append(rows, Row{"Tokens", unavailable})
	}
	return append(rows, Row{"Estimated cost", FormatCost(s.Cost)})
}

// FooterDetails is the [Footer] with the [Breakdown] under it, in aligned
// lines. There is no newline after the last.
func FooterDetails(s *spec.RunUsageSummary) string {
	var b strings.Builder
	b.WriteString(Footer(s))
	for _, row := range Breakdown(s) {
		fmt.Fprintf(&b, "\n  %-14s %12s", row.Label, row.Value)
	}
	return b.String()
}
