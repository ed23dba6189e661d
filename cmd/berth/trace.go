package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/internal/traceinfo"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/kube/record"
)

func traceCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "trace", Short: "Describe a trace, or record one from Kubernetes"}
	cmd.AddCommand(traceInfo(), traceRecord())
	return cmd
}

func traceInfo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info [FILE]",
		Short: "Print a trace's sizes, lifetimes and load over time",
		Args:  cobra.MaximumNArgs(1),
	}
	f := cmd.Flags()
	path := f.String("trace", "", "the trace, if it is not given as FILE")
	format := formatFlag(f)
	mapping := f.String("mapping", "", "column mapping, by name or path (default: found from the content)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			*path = args[0]
		}
		if *path == "" {
			return errors.New("give a trace as FILE")
		}
		trace, err := formats.ReadTrace(*path, *mapping)
		if err != nil {
			return err
		}
		return format.Write(cmd.OutOrStdout(), traceinfo.Of(trace))
	}
	return cmd
}

func traceRecord() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record",
		Short: "Write a cluster's pod history as a trace, until stopped",
		Long: "Write a cluster's pod history as a trace, until stopped.\n\n" +
			"The file is whole at every moment. Run the same command again to add to it.",
		Example: "  berth trace record --kubeconfig ~/.kube/config --out pods.csv",
		Args:    cobra.NoArgs,
	}
	var target kube.Target
	bindTarget(cmd.Flags(), &target)
	out := cmd.Flags().String("out", "", "the CSV file to write, or to add to")
	require(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := target.Connect(new(objects.Converter))
		if err != nil {
			return err
		}
		return record.Run(cmd.Context(), client, *out)
	}
	return cmd
}
