package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

func newInitCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Make the data directory, config.toml and the store",
		Long: `Make the data directory, config.toml and runtally.sqlite. What is there already
is kept. Every command that writes does the same when it has to.

The directory is --data-dir, else $RUNTALLY_DATA_DIR, else the platform's.`,
		Example: `  runtally init
  runtally init --data-dir ./usage`,
		Args:              noArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := a.dataDir()
			if err != nil {
				return err
			}
			paths := []string{filepath.Join(dir, databaseName), filepath.Join(dir, configName)}
			verbs := []string{"Made", "Made"}
			for i, path := range paths {
				if _, err := os.Stat(path); err == nil {
					verbs[i] = "Kept"
				}
			}
			s, err := a.createStore(cmd.Context())
			if err != nil {
				return err
			}
			for i, path := range paths {
				a.printf("%s %s", verbs[i], path)
			}
			return s.Close()
		},
	}
}
