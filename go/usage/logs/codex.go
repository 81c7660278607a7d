package logs

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/runtally/runtally/go/usage/store"
	"github.com/runtally/runtally/spec"
)

func importCodex(ctx context.Context, l *ledger) error {
	at := layout{
		what: "Codex rollouts (rollout-*.jsonl)", variable: "CODEX_HOME",
		homes: []string{".codex"}, folders: []string{"sessions", "archived_sessions"}, thin: withoutDoubles,
		isLog: func(name string) bool {
			return name != "history.jsonl" && strings.HasSuffix(strings.TrimSuffix(name, compressedSuffix), ".jsonl")
		},
	}
	changed, err := l.findChanged(ctx, &at)
	if err != nil || len(changed) == 0 {
		return err
	}
	if err := l.loadPrints(ctx, recallCodexRun); err != nil {
		return err
	}
	f := families{ledger: l, entered: map[spec.ID]bool{}, waiting: map[spec.ID][]*rollout{}}
	for file := range codexFormat().parse(ctx, l, changed) {
		if err := f.add(ctx, file); err != nil {
			return err
		}
	}
	return f.finish(ctx)
}

// withoutDoubles keeps one file of each rollout: a plain one before a
// compressed one, and else the first, since live ones are found first.
func withoutDoubles(files []logFile) (kept []logFile) {
	places := map[string]int{}
	for _, file := range files {
		name, compressed := strings.CutSuffix(filepath.Base(file.path), compressedSuffix)
		switch place, known := places[name]; {
		case !known || !strings.HasPrefix(name, "rollout-"):
			places[name], kept = len(kept), append(kept, file)
		case !compressed && strings.HasSuffix(kept[place].path, compressedSuffix):
			kept[place] = file
		}
	}
	return kept
}

type rollout = parsedFile[codexParser]

// families enters each rollout after its parent. A fork or subagent may begin
// with a copy of its parent's history, which only the parent's calls reveal.
type families struct {
	ledger  *ledger
	entered map[spec.ID]bool
	waiting map[spec.ID][]*rollout // by parent
}

func (f *families) add(ctx context.Context, file *rollout) error {
	if parent := file.Parser.Parent; parent != "" && !f.entered[parent] {
		f.waiting[parent] = append(f.waiting[parent], file)
		return nil
	}
	if err := f.enter(ctx, file.Parser); err != nil {
		return err
	}
	if err := file.settle(ctx, f.ledger); err != nil {
		return err
	}
	return f.release(ctx, file.Parser.ID)
}

// release enters the children that wait for a rollout.
func (f *families) release(ctx context.Context, parent spec.ID) error {
	children := f.waiting[parent]
	delete(f.waiting, parent)
	f.entered[parent] = true
	for _, child := range children {
		if err := f.add(ctx, child); err != nil {
			return err
		}
	}
	return nil
}

// finish enters the rollouts whose parents had not changed, or are missing.
func (f *families) finish(ctx context.Context) error {
	isWaiting := map[spec.ID]bool{}
	for _, children := range f.waiting {
		for _, child := range children {
			isWaiting[child.Parser.ID] = true
		}
	}
	// The second round finds only parents that form a circle.
	for _, round := range []bool{false, true} {
		for _, parent := range slices.Sorted(maps.Keys(f.waiting)) {
			if isWaiting[parent] != round {
				continue
			}
			if err := f.release(ctx, parent); err != nil {
				return err
			}
		}
	}
	return nil
}

// A rollout's list of fingerprints has all that its file showed, copied or not.
// Each later part lists what it holds.

// lentTo names the list of what a missing rollout's forks have counted. Should
// it turn up later, it leaves those calls to them. No true id holds a slash.
func lentTo(id spec.ID) spec.ID { return id + "/lent" }

func recallCodexRun(l *ledger, run *store.Run) {
	var prints []fingerprint
	for i := range run.Calls {
		prints = append(prints, codexCallPrint(run.Calls[i].AttemptID))
	}
	for _, tool := range run.Tools {
		prints = append(prints, codexToolPrint(tool.InvocationID))
	}
	id := run.Row.RunID
	if l.addPrints(id, prints...); firstPart(id) != id {
		l.addPrints(firstPart(id), prints...)
	}
}

func (f *families) enter(ctx context.Context, p *codexParser) error {
	l := f.ledger
	place, err := f.outline(ctx, p)
	if err != nil {
		return err
	}
	outlineOf := func(spec.ID) outline { return place }
	isOrphan := p.Copying && !l.knows(p.Parent)
	if isOrphan && len(p.found) > 0 {
		l.result.Orphans = append(l.result.Orphans, p.ID)
	}
	// Opening the first part notes that the rollout is known, even with no call of its own.
	if _, err := l.open(ctx, p.ID, outlineOf); err != nil {
		return err
	}
	homes, lent, inherited := f.homes(p.ID), f.homes(lentTo(p.ID)), f.homes(p.Parent)
	fresh := make([]fingerprint, 0, len(p.found))
	for _, item := range p.found {
		home, wasSeen := homes[item.print]
		if !wasSeen {
			fresh = append(fresh, item.print)
		}
		if p.Copying && inherited[item.print] != "" || lent[item.print] != "" {
			continue
		}
		p.Copying = p.Copying && (isOrphan || !item.isCounted)
		var run *draft
		if wasSeen {
			run, err = l.open(ctx, home, outlineOf)
		} else {
			run, err = l.openPart(ctx, p.ID, outlineOf)
		}
		if err != nil {
			return err
		}
		if item.tool != nil {
			run.putTool(item.tool, wasSeen)
		} else {
			run.putCall(&item.call.Call)
		}
		homes[item.print] = run.summary.RunID
		switch id := run.summary.RunID; {
		case id != p.ID && !wasSeen:
			l.addPrints(id, item.print)
		case id == p.ID && !p.Began.IsZero():
			run.cover(p.Began, p.Began)
		}
	}
	if l.addPrints(p.ID, fresh...); isOrphan {
		l.addPrints(lentTo(p.Parent), fresh...)
	}
	return nil
}

// homes tells the part that each of a rollout's known items belongs to.
func (f *families) homes(id spec.ID) map[fingerprint]spec.ID {
	homes := map[fingerprint]spec.ID{}
	for n := 0; f.ledger.knows(partOf(id, n)); n++ {
		part := partOf(id, n)
		for print := range f.ledger.printsOf(part) {
			homes[print] = part
		}
	}
	return homes
}

// outline puts a subagent into its parent's session. A fork is a session of its own.
func (f *families) outline(ctx context.Context, p *codexParser) (outline, error) {
	if !p.IsSubagent {
		return outline{session: p.ID}, nil
	}
	place := outline{session: p.Parent, parent: p.Parent}
	if !f.ledger.knows(p.Parent) {
		return place, nil
	}
	parent, err := f.ledger.open(ctx, p.Parent, func(id spec.ID) outline { return outline{session: id} })
	if err == nil {
		place.session = parent.summary.TraceID
	}
	return place, err
}
