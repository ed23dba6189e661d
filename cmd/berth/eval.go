package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/all"
	"github.com/berth/berth/internal/evaluate"
)

func evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "eval",
		Short:   "Compare policies on identical arrivals",
		Example: "  berth eval --scenario pack --policy pack,best-fit --trace vms.csv --hosts hosts.csv --durations noisy",
		Args:    cobra.NoArgs,
	}
	f := cmd.Flags()
	var source modelFlags
	var input scenario.Input
	var plan evaluate.Plan
	scenarios := all.New()
	source.bind(f)
	scenarios.Flags(f)
	name, format := scenarioFlag(f), formatFlag(f)
	policies := f.StringSlice("policy", nil, "models, baselines or .onnx files (default: the shipped model and every baseline)")
	input.Flags(f)
	f.StringVar(&plan.Against, "against", "", "policy that differences are taken from (default: the scenario's usual heuristic, or the first)")
	f.IntVar(&plan.Seeds, "seeds", 0, "episodes to play (default 10, or 1 for a replay)")
	f.Uint64Var(&plan.FirstSeed, "first-seed", 1, "seed of the first episode")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		s, err := scenarios.Find(*name)
		if err != nil {
			return err
		}
		finder, err := source.finder(ctx)
		if err != nil {
			return err
		}
		if len(*policies) == 0 {
			*policies = evaluate.Everything(*name)
		}
		if plan.Policies, err = finder.FindAll(ctx, *name, *policies); err != nil {
			return err
		}
		if plan.Load, err = s.Load(input); err != nil {
			return err
		}
		plan.Scenario, plan.Seeds, plan.Against = *name, cmp.Or(plan.Seeds, plan.Load.Seeds, 10), cmp.Or(plan.Against, s.Rules().Heuristic)
		comparison, err := evaluate.Compare(ctx, plan)
		if err != nil {
			return err
		}
		return format.Write(cmd.OutOrStdout(), comparison)
	}
	return cmd
}
