package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/report"
	"github.com/berth/berth/internal/scenarios"
)

// evalFlags are the settings of berth eval.
type evalFlags struct {
	loadFlags
	policies         []string
	against, present string
	// rival is present, or the policy that is assumed in its place.
	rival evaluate.Rival
	batch int
	page  *reportFile
}

func evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Compare policies on identical arrivals",
		Example: "  berth eval --scenario pack --policy pack,best-fit " +
			"--trace vms.csv --hosts hosts.csv --durations noisy",
		Args: cobra.NoArgs,
	}
	f := cmd.Flags()
	var e evalFlags
	e.bind(f)
	format := formatFlag(f)
	e.page = reportFlag(f)
	f.StringSliceVar(&e.policies, "policy", nil,
		"models, baselines or .onnx files (default: the shipped model and every baseline)")
	f.StringVar(&e.against, "against", "",
		"policy that differences are taken from (default: the scenario's fallback heuristic, or the first)")
	f.StringVar(&e.present, "present", "",
		"the policy that you run today, for the report's verdict "+
			"(default for pack: least-allocated, as kube-scheduler)")
	f.IntVar(&e.batch, "batch-jobs", 1,
		"pack: most jobs of one instant that are placed as one request, as the server places a batch")
	scenarios.Give(f.Lookup("batch-jobs"), rules.Pack.Scenario)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		plan, err := e.plan(cmd.Context())
		if err != nil {
			return err
		}
		comparison, err := evaluate.Compare(cmd.Context(), plan)
		if err != nil {
			return err
		}
		printErr := format.Write(cmd.OutOrStdout(), comparison.First(len(plan.Policies)))
		pageErr := e.page.write(func() *report.Page { return comparison.Page(e.rival) })
		return errors.Join(printErr, pageErr)
	}
	return cmd
}

// plan checks the settings, fills in those that were not given, and returns the comparison to run.
func (e *evalFlags) plan(ctx context.Context) (plan evaluate.Plan, err error) {
	s, finder, err := e.open(ctx)
	if err != nil {
		return plan, err
	}
	if len(e.policies) == 0 {
		e.policies = slices.Concat(evaluate.Everything(e.name), e.movers())
	}
	e.rival = evaluate.Rival{Policy: e.present, Role: evaluate.StatedPresent}
	if e.present == "" {
		e.rival = evaluate.Rival{Policy: s.Rules().Usual, Role: evaluate.AssumedPresent}
	}
	if err := e.check(); err != nil {
		return plan, err
	}
	plan = evaluate.Plan{
		Scenario:  e.name,
		Against:   cmp.Or(e.against, s.Rules().Heuristic),
		FirstSeed: e.firstSeed,
		Batch:     e.batch,
	}
	plan.Policies, err = finder.FindAll(ctx, e.name, e.policies)
	if err != nil {
		return plan, err
	}
	if *e.page != "" { // the report's verdict needs every heuristic
		others := slices.Concat(baselines.Names(e.name), e.movers(), []string{e.rival.Policy})
		plan.Others, err = finder.FindAll(ctx, e.name, others)
		if err != nil {
			return plan, err
		}
	}
	plan.Load, err = s.Load(e.input)
	if err != nil {
		return plan, err
	}
	plan.Seeds = cmp.Or(e.seeds, plan.Load.Seeds, evaluate.DefaultSeeds)
	return plan, nil
}

// movers names the autoscalers' rules, which are rivals only where tasks may move.
func (e *evalFlags) movers() (names []string) {
	for _, b := range baselines.Autoscalers {
		if e.input.MoveCostHours.Known && b.Scenario == e.name {
			names = append(names, b.Name)
		}
	}
	return names
}

func (e *evalFlags) check() error {
	if e.against != "" && !slices.Contains(e.policies, e.against) {
		return fmt.Errorf("--against %q is not among the policies %q", e.against, e.policies)
	}
	if e.batch < 1 {
		return fmt.Errorf("--batch-jobs must be at least 1, not %d", e.batch)
	}
	return cmp.Or(needs(e.flags, *e.page != "", "--report", "present"), e.page.check())
}
