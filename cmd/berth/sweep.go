package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/sweep"
)

func sweepCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep FILE",
		Short: "Train or evaluate over a grid of seeds, settings and traces",
		Long: "Train or evaluate over a grid of seeds, settings and traces.\n\n" +
			"Finished runs are never done again. " +
			"With --indexes, several processes share the runs, and --merge prints them all.",
		Example: "  berth sweep examples/sweep.yaml --out runs/sweep",
		Args:    cobra.ExactArgs(1),
	}
	f := cmd.Flags()
	var share sweep.Share
	f.IntVar(&share.Index, "index", 0, "which of the --indexes processes this is, from 0")
	f.IntVar(&share.Of, "indexes", 1, "processes that share the runs")
	dir := f.String("out", "", "folder of the runs")
	format := formatFlag(f)
	merge := f.Bool("merge", false, "run nothing, and print every run's results")
	require(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := sweep.Read(args[0], func(command, flag string) bool {
			sub, _, err := cmd.Root().Find([]string{command})
			return err == nil && hasFlag(sub, flag)
		})
		if err := cmp.Or(err, needs(f, !*merge, "runs to do; leave out --merge", "index", "indexes")); err != nil {
			return err
		}
		if !*merge {
			runner := sweep.Runner{Dir: *dir, Share: share, Log: cmd.ErrOrStderr(), Berth: runQuietly}
			err := runner.Run(cmd.Context(), s)
			if err != nil || share.Of > 1 { // the other shares may not have finished
				return err
			}
		}
		merged, err := s.Merge(*dir)
		if err != nil {
			return err
		}
		return format.Write(cmd.OutOrStdout(), merged)
	}
	return cmd
}

// runQuietly runs a command line in this process, with no progress shown.
func runQuietly(ctx context.Context, args []string, out io.Writer) error {
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(out)
	root.SetErr(io.Discard)
	return root.ExecuteContext(ctx)
}
