package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/suite"
)

func suiteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suite",
		Short: "Measure a pack model against every heuristic on the public traces",
		Args:  cobra.NoArgs,
	}
	f := cmd.Flags()
	var source modelFlags
	var options suite.Options
	source.bind(f)
	format := formatFlag(f)
	policies := f.StringSlice("policy", evaluate.Everything("pack"), "the policy under test, then its rivals")
	f.StringVar(&options.Traces, "traces", "", "folder of public traces")
	f.StringSliceVar(&options.Only, "only", nil, "traces to use, by name (default: all)")
	f.IntSliceVar(&options.Sizes, "sizes", []int{20, 60, 200, 2000}, "hosts in a fleet")
	f.IntSliceVar(&options.LoopSizes, "loop-sizes", []int{25, 35, 50, 70, 100},
		"hosts in the fleets on which tasks also move; 0 leaves them out, as it does in --sizes")
	f.BoolVar(&options.HeldOut, "held-out", false,
		"use the later parts of the traces: for final figures, never for choosing a model")
	require(cmd, "traces")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		finder, err := source.finder(cmd.Context())
		if err != nil {
			return err
		}
		options.Policies, err = finder.FindAll(cmd.Context(), "pack", *policies)
		if err != nil {
			return err
		}
		isZero := func(hosts int) bool { return hosts == 0 }
		options.Sizes = slices.DeleteFunc(options.Sizes, isZero)
		options.LoopSizes = slices.DeleteFunc(options.LoopSizes, isZero)
		options.Log = cmd.ErrOrStderr()
		result, err := suite.Run(cmd.Context(), options)
		if err != nil {
			return err
		}
		return format.Write(cmd.OutOrStdout(), result)
	}
	return cmd
}
