package reproduce

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/colocate"
	"github.com/berth/berth/internal/evaluate"
)

// learningRates is a setting of A2C.
type learningRates struct{ actor, critic float64 }

// AC-TS's own rates, and the others of its two sweeps.
var (
	acTSRates       = learningRates{0.0003, 0.003}
	acTSCriticSweep = []learningRates{{0.0003, 0.001}, {0.0003, 0.005}}
	acTSActorSweep  = []learningRates{{0.0001, 0.003}, {0.0005, 0.003}, {0.001, 0.003}}
)

// acTSTasks is the number of tasks in each experiment.
var acTSTasks = []float64{500, 1000, 1500, 2000, 2500}

// acTSLearners is everything that is trained for AC-TS. Each sweep begins with the paper's own rates.
type acTSLearners struct {
	own, reinforce          learned
	criticSweep, actorSweep []learned
}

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
	trained, err := trainACTS(r, base)
	if err != nil {
		return err
	}
	ours := []evaluate.Policy{trained.own.Policy, trained.reinforce.Policy}
	ours[0].Name = "ac-ts"
	rivals := []string{"first-fit", "random", "shortest-first", "least-cost-first", "round-robin"}
	others := append(rivals, "longest-first", "critical-first", "colocate")
	sweep := make([]*evaluate.Comparison, len(acTSTasks))
	for i, tasks := range acTSTasks {
		s := base.with(settings{"colocate-tasks": tasks})
		sweep[i], err = r.compare(fmt.Sprintf("%g tasks.", tasks), s, sized(r, 1, 20, 100), ours, others...)
		if err != nil {
			return err
		}
	}
	acTSClaims(r, sweep, append(rivals, "reinforce"))
	rateClaim(r, "critic", 2, trained.criticSweep)
	rateClaim(r, "actor", 3, trained.actorSweep)
	return nil
}

// trainACTS trains A2C at each pair of rates, and REINFORCE.
func trainACTS(r *run, base settings) (acTSLearners, error) {
	base = base.with(settings{
		"steps":          sized(r, 1500, 300_000, 1_000_000),
		"colocate-tasks": sized(r, 500, 1000, 2500),
	})
	rates := slices.Concat([]learningRates{acTSRates}, acTSCriticSweep, acTSActorSweep)
	trained, err := parallel.Map(r.ctx, len(rates)+1, func(_ context.Context, i int) (learned, error) {
		if i == len(rates) {
			return r.train("reinforce", base.with(settings{"algo": "reinforce"}))
		}
		name := fmt.Sprint(rates[i].actor, " / ", rates[i].critic)
		return r.train(name, base.with(settings{"algo": "a2c", "rate": rates[i].actor, "critic-rate": rates[i].critic}))
	})
	if err != nil {
		return acTSLearners{}, err
	}
	firstActor := 1 + len(acTSCriticSweep)
	return acTSLearners{
		own:         trained[0],
		criticSweep: trained[:firstActor],
		actorSweep:  slices.Concat(trained[:1], trained[firstActor:len(rates)]),
		reinforce:   trained[len(rates)],
	}, nil
}

// acTSClaims judges AC-TS against its rivals, given an experiment for each of acTSTasks.
func acTSClaims(r *run, sweep []*evaluate.Comparison, rivals []string) {
	const levelPercent = 5
	rival := best(sweep[0], colocate.MakespanSeconds, rivals...)
	gap := change(sweep[0], "ac-ts", rival, colocate.MakespanSeconds)
	r.claim("Makespan level with the rest at 500 tasks", "about equal", math.Abs(gap) <= levelPercent,
		"%+.1f%% against the best, %s", gap, rival)

	large := sweep[slices.Index(acTSTasks, 1500):]
	largest := sweep[len(sweep)-1]
	for _, claim := range []struct {
		superlative, what string
		metric            scenario.Measure
	}{
		{"Lowest", "makespan", colocate.MakespanSeconds},
		{"Highest", "CPU utilisation", colocate.CPUUtilisationPercent},
		{"Highest", "memory utilisation", colocate.MemoryUtilisationPercent},
	} {
		won := wins(large, "ac-ts", claim.metric, rivals...)
		rival := best(largest, claim.metric, rivals...)
		r.claim(claim.superlative+" "+claim.what+" from 1,500 to 2,500 tasks", "at all 3 sizes", won == len(large),
			"at %d; at 2,500, %+.1f%% against %s", won, change(largest, "ac-ts", rival, claim.metric), rival)
		r.sweepChart(claim.what+" (figure 4)", "tasks", claim.metric, acTSTasks, sweep)
	}
}

// rateClaim checks that the paper's rates, the first of a sweep of one network's rate, earn the most reward.
func rateClaim(r *run, network string, figure int, sweep []learned) {
	own := sweep[0]
	top := slices.MaxFunc(sweep, func(a, b learned) int { return cmp.Compare(a.final(reward), b.final(reward)) })
	r.claim("The best learning rates in the "+network+"'s sweep", own.Name, top.Name == own.Name,
		"%s (reward %.4f, against %.4f)", top.Name, top.final(reward), own.final(reward))
	title := fmt.Sprintf("Reward by the %s's rate, as actor / critic (figure %d)", network, figure)
	r.curveChart(title, "reward a task", reward, sweep...)
}
