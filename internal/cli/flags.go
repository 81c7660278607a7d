package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

// addChoiceFlag adds a flag that takes one of words, and completes them. Its
// default is what value holds.
func addChoiceFlag(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	cmd.Flags().Var(choice{value, words}, name, usage+": "+either(words))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // fails only for an unknown flag
}

func (c choice) String() string { return *c.value }

func (c choice) Type() string { return "WORD" }

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("use %s", either(c.words))
	}
	*c.value = word
	return nil
}

func either(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// suggest completes a flag that takes any text with some examples, and no file names.
func suggest(cmd *cobra.Command, name string, examples ...string) {
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(examples, cobra.ShellCompDirectiveNoFileComp)) // fails only for an unknown flag
}

// noArgs is cobra.NoArgs with a message that fits a command without subcommands.
func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no arguments, but got %q", cmd.Name(), args[0])
	}
	return nil
}

// oneArg is cobra.ExactArgs(1) with a message that says what is wanted.
func oneArg(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one %s, but got %d", cmd.Name(), what, len(args))
		}
		return nil
	}
}
