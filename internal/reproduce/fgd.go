package reproduce

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/trainer"
)

// fgd follows the protocol of Weng et al. (USENIX ATC 2023) on Alibaba's GPU nodes and pods.
func fgd(r *run) error {
	r.Paper = "FGD: fragmentation gradient descent for shared GPUs"
	dir, err := r.trace("alibaba-gpu-2023")
	if err != nil || dir == "" {
		return errors.Join(errors.New("fgd needs --traces: a folder that holds alibaba-gpu-2023"), err)
	}
	fleet, pods, err := readFGD(dir)
	if err != nil {
		return err
	}
	if r.Size == sizeSmoke {
		const smokeNodes, smokeShare = 60, 0.05
		fleet = fleet.Sample(workload.NewRand(r.Seed, 0), smokeNodes)
		pods = pods.Scaled(workload.NewRand(r.Seed, 0), smokeShare)
	}
	tuned, err := tuneForFGD(r, fleet, pods.Part(0, 0.5))
	if err != nil {
		return err
	}
	others, err := r.Finder.FindAll(r.ctx, "pack",
		[]string{"pack", "fgd", "random", "dot-product", "best-fit", "first-fit"})
	if err != nil {
		return err
	}
	bestFit := evaluate.Policy{Name: "their-best-fit", New: func(uint64) decide.Policy { return theirBestFit{} }}
	policies := append([]evaluate.Policy{tuned.as("tuned"), bestFit}, others...)
	all, err := playFGD(r, "The protocol, on all pods.", fleet, pods, policies)
	if err != nil {
		return err
	}
	later, err := playFGD(r, "The protocol on the later half of the pods, which tuning did not see.",
		fleet, pods.Part(0.5, 1), policies)
	if err != nil {
		return err
	}
	fgdClaims(r, all)
	berthAgainstFGD(r, "all pods", all)
	berthAgainstFGD(r, "the later half", later)
	r.curveChart("Tuning on the earlier half of the pods", "minus validation cost", validated, tuned)
	return nil
}

// tuneForFGD trains the shipped model further, by the protocol on samples of the fleet.
func tuneForFGD(r *run, fleet *workload.Fleet, pods *workload.Trace) (*team, error) {
	const sampledNodes = 150
	s := settings{
		"from":                "pack",
		"steps":               sized(r, 1000, 6_000_000, 40_000_000),
		"validation-episodes": sized(r, 2, 32, 64),
	}
	source := func(seed uint64) (scenario.Episode, error) {
		rng := workload.NewRand(seed, 1)
		nodes := fleet.Sample(rng, sampledNodes)
		return newInflation(nodes, pods, pods.Drawn(rng, 1), rng), nil
	}
	r.Notes = append(r.Notes,
		"FGD has no network. Berth's own model is tuned once, so its intervals are over episodes.")
	teams, err := r.build(trainer.Train, 1, recipe{name: "tuned", settings: s, source: source})
	if err != nil {
		return nil, err
	}
	return teams[0], nil
}

// playFGD runs the protocol as one experiment.
func playFGD(
	r *run, title string, fleet *workload.Fleet, pods *workload.Trace, policies []evaluate.Policy,
) (experiment, error) {
	note := fmt.Sprintf("%d pods on %d nodes. The published figures are for 8,152 pods.",
		len(pods.Jobs), len(fleet.Hosts))
	source := func(seed uint64) (scenario.Episode, error) {
		return newInflation(fleet, pods, pods, workload.NewRand(seed, 1)), nil
	}
	return r.play(title, sized(r, 1, 2, 1), evaluate.Plan{
		Scenario: "pack",
		Load:     &scenario.Load{Notes: []string{note}, Source: source},
		Policies: policies,
		Against:  "fgd",
	})
}

// fgdClaims sets the published figures beside ours.
func fgdClaims(r *run, x experiment) {
	const tolerancePoints = 0.5
	for _, published := range []struct {
		policy  string
		percent [len(demands)]float64
	}{
		{"their-best-fit", [...]float64{92.86, 93.08}},
		{"fgd", [...]float64{95.23, 95.39}},
		{"random", [...]float64{86.30, 87.47}},
	} {
		for i, want := range published.percent {
			got := x.value(published.policy, allocated[i])
			what := fmt.Sprintf("GPUs allocated by %s at %g%% of demand, within %g points",
				published.policy, 100*demands[i], tolerancePoints)
			r.claim(what, fmt.Sprintf("%.2f%%", want), got.in(2, "%"), got.near(want, tolerancePoints))
		}
	}
	lead := x.value("fgd", allocated[atEnd]).minus(x.value("their-best-fit", allocated[atEnd]))
	r.claim("FGD allocates more than BestFit", "+2.31 points", lead.in(2, " points"), lead.above(0))
}

// berthAgainstFGD sets FGD against Berth's models on some of the pods.
func berthAgainstFGD(r *run, which string, x experiment) {
	r.standing("GPUs that FGD allocates, on "+which, x, nil, "fgd", allocated[atEnd], "pack", "tuned")
	r.charts = append(r.charts, x.bars("GPUs left idle at 130% of demand, on "+which, idlePercent, "fgd"))
}

// readFGD reads Alibaba's GPU nodes and pods from a folder.
func readFGD(dir string) (*workload.Fleet, *workload.Trace, error) {
	fleet, err := formats.ReadFleet(filepath.Join(dir, "openb_node_list_gpu_node.csv"), "")
	if err != nil {
		return nil, nil, err
	}
	path := filepath.Join(dir, "openb_pod_list_default.csv")
	if found, _ := filepath.Glob(path + "*"); len(found) > 0 { // it may be gzipped
		path = found[0]
	}
	pods, err := formats.ReadTrace(path, "alibaba-gpu-2023-shared")
	if err != nil {
		return nil, nil, err
	}
	half := len(pods.Jobs) / 2
	usable := slices.Equal(fleet.Resources, pods.Resources) &&
		slices.ContainsFunc(pods.Jobs[:half], wantsGPU) &&
		slices.ContainsFunc(pods.Jobs[half:], wantsGPU)
	if !usable {
		return nil, nil, fmt.Errorf("%s does not hold Alibaba's GPU nodes and pods", dir)
	}
	return fleet.For(pods), pods, nil
}
