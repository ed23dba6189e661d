package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/berth/berth/export"
	"github.com/berth/berth/internal/progress"
	"github.com/berth/berth/internal/training"
	"github.com/berth/berth/models/store"
	"github.com/berth/berth/trainer"
	"github.com/berth/berth/trainer/checkpoint"
)

func trainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "train",
		Short: "Train a policy and export it as DIR/model.onnx",
		Long: "Train a policy and export it as DIR/model.onnx.\n\n" +
			"Settings that are not given come from the shipped model's config, so the defaults rebuild that model.\n" +
			"Run the same command again to resume an interrupted run.",
		Example: "  berth train --scenario pack --out runs/pack",
		Args:    cobra.NoArgs,
	}
	f := cmd.Flags()
	setup := training.New()
	job := &setup.Job
	f.AddFlagSet(setup.Flags)
	f.StringVar(&job.Dir, "out", "", "folder for the checkpoint, the learning curve and the model")
	f.DurationVar(&job.Interval, "checkpoint-interval", 5*time.Second, "most training that an interruption can lose")
	require(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := setup.Prepare(); err != nil {
			return err
		}
		cmd.PrintErrln(setup.Note)
		bar := progress.New(cmd.ErrOrStderr(), job.Steps)
		job.Progress = bar.Update
		last, err := trainer.Train(cmd.Context(), job)
		bar.Close()
		if errors.Is(err, context.Canceled) {
			return fmt.Errorf("interrupted; run the same command to resume: %w", err)
		} else if err != nil {
			return err
		}
		cmd.PrintErrf("Best validation cost %.5g, from %.5g at the start.\n", last.BestCost, last.Curve[0].Validation)
		return writeModel(cmd, last, filepath.Join(job.Dir, "model.onnx"))
	}
	return cmd
}

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export DIR",
		Short: "Write the best network of a training run as an ONNX file",
		Args:  cobra.ExactArgs(1),
	}
	out := cmd.Flags().String("out", "", "the .onnx file to write")
	require(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := checkpoint.Load(args[0])
		if err != nil {
			return err
		}
		return writeModel(cmd, c, *out)
	}
	return cmd
}

func writeModel(cmd *cobra.Command, c *checkpoint.Checkpoint, path string) error {
	file, err := export.ONNX(c)
	if err != nil {
		return fmt.Errorf("exporting: %w", err)
	}
	if err := renameio.WriteFile(path, file, 0o644); err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s version %s\n", path, store.Version(file))
	return err
}
