package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/runtally/runtally/go/usage/fleet"
	"github.com/runtally/runtally/go/usage/report"
	"github.com/runtally/runtally/go/usage/store"
	"github.com/runtally/runtally/spec"
)

// usageSource is what reports are read from: this machine's store, or a fleet.
type usageSource interface {
	report.Source
	Run(ctx context.Context, id spec.ID) (*store.Run, error)
	Runs(ctx context.Context, query store.RunQuery) ([]report.RunRow, error)
	UsageSummary(ctx context.Context, id spec.ID) (*spec.RunUsageSummary, error)
	UsageSummariesFor(ctx context.Context, session spec.ID) ([]*spec.RunUsageSummary, error)
	Close() error
}

func addFromFlag(cmd *cobra.Command) {
	cmd.Flags().String("from", "", "report on the fleet at this ClickHouse `URL`, not on this machine")
	suggest(cmd, "from")
}

// openSource opens the fleet that --from names, or else the store.
func (a *app) openSource(cmd *cobra.Command) (usageSource, error) {
	from := cmd.Flag("from")
	if !from.Changed {
		return a.openStore(cmd.Context())
	}
	db, err := a.openClickHouse("from", from.Value.String())
	if err != nil {
		return nil, err
	}
	return fleet.New(db), nil
}
