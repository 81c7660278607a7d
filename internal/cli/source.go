package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/runtally/runtally/go/usage/fleet"
	"github.com/runtally/runtally/go/usage/server"
)

// usageSource is what reports are read from: this machine's store, or a fleet.
type usageSource interface {
	server.Source
	io.Closer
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
