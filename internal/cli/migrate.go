package cli

import (
	"github.com/spf13/cobra"

	"github.com/runtally/runtally/go/event"
)

func newMigrateCommand(a *app) *cobra.Command {
	f := a.rewriter("Migrating", func(event.Event) {}) // reading an event migrates it
	cmd := &cobra.Command{
		Use:   "migrate [FILE...]",
		Short: "Write each event at the current version",
		Long: `Write each event at the current version, as JSON Lines. A bad event is left out
and named by file and line.

` + eventInputHelp,
		Example: `  runtally migrate old.jsonl > current.jsonl`,
		RunE: func(cmd *cobra.Command, files []string) error {
			err := a.runFilter(cmd.Context(), f, files)
			a.noteWritten(f)
			return err
		},
	}
	addReadNewerFlag(cmd, &f.readNewer)
	return cmd
}
