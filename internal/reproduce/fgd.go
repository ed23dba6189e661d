package reproduce

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/internal/evaluate"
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
	if r.Size == "smoke" {
		fleet = fleet.Sample(workload.NewRand(r.Seed, 0), 60)
		pods = pods.Scaled(workload.NewRand(r.Seed, 0), 0.05)
	}
	earlier, later := pods.Part(0, 0.5), pods.Part(0.5, 1)
	tuned, err := r.trainOn("tuned", settings{"from": "pack", "steps": sized(r, 1000, 80_000_000, 200_000_000), "validation-episodes": sized(r, 2, 32, 64)},
		func(seed uint64) (scenario.Episode, error) {
			rng := workload.NewRand(seed, 1)
			nodes := fleet.Sample(rng, 150)
			return newInflation(nodes, earlier, earlier.Drawn(rng, 1), rng), nil
		})
	if err != nil {
		return err
	}
	others, err := r.Finder.FindAll(r.ctx, "pack", []string{"pack", "fgd", "random", "dot-product", "best-fit", "first-fit"})
	if err != nil {
		return err
	}
	policies := append([]evaluate.Policy{tuned.Policy, {Name: "their-best-fit", New: func(uint64) decide.Policy { return theirBestFit{} }}}, others...)
	var runs [2]*evaluate.Comparison
	for i, trace := range []*workload.Trace{pods, later} {
		title := []string{"The protocol, on all pods.", "The protocol on the later half of the pods, which tuning did not see."}[i]
		load := &scenario.Load{Notes: []string{fmt.Sprintf("%d pods on %d nodes. The published figures are for 8,152 pods.", len(trace.Jobs), len(fleet.Hosts))},
			Source: func(seed uint64) (scenario.Episode, error) {
				return newInflation(fleet, trace, trace, workload.NewRand(seed, 1)), nil
			}}
		if runs[i], err = r.play(title, evaluate.Plan{Scenario: "pack", Load: load, Policies: policies, Against: "fgd", Seeds: sized(r, 2, 10, 10)}); err != nil {
			return err
		}
	}
	for _, published := range []struct {
		policy string
		at     [2]float64
	}{{"their-best-fit", [2]float64{92.86, 93.08}}, {"fgd", [2]float64{95.23, 95.39}}, {"random", [2]float64{86.30, 87.47}}} {
		for i, metric := range allocated {
			got := value(runs[0], published.policy, metric)
			r.claim(fmt.Sprintf("GPUs allocated by %s at %g%% of demand, within 0.5 points", published.policy, 100*demands[i]),
				fmt.Sprintf("%.2f%%", published.at[i]), math.Abs(got-published.at[i]) <= 0.5, "%.2f%%", got)
		}
	}
	lead := func(c *evaluate.Comparison, policy, other string) float64 {
		return value(c, policy, allocated[1]) - value(c, other, allocated[1])
	}
	r.claim("FGD allocates more than BestFit", "+2.31 points", lead(runs[0], "fgd", "their-best-fit") > 0, "%+.2f points", lead(runs[0], "fgd", "their-best-fit"))
	for i, c := range runs {
		which := []string{"all pods", "the later half"}[i]
		r.claim("Berth's tuned model allocates 0.7 points more than FGD, on "+which, "(our aim)", lead(c, "tuned", "fgd") >= 0.7,
			"%+.2f points (the shipped model: %+.2f)", lead(c, "tuned", "fgd"), lead(c, "pack", "fgd"))
		r.charts = append(r.charts, c.Bars("GPUs left idle at 130% of demand, on "+which, "idle_percent"))
	}
	r.curveChart("Tuning on the earlier half of the pods", "minus the cost on validation episodes", validated, tuned)
	return nil
}

func readFGD(dir string) (*workload.Fleet, *workload.Trace, error) {
	fleet, err := formats.ReadFleet(filepath.Join(dir, "openb_node_list_gpu_node.csv"), "")
	if err != nil {
		return nil, nil, err
	}
	found, _ := filepath.Glob(filepath.Join(dir, "openb_pod_list_default.csv*")) // gzipped or not
	pods, err := formats.ReadTrace(append(found, filepath.Join(dir, "openb_pod_list_default.csv"))[0], "alibaba-gpu-2023-shared")
	if err != nil {
		return nil, nil, err
	}
	if !slices.Equal(fleet.Resources, pods.Resources) || !slices.ContainsFunc(pods.Jobs[:len(pods.Jobs)/2], wantsGPU) || !slices.ContainsFunc(pods.Jobs[len(pods.Jobs)/2:], wantsGPU) {
		return nil, nil, fmt.Errorf("%s does not hold Alibaba's GPU nodes and pods", dir)
	}
	return fleet.For(pods), pods, nil
}
