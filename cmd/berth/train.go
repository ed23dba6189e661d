package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/berth/berth/export"
	"github.com/berth/berth/internal/progress"
	"github.com/berth/berth/internal/training"
	"github.com/berth/berth/models/ort"
	"github.com/berth/berth/models/store"
	"github.com/berth/berth/trainer"
	"github.com/berth/berth/trainer/checkpoint"
)

// modelFile is the name of the model in a run's folder.
const modelFile = "model.onnx"

func trainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "train",
		Short: "Train a policy and export it as DIR/model.onnx",
		Long: "Train a policy and export it as DIR/model.onnx.\n\n" +
			"Settings that are not given come from the shipped model's config, so the defaults rebuild that model.\n" +
			"With --trace it fine-tunes that model on the earlier part, and ends with a comparison on the last.\n" +
			"Run the same command again to resume an interrupted run.",
		Example: "  berth train --scenario pack --out runs/pack\n" +
			"  berth train --trace pods.csv --hosts nodes.json --out runs/mine",
		Args: cobra.NoArgs,
	}
	f := cmd.Flags()
	setup := training.New()
	job := &setup.Job
	f.AddFlagSet(setup.Flags)
	f.StringVar(&job.Dir, "out", "", "folder for the checkpoint, the learning curve and the model")
	f.DurationVar(&job.Interval, "checkpoint-interval", 5*time.Second, "most training that an interruption can lose")
	var library ort.Library
	bindLibrary(f, &library)
	format := formatFlag(f)
	page := reportFlag(f)
	compare := f.Bool("compare", false, "end with a comparison on generated load too")
	require(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmp.Or(setup.Prepare(), page.check(), checkRunFolder(job.Dir)); err != nil {
			return err
		}
		cmd.PrintErrln(escaped(setup.Note) + ".")
		warnOfUnused(cmd, setup, *compare || *page != "")
		last, err := train(cmd, job)
		if err != nil {
			return err
		}
		path := filepath.Join(job.Dir, modelFile)
		if setup.Test == nil && !*compare && *page == "" {
			_, err := writeModel(cmd.OutOrStdout(), last, path)
			return err
		}
		file, err := writeModel(cmd.ErrOrStderr(), last, path)
		if err != nil {
			return err
		}
		review, err := setup.Review(cmd.Context(), library, file)
		if err != nil {
			return err
		}
		review.Curve = last.Curve
		return errors.Join(format.Write(cmd.OutOrStdout(), review), page.write(review.Page))
	}
	return cmd
}

// warnOfUnused names the flags that were typed and that the run does not use. They are no errors, since one
// command line may serve for several learners.
func warnOfUnused(cmd *cobra.Command, setup *training.Setup, compares bool) {
	unused := setup.Unused()
	if setup.Test == nil && !compares {
		unused["format"] = "there is no comparison to print; add --compare"
	}
	for _, flag := range slices.Sorted(maps.Keys(unused)) {
		if isTyped(cmd.Flags(), flag) {
			cmd.PrintErrf("berth: warning: --%s is not used: %s\n", flag, unused[flag])
		}
	}
}

// train runs a job with a progress bar, and returns its last checkpoint.
func train(cmd *cobra.Command, job *trainer.Job) (*checkpoint.Checkpoint, error) {
	bar := progress.New(cmd.ErrOrStderr(), job.Steps)
	job.Progress = bar.Update
	last, err := trainer.Train(cmd.Context(), job)
	bar.Close()
	if errors.Is(err, context.Canceled) {
		return nil, fmt.Errorf("interrupted; run the same command to resume: %w", err)
	}
	if err != nil {
		return nil, err
	}
	cmd.PrintErrln(training.Progress(last))
	return last, nil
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
		if err := cmp.Or(err, checkModelFile(*out)); err != nil {
			return err
		}
		_, err = writeModel(cmd.OutOrStdout(), c, *out)
		return err
	}
	return cmd
}

// writeModel exports a checkpoint, says where and as which version, and returns the file.
func writeModel(out io.Writer, c *checkpoint.Checkpoint, path string) ([]byte, error) {
	file, err := export.ONNX(c)
	if err != nil {
		return nil, fmt.Errorf("exporting: %w", err)
	}
	if err := renameio.WriteFile(path, file, 0o644); err != nil {
		return nil, err
	}
	_, err = fmt.Fprintf(out, "%s version %s\n", path, store.Version(file))
	return file, err
}
