package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/report"
)

func evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "eval",
		Short:   "Compare policies on identical arrivals",
		Example: "  berth eval --scenario pack --policy pack,best-fit --trace vms.csv --hosts hosts.csv --durations noisy",
		Args:    cobra.NoArgs,
	}
	f := cmd.Flags()
	var load loadFlags
	load.bind(f)
	format, page := formatFlag(f), reportFlag(f)
	policies := f.StringSlice("policy", nil, "models, baselines or .onnx files (default: the shipped model and every baseline)")
	against := f.String("against", "", "policy that differences are taken from (default: the scenario's fallback heuristic, or the first)")
	present := f.String("present", "", "the policy that you run today, for the report's verdict (default for pack: least-allocated, as kube-scheduler)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, name := cmd.Context(), *load.name
		s, finder, err := load.open(ctx)
		if err := cmp.Or(err, page.check()); err != nil {
			return err
		}
		if len(*policies) == 0 {
			*policies = evaluate.Everything(name)
		}
		if *against != "" && !slices.Contains(*policies, *against) {
			return fmt.Errorf("--against %q is not among the policies %q", *against, *policies)
		}
		plan := evaluate.Plan{Scenario: name, FirstSeed: load.firstSeed, Against: cmp.Or(*against, s.Rules().Heuristic)}
		plan.Policies, err = finder.FindAll(ctx, name, *policies)
		if *present = cmp.Or(*present, s.Rules().Usual); err == nil && *page != "" { // its verdict needs every heuristic
			plan.Others, err = finder.FindAll(ctx, name, append(baselines.Names(name), *present))
		}
		if err == nil {
			plan.Load, err = s.Load(load.input)
		}
		if err != nil {
			return err
		}
		plan.Seeds = cmp.Or(load.seeds, plan.Load.Seeds, 10)
		comparison, err := evaluate.Compare(ctx, plan)
		if err != nil {
			return err
		}
		return errors.Join(format.Write(cmd.OutOrStdout(), comparison.First(len(*policies))), page.write(func() *report.Page { return comparison.Page(*present) }))
	}
	return cmd
}
