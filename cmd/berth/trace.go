package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/internal/traceinfo"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/kube/prom"
	"github.com/berth/berth/serve/kube/record"
)

func traceCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "trace", Short: "Describe a trace, or make one from Kubernetes or Prometheus"}
	cmd.AddCommand(traceInfo(), traceRecord(), traceImport())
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
		if err := needs(f, len(args) == 0, "FILE being left out", "trace"); err != nil {
			return err
		}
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
			"Its nodes go into a file beside it, such as pods.hosts.json, which berth eval finds by itself.\n" +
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

func traceImport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Write the history that Prometheus has from kube-state-metrics as a trace and a fleet",
		Example: "  berth trace import --prometheus http://localhost:9090 --days 7 --out pods.csv\n" +
			"  berth eval --trace pods.csv",
		Args: cobra.NoArgs,
	}
	var source prom.Source
	f := cmd.Flags()
	bindPrometheus(f, &source, "Prometheus to read")
	days := f.Float64("days", 7, "how far back to go")
	out := f.String("out", "", "the CSV file to write; the nodes go into a file beside it, such as pods.hosts.json")
	requirePositive(f, "days")
	require(cmd, "prometheus")
	require(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		const mostDays = 400
		if *days > mostDays {
			return fmt.Errorf("--days %g is over the limit of %d", *days, mostDays)
		}
		client, err := source.Connect()
		if err != nil {
			return err
		}
		summary, err := record.Import(cmd.Context(), client, time.Duration(*days*24*float64(time.Hour)), *out)
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), summary)
		}
		return err
	}
	return cmd
}
