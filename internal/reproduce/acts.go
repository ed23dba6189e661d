package reproduce

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/internal/evaluate"
)

func acTS(r *run) error {
	r.Paper = "AC-TS: batch tasks beside online services, by A2C"
	trace, err := r.trace("alibaba-2017/jobs.csv.gz")
	if err != nil {
		return err
	}
	online, err := r.trace("cluster-load-curves")
	if err != nil {
		return err
	}
	base := settings{"scenario": "colocate", "trace": trace, "colocate-online": online}
	// The paper's rates come first, then the others of its two sweeps, and last REINFORCE.
	rates := [][2]float64{{0.0003, 0.003}, {0.0003, 0.001}, {0.0003, 0.005}, {0.0001, 0.003}, {0.0005, 0.003}, {0.001, 0.003}}
	trained, err := parallel.Map(r.ctx, len(rates)+1, func(_ context.Context, i int) (learned, error) {
		s := base.with(settings{"steps": sized(r, 1500, 300_000, 1_000_000), "colocate-tasks": sized(r, 500, 1000, 2500)})
		if i == len(rates) {
			return r.train("reinforce", s.with(settings{"algo": "reinforce"}))
		}
		return r.train(fmt.Sprint(rates[i][0], " / ", rates[i][1]), s.with(settings{"algo": "a2c", "rate": rates[i][0], "critic-rate": rates[i][1]}))
	})
	if err != nil {
		return err
	}
	ours, reinforce := trained[0].Policy, trained[len(rates)].Policy
	ours.Name = "ac-ts"
	rivals := []string{"first-fit", "random", "shortest-first", "least-cost-first", "round-robin"}
	counts := []float64{500, 1000, 1500, 2000, 2500}
	sweep := make([]*evaluate.Comparison, len(counts))
	for i, tasks := range counts {
		sweep[i], err = r.compare(fmt.Sprintf("%g tasks.", tasks), base.with(settings{"colocate-tasks": tasks}), sized(r, 1, 20, 100),
			[]evaluate.Policy{ours, reinforce}, append(rivals, "longest-first", "critical-first", "colocate")...)
		if err != nil {
			return err
		}
	}
	rivals = append(rivals, "reinforce")

	const makespan = "makespan_seconds"
	best := lowest(sweep[0], makespan, 1, rivals...)
	gap := change(sweep[0], "ac-ts", best, makespan)
	r.claim("Makespan level with the rest at 500 tasks", "about equal", math.Abs(gap) <= 5, "%+.1f%% against the best, %s", gap, best)
	for _, claim := range []struct {
		what, metric string
		sign         float64
	}{{"Lowest makespan", makespan, 1}, {"Highest CPU utilisation", "cpu_utilisation_percent", -1}, {"Highest memory utilisation", "memory_utilisation_percent", -1}} {
		won, best := wins(sweep[2:], "ac-ts", claim.metric, claim.sign, rivals...), lowest(sweep[4], claim.metric, claim.sign, rivals...)
		r.claim(claim.what+" from 1,500 to 2,500 tasks", "at all 3 sizes", won == 3, "at %d; at 2,500, %+.1f%% against %s", won, change(sweep[4], "ac-ts", best, claim.metric), best)
		r.sweepChart(strings.TrimPrefix(strings.TrimPrefix(claim.what, "Lowest "), "Highest ")+" (figure 4)", "tasks", claim.metric, counts, sweep)
	}
	for i, sweep := range [][]learned{trained[:3], append(trained[:1:1], trained[3:len(rates)]...)} {
		which := []string{"critic", "actor"}[i]
		top := slices.MaxFunc(sweep, func(a, b learned) int { return cmp.Compare(a.final(reward), b.final(reward)) })
		r.claim("The best learning rates in the "+which+"'s sweep", trained[0].Name, top.Name == trained[0].Name, "%s (reward %.4f, against %.4f)", top.Name, top.final(reward), trained[0].final(reward))
		r.curveChart(fmt.Sprintf("Reward by the %s's rate, as actor / critic (figure %d)", which, i+2), "reward a task", reward, sweep...)
	}
	return nil
}
