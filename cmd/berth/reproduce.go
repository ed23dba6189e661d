package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/reproduce"
)

func reproduceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "reproduce " + strings.Join(reproduce.Papers(), "|"),
		Short:     "Train a paper's learner, run its experiments, and check each of its claims",
		Args:      cobra.ExactArgs(1),
		ValidArgs: reproduce.Papers(),
	}
	f := cmd.Flags()
	var source modelFlags
	var options reproduce.Options
	source.bind(f)
	format := formatFlag(f)
	page := reportFlag(f)
	f.StringVar(&options.Traces, "traces", "", "folder of public traces (default: generated load)")
	f.StringVar(&options.Size, "size", "default", "full for the paper's own sizes, or smoke for seconds")
	f.Uint64Var(&options.Seed, "seed", 1, "seed of training and of the first episode")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		options.Finder, err = source.finder(cmd.Context())
		if err != nil {
			return err
		}
		if err := page.check(); err != nil {
			return err
		}
		options.Log = cmd.ErrOrStderr()
		outcome, err := reproduce.Run(cmd.Context(), args[0], options)
		if err != nil {
			return err
		}
		return errors.Join(format.Write(cmd.OutOrStdout(), outcome), page.write(outcome.Page))
	}
	return cmd
}
