// Package logs imports the records that agent tools keep of their own use:
// the logs of Claude Code and Codex, and the database of horus-os.
//
// Sources are only read, and only counts, times, ids and the names of models
// and tools are taken from them. An import may be repeated at any time: it
// reads what is new, and each call counts once.
package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/runtally/runtally/go/usage/price"
	"github.com/runtally/runtally/go/usage/store"
	"github.com/runtally/runtally/spec"
)

// Source is a tool whose records can be imported.
type Source string

// The sources.
const (
	ClaudeCode Source = "claude-code"
	Codex      Source = "codex"
	Horus      Source = "horus"
)

// Options say what to import, and how. The zero value is usable.
type Options struct {
	// Path is a folder or one file. If it is empty, the tool's own places are searched.
	Path string
	// Prices give the calls their costs. Without them, costs are null.
	Prices *price.Table
	// Restore reads everything again, and brings deleted and pruned runs back.
	Restore bool
	// Progress, if set, is told how many bytes of logs have been read. It is
	// called from several goroutines at once.
	Progress func(done, total int64)
}

// Result says what an import did.
type Result struct {
	// Files counts the files found, and FilesRead those that had changed.
	Files, FilesRead int
	// Calls and ToolCalls count the new ones, and UpdatedCalls the known calls
	// that turned up with more tokens.
	Calls, ToolCalls, UpdatedCalls int
	// Runs counts the runs that those belong to.
	Runs int
	// SkippedRuns counts the runs that were left out because they had been deleted or pruned.
	SkippedRuns int
	// Filled counts the calls that were given a cost, from the lists in FilledFrom.
	Filled     int
	FilledFrom []spec.PriceSnapshot
	// Broken lists what was skipped because it could not be understood.
	Broken []Damage
	// Unfinished counts the files whose last line was left for the next import.
	Unfinished int
	// Orphans lists the Codex forks whose parent was not found, so that the
	// history copied into them could not be told from their own calls.
	Orphans []spec.ID
	// Unreadable has an error for each file or folder that could not be read.
	// The next import tries those again.
	Unreadable []error
}

// Damage is the lines of a file, or rows of a table, that were skipped.
type Damage struct {
	Path string
	// Table is empty for a log.
	Table string
	// First is the first one's line number or row id, and Cause says what was
	// expected of it, without quoting it.
	First int64
	Cause error
	Count int
}

var (
	errNotObject = errors.New("expected one whole JSON object on the line, in UTF-8")
	errBadTime   = errors.New("expected a timestamp in RFC 3339")
	errBadCount  = errors.New("expected token counts to be whole numbers from 0 to 10¹²")
	errNoID      = errors.New("expected message.id")
	errBadRow    = errors.New("expected times, counts, costs and statuses as horus-os writes them")
)

func (d *Damage) add(place int64, cause error) {
	if d.Count++; d.Count == 1 {
		d.First, d.Cause = place, cause
	}
}

// Import stores what is new in a source. If it finds nothing to read, the
// error is a [*NotFoundError]. After any other, what the result counts is
// stored, and the next import goes on from there.
func Import(ctx context.Context, db *store.Store, source Source, opts Options) (Result, error) {
	l := newLedger(db, source, opts)
	var err error
	switch source {
	case ClaudeCode:
		err = importClaudeCode(ctx, l)
	case Codex:
		err = importCodex(ctx, l)
	case Horus:
		err = importHorus(ctx, l)
	default:
		err = fmt.Errorf("unknown source %q: use %s, %s or %s", source, ClaudeCode, Codex, Horus)
	}
	if err == nil {
		err = l.commit(ctx)
	}
	err = cmp.Or(l.await(ctx), err)
	return l.result, err
}
