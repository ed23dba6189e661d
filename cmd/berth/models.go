package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/internal/scenarios"
	"github.com/berth/berth/models"
)

func modelsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List, add, activate and roll back the versions in a model folder",
		Long: "List, add, activate and roll back the versions in a model folder.\n\n" +
			"A server on the same folder follows within a second.",
	}
	cmd.AddCommand(listModels(), addModel(), activateModel(), shadowModel(), rollbackModel(), trialModel())
	return cmd
}

// catalogAction is the work of a command on the model folder.
type catalogAction func(ctx context.Context, c *models.Catalog, args []string) error

// onCatalog completes a command that works on the model folder. Only add creates the folder.
func onCatalog(cmd *cobra.Command, run catalogAction) *cobra.Command {
	source := new(modelFlags)
	source.bind(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Name() == "add" && source.dir != "" {
			if err := os.MkdirAll(source.dir, 0o755); err != nil {
				return err
			}
		}
		catalog, err := source.catalog(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd.Context(), catalog, args)
	}
	return cmd
}

type modelList api.Models

func (l modelList) Tables() []output.Table { return []output.Table{l.CSV()} }

func (l modelList) CSV() output.Table {
	t := output.Table{Header: []string{"name", "scenario", "active", "shipped", "shadow", "stored", "error"}}
	for _, m := range l.Models {
		stored := strings.Join(m.Stored, " ")
		t.Rows = append(t.Rows, []any{m.Name, m.Scenario, m.Version, m.Shipped, m.Shadow, stored, m.Error})
	}
	return t
}

func listModels() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the models and their versions",
		Args:  cobra.NoArgs,
	}
	format := formatFlag(cmd.Flags())
	return onCatalog(cmd, func(_ context.Context, c *models.Catalog, _ []string) error {
		return format.Write(cmd.OutOrStdout(), modelList{Models: c.Describe(), Baselines: []api.Baseline{}})
	})
}

func addModel() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add FILE.onnx",
		Short: "Check a model, store it, and print its version",
		Args:  cobra.ExactArgs(1),
	}
	name := cmd.Flags().String("name", "",
		"name to store it under (default: its scenario's, so that it can replace the shipped model)")
	return onCatalog(cmd, func(ctx context.Context, c *models.Catalog, args []string) error {
		file, err := models.ReadFile(args[0])
		if err != nil {
			return err
		}
		m, err := models.Inspect(args[0], file)
		if err != nil {
			return err
		}
		version, err := c.Add(ctx, cmp.Or(*name, m.Rules.Scenario), file)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), version)
		return err
	})
}

// named returns the name and the version in the arguments [NAME] VERSION.
func named(c *models.Catalog, args []string) (name, version string, err error) {
	if len(args) == 2 {
		return args[0], args[1], nil
	}
	var names []string
	for _, m := range c.Describe() {
		if slices.Contains(m.Stored, args[0]) {
			names = append(names, m.Name)
		}
	}
	if len(names) != 1 {
		const words = "version %q is stored under the names %q: give one NAME and a stored VERSION"
		return "", "", fmt.Errorf(words, args[0], names)
	}
	return names[0], args[0], nil
}

func activateModel() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "activate [NAME] VERSION",
		Short: "Give a name's traffic to a stored version",
		Args:  cobra.RangeArgs(1, 2),
	}
	gate := evaluate.Gate{Scenarios: scenarios.New(), Log: os.Stderr}
	gated := cmd.Flags().Bool("gate", false,
		"refuse a version that does worse than the active one on identical arrivals")
	cmd.Flags().Float64Var(&gate.Tolerance, "gate-tolerance", evaluate.GateTolerance,
		"share by which its cost may be higher")
	scenarios.BindInput(cmd.Flags(), &gate.Input)
	return onCatalog(cmd, func(ctx context.Context, c *models.Catalog, args []string) error {
		name, version, err := named(c, args)
		unused := needs(cmd.Flags(), *gated, "--gate",
			"gate-tolerance", "trace", "hosts", "mapping", "durations", "move-cost-hours")
		if err := cmp.Or(unused, err); err != nil {
			return err
		}
		if *gated {
			return c.Activate(ctx, name, version, gate.Judge)
		}
		return c.Activate(ctx, name, version, nil)
	})
}

// argument returns the argument at a position, or otherwise if there are too few.
func argument(args []string, position int, otherwise string) string {
	if position < len(args) {
		return args[position]
	}
	return otherwise
}

func shadowModel() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shadow NAME [VERSION]",
		Short: "Run a stored version beside the active one or, with none, stop that",
		Args:  cobra.RangeArgs(1, 2),
	}
	return onCatalog(cmd, func(ctx context.Context, c *models.Catalog, args []string) error {
		return c.Shadow(ctx, args[0], argument(args, 1, ""))
	})
}

func rollbackModel() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback [NAME]",
		Short: "Return a name, by default pack, to the version that was active before",
		Args:  cobra.MaximumNArgs(1),
	}
	return onCatalog(cmd, func(ctx context.Context, c *models.Catalog, args []string) error {
		return c.Rollback(ctx, argument(args, 0, "pack"))
	})
}

// trialModel is what Berth runs, in a process of its own, on a model that it does not yet trust.
func trialModel() *cobra.Command {
	cmd := &cobra.Command{
		Use:    "trial NAME",
		Short:  "Check the model on standard input",
		Args:   cobra.ExactArgs(1),
		Hidden: true,
	}
	var source modelFlags
	bindLibrary(cmd.Flags(), &source.library)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := io.ReadAll(cmd.InOrStdin())
		if err != nil {
			return err
		}
		return models.Trial(cmd.Context(), source.library, args[0], file)
	}
	return cmd
}
