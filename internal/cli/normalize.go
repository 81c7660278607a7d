package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/runtally/runtally/go/usage/provider"
	"github.com/runtally/runtally/spec"
)

func newNormalizeCommand(a *app) *cobra.Command {
	var api string
	cmd := &cobra.Command{
		Use:   "normalize --api API [FILE]",
		Short: "Read the model and token counts from a provider's response",
		Long: `Read one response of a provider, whole or streamed, from a file or stdin, and
print its model and token counts as a call would hold them: never overlapping,
and null where unknown. An error body or a cut stream prints what is known.`,
		Example: `  runtally normalize --api anthropic-messages response.json
  runtally normalize --api openai-chat < stream.sse`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			return a.eachInput(cmd.Context(), files, func(in *input) error {
				found, err := provider.Normalize(provider.API(api), in)
				if errors.Is(err, provider.ErrNoResponse) { // such as a proxy's error page
					a.notef("warning: %s: %v", in.label(), err)
				} else if err != nil {
					return fmt.Errorf("%s: %w", in.label(), err)
				} else if found.Tokens == (spec.Tokens{}) {
					a.notef("note: %s reports no usage in the form of %s", in.label(), api)
				}
				return a.printJSON(found)
			})
		},
	}
	var names []string
	for _, api := range provider.APIs() {
		names = append(names, string(api))
	}
	addChoiceFlag(cmd, &api, "api", "the response's API", names...)
	_ = cmd.MarkFlagRequired("api") // fails only for an unknown flag
	return cmd
}
