package main

import (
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
	f.IntSliceVar(&options.Sizes, "sizes", []int{20, 200, 2000}, "hosts in a fleet")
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
		options.Log = cmd.ErrOrStderr()
		result, err := suite.Run(cmd.Context(), options)
		if err != nil {
			return err
		}
		return format.Write(cmd.OutOrStdout(), result)
	}
	return cmd
}
