package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtally/runtally/go/usage/logs"
)

// maxNamedFiles is how many files a warning names before it only counts.
const maxNamedFiles = 10

// heapRoom spaces out garbage collections, as an import keeps little and drops
// much. The bytes are never touched; unlike a higher GOGC, the memory that they
// cost does not grow with the logs.
const heapRoom = 20 << 20

func newImportCommand(a *app) *cobra.Command {
	sources := []string{string(logs.ClaudeCode), string(logs.Codex), string(logs.Horus)}
	var options logs.Options
	cmd := &cobra.Command{
		Use:   "import " + strings.Join(sources, "|") + " [PATH]",
		Short: "Store the usage in the logs of Claude Code, Codex or horus-os",
		Long: `Read the counts, times and names of models and tools from another tool's records.
Nothing else is taken, and the records are never changed. Running it again adds
only what is new, and what was imported stays when the tool deletes its logs.

PATH is a folder or one file. Without it, these places are searched:
  claude-code   $CLAUDE_CONFIG_DIR, else ~/.claude and ~/.config/claude
  codex         $CODEX_HOME, else ~/.codex
  horus         $HORUS_OS_DATA_DIR, else the platform's horus-os data directory`,
		Example: `  runtally import claude-code && runtally usage --since 30d --by model
  runtally import codex /mnt/laptop/.codex`,
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) == 0 || len(args) > 2:
				return fmt.Errorf("import takes a source (%s) and at most one path", either(sources))
			case !slices.Contains(sources, args[0]):
				return fmt.Errorf("unknown source %q: use %s", args[0], either(sources))
			case slices.Contains(args, ""):
				return errors.New("PATH is empty")
			}
			return nil
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return sources, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveDefault
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 2 {
				options.Path = expandHome(args[1])
			}
			if options.Prices, err = a.prices(); err != nil {
				return err
			}
			s, err := a.createStore(cmd.Context())
			if err != nil {
				return err
			}
			defer s.Close()
			defer runtime.KeepAlive(make([]byte, heapRoom))
			p := a.startProgress("Importing")
			options.Progress = p.set
			result, err := logs.Import(cmd.Context(), s, logs.Source(args[0]), options)
			p.stop()
			if err == nil || result.Runs > 0 { // also after a failure, what was committed stays
				a.printImported(&result, args[0])
			}
			if err == nil && len(result.Unreadable) > 0 {
				return errReported
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&options.Restore, "restore", false, "read everything again, and bring deleted runs back")
	return cmd
}

func (a *app) printImported(r *logs.Result, source string) {
	files := count(r.FilesRead, "file")
	if r.FilesRead < r.Files {
		files = grouped(r.FilesRead) + " of " + count(r.Files, "file")
	}
	a.printf("Imported %s and %s in %s (read %s).", count(r.Calls, "call"), count(r.ToolCalls, "tool call"), count(r.Runs, "run"), files)
	if r.UpdatedCalls > 0 {
		a.printf("Updated %s whose counts had grown.", count(r.UpdatedCalls, "call"))
	}
	if r.Calls+r.UpdatedCalls > 0 {
		a.printf("%s", describeFilled(r.Filled, r.FilledFrom))
	}
	if r.SkippedRuns > 0 {
		a.printf("Skipped %s.", count(r.SkippedRuns, "deleted run"))
		a.notef("note: --restore brings deleted runs back")
	}
	if r.FilesRead > 0 && r.FilesRead == r.Files && r.Runs+r.SkippedRuns == 0 {
		a.notef("note: found no new %s usage; if you expected some, check the source and the path", source)
	}
	a.noteDamage(r.Broken)
	if r.Unfinished > 0 {
		a.notef("note: left the unfinished last line of %s for the next import", count(r.Unfinished, "file"))
	}
	if len(r.Orphans) > 0 {
		a.notef("warning: found no parent for %s, such as %s; any history copied from a parent counts as the fork's own",
			count(len(r.Orphans), "forked session"), r.Orphans[0])
	}
	for _, err := range r.Unreadable {
		a.notef("runtally: %v", err)
	}
	a.noteOldPrices(r.FilledFrom)
}

func (a *app) noteDamage(broken []logs.Damage) {
	total, unit := 0, ""
	for i, d := range broken {
		total, unit = total+d.Count, "broken line"
		name := filepath.Base(d.Path) // a log's folder is named after the user's project
		place := fmt.Sprintf("%s:%d", name, d.First)
		if d.Table != "" {
			place, unit = fmt.Sprintf("%s: %s, id %d", name, d.Table, d.First), "broken row"
		}
		if i < maxNamedFiles {
			a.notef("warning: %s: %v; skipped %s", place, d.Cause, count(d.Count, unit))
		}
	}
	if total > 0 {
		a.printf("Skipped %s.", count(total, unit))
	}
}
