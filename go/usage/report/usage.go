package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// By is what a report's rows are grouped by.
type By string

// The groupings.
const (
	ByAgent   By = "agent"
	ByModel   By = "model"
	ByTool    By = "tool"
	ByDay     By = "day"
	BySession By = "session"
)

// ParseBy reads a grouping's name. The default is agent.
func ParseBy(text string) (By, error) {
	switch by := By(text); by {
	case "":
		return ByAgent, nil
	case ByAgent, ByModel, ByTool, ByDay, BySession:
		return by, nil
	}
	return "", &ParamError{"by", fmt.Sprintf("%.40q is not a grouping; use agent, model, tool, day or session", text)}
}

// Heading says what a usage report covers: the window [since, until).
//
//gen:type
type Heading struct {
	By    By        `json:"by"`
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// Report is the answer of `runtally usage` and of GET /api/usage.
type Report struct {
	Heading
	// Rows go from dear to cheap; days go by date, and tools by calls.
	Rows []Row `json:"rows"`
	// Total adds the rows up. It has their type, with no key and no percentiles.
	Total Row `json:"-"`
	// Sums is the part of Total that sums calls to models. Tools have none.
	Sums Sums `json:"-"`
}

// Usage reports on what started in the window.
func Usage(ctx context.Context, src Source, by By, w Window) (*Report, error) {
	by, err := ParseBy(string(by))
	if err != nil {
		return nil, err
	}
	r := &Report{Heading: Heading{By: by, Since: w.Since, Until: w.Until}, Rows: []Row{}}
	switch by {
	case ByAgent:
		err = r.addAgents(ctx, src, w)
	case ByModel:
		err = r.addModels(ctx, src, w)
	case ByTool:
		err = r.addTools(ctx, src, w)
	case ByDay:
		err = r.addDays(ctx, src, w)
	case BySession:
		err = r.addSessions(ctx, src, w)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Report) addAgents(ctx context.Context, src Source, w Window) error {
	groups, err := src.UsageByAgent(ctx, w)
	if err != nil {
		return err
	}
	var all AgentGroup
	for _, g := range sorted(groups, func(a, b *AgentGroup) int {
		return cmp.Or(dearer(&a.Calls, &b.Calls), byName(a.Agent, b.Agent))
	}) {
		r.Rows = append(r.Rows, g.row())
		all.Calls.Add(&g.Calls)
		all.Runs += g.Runs
		all.UncostedRuns += g.UncostedRuns
		all.Latency.SampleCount += g.Latency.SampleCount
	}
	r.Total, r.Sums = all.row(), all.Calls.Sums()
	return nil
}

func (g *AgentGroup) row() AgentRow {
	return AgentRow{Agent: nameOrNull(g.Agent), RunCount: g.Runs, UncostedRuns: g.UncostedRuns, Sums: g.Calls.Sums(), Latency: g.Latency}
}

func (r *Report) addModels(ctx context.Context, src Source, w Window) error {
	groups, err := src.UsageByModel(ctx, w)
	if err != nil {
		return err
	}
	var all ModelGroup
	for _, g := range sorted(groups, func(a, b *ModelGroup) int {
		return cmp.Or(dearer(&a.Calls, &b.Calls), byName(a.Provider, b.Provider), byName(a.Model, b.Model))
	}) {
		r.Rows = append(r.Rows, g.row())
		all.Calls.Add(&g.Calls)
		all.Errors += g.Errors
		all.Latency.SampleCount += g.Latency.SampleCount
	}
	r.Total, r.Sums = all.row(), all.Calls.Sums()
	return nil
}

func (g *ModelGroup) row() ModelRow {
	return ModelRow{Provider: g.Provider, Model: g.Model, ErrorCount: g.Errors, Sums: g.Calls.Sums(), Latency: g.Latency}
}

func (r *Report) addSessions(ctx context.Context, src Source, w Window) error {
	groups, err := src.UsageBySession(ctx, w)
	if err != nil {
		return err
	}
	var all Tally
	r.Rows = slices.Grow(r.Rows, len(groups))
	for _, g := range sorted(groups, func(a, b *SessionGroup) int {
		if order := dearer(&a.Calls, &b.Calls); order != 0 {
			return order
		}
		return byName(a.SessionID, b.SessionID)
	}) {
		r.Rows = append(r.Rows, SessionRow{SessionID: nameOrNull(g.SessionID), Sums: g.Calls.Sums()})
		all.Add(&g.Calls)
	}
	r.Sums = all.Sums()
	r.Total = SessionRow{Sums: r.Sums}
	return nil
}

func (r *Report) addDays(ctx context.Context, src Source, w Window) error {
	days, all, err := tallyPeriods(ctx, src, w, StepDay)
	if err != nil {
		return err
	}
	for _, day := range days.inOrder() {
		r.Rows = append(r.Rows, DayRow{Day: dateOf(day).Format(time.DateOnly), Sums: days[day].Sums()})
	}
	r.Sums = all.Sums()
	r.Total = DayRow{Sums: r.Sums}
	return nil
}

func (r *Report) addTools(ctx context.Context, src Source, w Window) error {
	groups, err := src.UsageByTool(ctx, w)
	if err != nil {
		return err
	}
	var all ToolGroup
	for _, g := range sorted(groups, func(a, b *ToolGroup) int {
		return cmp.Or(cmp.Compare(b.Successes+b.Errors, a.Successes+a.Errors), byName(a.Tool, b.Tool))
	}) {
		r.Rows = append(r.Rows, g.row())
		if g.Errors > 0 && (all.Errors == 0 || g.LastErrorAt.After(all.LastErrorAt)) {
			all.LastErrorAt, all.LastErrorType = g.LastErrorAt, g.LastErrorType
		}
		all.Successes += g.Successes
		all.Errors += g.Errors
		all.RetriedSuccesses += g.RetriedSuccesses
		all.Latency.SampleCount += g.Latency.SampleCount
	}
	r.Total = all.row()
	return nil
}

func (g *ToolGroup) row() ToolRow {
	row := ToolRow{
		ToolName: g.Tool, CallCount: g.Successes + g.Errors, SuccessCount: g.Successes, ErrorCount: g.Errors,
		RetryThenSuccessCount: g.RetriedSuccesses, Latency: g.Latency,
	}
	if row.CallCount > 0 {
		row.SuccessRate = new(float64(g.Successes) / float64(row.CallCount))
	}
	if g.Errors > 0 {
		row.LastErrorType, row.LastErrorAt = nameOrNull(g.LastErrorType), new(g.LastErrorAt.UTC())
	}
	return row
}

// UnpricedModel is a model with calls that reported tokens and have no cost.
type UnpricedModel struct {
	Provider, Model string
	Calls           int64
}

// Unpriced lists the window's models that lack a price, the most used first.
func Unpriced(ctx context.Context, src Source, w Window) ([]UnpricedModel, error) {
	groups, err := src.UsageByModel(ctx, w)
	if err != nil {
		return nil, err
	}
	var models []UnpricedModel
	for i := range groups {
		// No price list can cost a call that reported no tokens.
		if g := &groups[i]; g.Calls.Uncosted > g.Calls.Unreported {
			models = append(models, UnpricedModel{g.Provider, g.Model, g.Calls.Uncosted - g.Calls.Unreported})
		}
	}
	slices.SortFunc(models, func(a, b UnpricedModel) int {
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), byName(a.Provider, b.Provider), byName(a.Model, b.Model))
	})
	return models, nil
}

// sorted orders pointers, since groups are too large to swap cheaply.
func sorted[G any](groups []G, order func(a, b *G) int) []*G {
	pointers := make([]*G, len(groups))
	for i := range groups {
		pointers[i] = &groups[i]
	}
	slices.SortFunc(pointers, order)
	return pointers
}

// dearer orders by known cost, high to low, with an unknown cost after a free call.
func dearer(a, b *Tally) int {
	if a.NanoUSD.Known != b.NanoUSD.Known {
		if a.NanoUSD.Known {
			return -1
		}
		return 1
	}
	return cmp.Compare(b.NanoUSD.Value, a.NanoUSD.Value)
}

// byName orders names, with none at the end.
func byName(a, b string) int {
	if a == "" || b == "" {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}
