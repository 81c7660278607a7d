package logs

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/runtally/runtally/spec"
)

func importClaudeCode(ctx context.Context, l *ledger) error {
	at := layout{
		what: "Claude Code logs (*.jsonl)", variable: "CLAUDE_CONFIG_DIR",
		homes: []string{".claude", ".config/claude"}, folders: []string{"projects"},
		isLog: func(name string) bool { return strings.HasSuffix(name, ".jsonl") },
	}
	files, err := at.find(l)
	if err != nil {
		return err
	}
	changed, err := l.changedAmong(ctx, files)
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
	if err := l.loadPrints(ctx); err != nil {
		return nil, err
	}
	if err := rebuildPrints(ctx, l); err != nil {
		return nil, err
	}
	size := 0
	for _, packed := range l.prints {
		size += len(packed) / 8
	}
	c := &claims{ledger: l, owners: make(map[fingerprint]claim, size)}
	for run := range l.prints {
		for print := range l.printsOf(run) {
			c.owners[print] = claim{run: len(c.runs), tokens: -1}
		}
		c.runs = append(c.runs, spec.ID(run))
	}
	return c, nil
}

// rebuildPrints makes the fingerprints of runs that another store imported, and
// that came here in its export, so that copies of their calls are still known.
func rebuildPrints(ctx context.Context, l *ledger) error {
	ids, err := l.db.RunIDsOf(ctx, spec.Label(l.source))
	if err != nil {
		return err
	}
	for _, id := range ids {
		if l.hasPrints(string(id)) {
			continue
		}
		run, err := l.db.Run(ctx, id)
		if err != nil {
			return err
		}
		// The store does not say whether a call came through a gateway.
		for _, namespace := range []string{"", string(run.Row.TraceID)} {
			for i := range run.Calls {
				l.addPrints(string(id), fingerprintOf("call", namespace, string(run.Calls[i].AttemptID)))
			}
			for _, tool := range run.Tools {
				l.addPrints(string(id), fingerprintOf("tool", namespace, string(tool.InvocationID)))
			}
		}
	}
	return nil
}

func (c *claims) enter(ctx context.Context, found *claudeParser) error {
	for _, call := range found.calls {
		tokens := totalTokens(&call.Call)
		held, seen := c.owners[call.print]
		isCopy := seen && c.runs[held.run] != call.thread.run()
		if isCopy && held.tokens >= tokens {
			continue
		}
		run, err := c.owner(ctx, call.print, call.thread, tokens)
		if err != nil {
			return err
		}
		if run.putCall(&call.Call); !isCopy {
			run.cover(call.asked, call.answered)
		}
	}
	for _, tool := range found.tools {
		held, seen := c.owners[tool.print]
		if seen && held.tokens >= 0 {
			continue
		}
		run, err := c.owner(ctx, tool.print, tool.thread, 0)
		if err != nil {
			return err
		}
		run.putTool(tool.ToolCall, seen)
	}
	return nil
}

// owner opens the run that has claimed print, which becomes the thread's if none has.
func (c *claims) owner(ctx context.Context, print fingerprint, thread claudeThread, tokens int64) (*draft, error) {
	held, seen := c.owners[print]
	if !seen {
		id := thread.run()
		run, err := c.ledger.partFrom(ctx, id, 0, outlineOfClaudeRun(id), func(d *draft) bool { return len(d.summary.Calls) >= maxRunCalls })
		if err != nil {
			return nil, err
		}
		if id := run.summary.RunID; len(c.runs) == 0 || c.runs[len(c.runs)-1] != id {
			c.runs = append(c.runs, id)
		}
		c.owners[print] = claim{len(c.runs) - 1, tokens}
		c.ledger.addPrints(string(run.summary.RunID), print)
		return run, nil
	}
	c.owners[print] = claim{held.run, max(held.tokens, tokens)}
	return c.ledger.open(ctx, c.runs[held.run], outlineOfClaudeRun(c.runs[held.run]))
}

const subagentInfix = ":agent-"

func (t claudeThread) run() spec.ID {
	if t.Agent == "" {
		return t.Session
	}
	return spec.CleanID(string(t.Session) + subagentInfix + string(t.Agent))
}

// outlineOfClaudeRun goes by the id alone, as a copy may be all that is left of a run to restore.
func outlineOfClaudeRun(id spec.ID) outline {
	thread, _, _ := strings.Cut(string(id), partInfix)
	session, _, isSubagent := strings.Cut(thread, subagentInfix)
	o := outline{session: spec.CleanID(session)}
	if isSubagent {
		o.parent = o.session
	}
	return o
}
