package logs

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/runtally/runtally/go/usage/store"
	"github.com/runtally/runtally/spec"
)

func importClaudeCode(ctx context.Context, l *ledger) error {
	at := layout{
		what: "Claude Code logs (*.jsonl)", variable: "CLAUDE_CONFIG_DIR",
		homes: []string{".claude", ".config/claude"}, folders: []string{"projects"},
		isLog: func(name string) bool { return strings.HasSuffix(name, ".jsonl") },
	}
	changed, err := l.findChanged(ctx, &at)
	if err != nil || len(changed) == 0 {
		return err
	}
	claims, err := loadClaims(ctx, l)
	if err != nil {
		return err
	}
	sortOriginalsFirst(changed)
	for file := range claudeFormat().parse(ctx, l, changed) {
		if err := claims.enter(ctx, file.Parser); err != nil {
			return err
		}
		if err := file.settle(ctx, l); err != nil {
			return err
		}
	}
	return nil
}

// sortOriginalsFirst puts a session before those that may have copied from it:
// its subagents, and the sessions that ended later.
func sortOriginalsFirst(files []changedFile) {
	ends, tail := map[string]time.Time{}, make([]byte, 2048)
	for _, file := range files {
		if strings.HasPrefix(filepath.Base(file.path), "agent-") {
			ends[file.path] = time.Unix(1<<40, 0)
		} else {
			ends[file.path] = cmp.Or(lastTimestamp(file.logFile, tail), file.info.ModTime())
		}
	}
	slices.SortStableFunc(files, func(a, b changedFile) int { return ends[a.path].Compare(ends[b.path]) })
}

// lastTimestamp is zero if the end of the log shows none. Unlike the time of
// the file, it is the same in a copy of the folder.
func lastTimestamp(log logFile, buffer []byte) time.Time {
	file, err := os.Open(log.path)
	if err != nil {
		return time.Time{}
	}
	defer file.Close()
	n, _ := file.ReadAt(buffer, max(0, log.info.Size()-int64(len(buffer)))) // parsing reports a failure
	key := []byte(`"timestamp":"`)
	at := bytes.LastIndex(buffer[:n], key)
	if at < 0 {
		return time.Time{}
	}
	text, _, _ := bytes.Cut(buffer[at+len(key):n], []byte(`"`))
	return parseTime(text)
}

// claims gives each call and tool call to the first run that showed it.
// Resumed sessions, forks and side questions all repeat earlier lines.
type claims struct {
	ledger *ledger
	owners map[fingerprint]claim
	runs   []spec.ID
}

// claim holds no pointer, so the collector never has to look through the many.
type claim struct {
	run int // in claims.runs
	// tokens is the most that this import has entered for it, or -1.
	tokens int64
}

func loadClaims(ctx context.Context, l *ledger) (*claims, error) {
	if err := l.loadPrints(ctx, recallClaudeRun); err != nil {
		return nil, err
	}
	size := 0
	for _, packed := range l.prints {
		size += len(packed) / 8
	}
	c := &claims{ledger: l, owners: make(map[fingerprint]claim, size)}
	for _, name := range slices.Sorted(maps.Keys(l.prints)) {
		for print := range l.printsOf(spec.ID(name)) {
			c.owners[print] = claim{run: len(c.runs), tokens: -1}
		}
		c.runs = append(c.runs, spec.ID(name))
	}
	return c, nil
}

func recallClaudeRun(l *ledger, run *store.Run) {
	// The rows do not say whether a call came through a gateway.
	for _, namespace := range []spec.ID{"", run.Row.TraceID} {
		for i := range run.Calls {
			l.addPrints(run.Row.RunID, claudeCallPrint(namespace, run.Calls[i].AttemptID))
		}
		for _, tool := range run.Tools {
			l.addPrints(run.Row.RunID, claudeToolPrint(namespace, tool.InvocationID))
		}
	}
}

func (c *claims) enter(ctx context.Context, found *claudeParser) error {
	// In the order of the lines, so that a tool call is in the same part as the calls around it.
	for _, item := range found.items {
		var tokens int64
		if item.call != nil {
			tokens = item.call.usage.total()
		}
		held, seen := c.owners[item.print]
		isCopy := seen && firstPart(c.runs[held.run]) != item.run
		if seen && held.tokens >= tokens && (isCopy || item.tool != nil) {
			continue
		}
		run, err := c.owner(ctx, item, tokens)
		if err != nil {
			return err
		}
		if item.tool != nil {
			run.putTool(item.tool, seen)
		} else if run.putCall(&item.call.Call); !isCopy {
			run.cover(item.call.asked, item.call.answered)
		}
	}
	return nil
}

// owner opens the run that has claimed an item, which becomes its own if none has.
func (c *claims) owner(ctx context.Context, item claudeItem, tokens int64) (*draft, error) {
	if held, seen := c.owners[item.print]; seen {
		c.owners[item.print] = claim{held.run, max(held.tokens, tokens)}
		return c.ledger.open(ctx, c.runs[held.run], outlineOfClaudeRun)
	}
	run, err := c.ledger.openPart(ctx, item.run, outlineOfClaudeRun)
	if err != nil {
		return nil, err
	}
	id := run.summary.RunID
	if len(c.runs) == 0 || c.runs[len(c.runs)-1] != id {
		c.runs = append(c.runs, id)
	}
	c.owners[item.print] = claim{len(c.runs) - 1, tokens}
	c.ledger.addPrints(id, item.print)
	return run, nil
}

const subagentInfix = ":agent-"

// outlineOfClaudeRun goes by the id alone, as a copy may be all that is left of a run to restore.
func outlineOfClaudeRun(id spec.ID) outline {
	session, _, isSubagent := strings.Cut(string(firstPart(id)), subagentInfix)
	o := outline{session: spec.CleanID(session)}
	if isSubagent {
		o.parent = o.session
	}
	return o
}
