package reproduce

import (
	"cmp"
	"fmt"
	"slices"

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

var (
	// acTSTasks is the number of tasks in each experiment.
	acTSTasks = []float64{500, 1000, 1500, 2000, 2500}
	// acTSHeuristics is those that the paper compares with, and acTSStrong is those that look ahead.
	acTSHeuristics = []string{"first-fit", "random", "shortest-first", "least-cost-first", "round-robin"}
	acTSStrong     = []string{"longest-first", "critical-first", "colocate"}
)

// acTSLearners is everything that is trained for AC-TS.
type acTSLearners struct {
	own, reinforce          *team
	criticSweep, actorSweep []*team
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
	untrained, err := r.untrained(trained.own)
	if err != nil {
		return err
	}
	ours := []evaluate.Policy{trained.own.as("ac-ts"), untrained, trained.reinforce.as("reinforce")}
	sweep := make([]experiment, len(acTSTasks))
	for i, tasks := range acTSTasks {
		sweep[i], err = r.compare(fmt.Sprintf("%g tasks.", tasks), base.with(settings{"colocate-tasks": tasks}),
			sized(r, 1, 4, 10), ours, slices.Concat(acTSHeuristics, acTSStrong)...)
		if err != nil {
			return err
		}
	}
	acTSClaims(r, sweep, trained)
	rateClaim(r, "critic", 2, trained.own, trained.criticSweep)
	rateClaim(r, "actor", 3, trained.own, trained.actorSweep)
	r.standing("Makespan at 2,000 tasks", sweep[slices.Index(acTSTasks, 2000)], trained.own, "ac-ts",
		colocate.MakespanSeconds, append([]string{"untrained"}, acTSStrong...)...)
	return nil
}

// trainACTS trains REINFORCE, and A2C at each pair of rates.
func trainACTS(r *run, base settings) (acTSLearners, error) {
	base = base.with(r.steps(1500, 1_000_000)).with(settings{"colocate-tasks": sized(r, 200, 1000, 2500)})
	var recipes []recipe
	for _, rates := range slices.Concat([]learningRates{acTSRates}, acTSCriticSweep, acTSActorSweep) {
		recipes = append(recipes, recipe{
			name:     fmt.Sprint("a2c at ", rates.actor, " / ", rates.critic),
			settings: base.with(settings{"algo": "a2c", "rate": rates.actor, "critic-rate": rates.critic}),
		})
	}
	reinforce := recipe{name: "reinforce", settings: base.with(settings{"algo": "reinforce"})}
	teams, err := r.train(append(recipes, reinforce)...)
	if err != nil {
		return acTSLearners{}, err
	}
	sweeps := teams[1:len(recipes)]
	return acTSLearners{
		own:         teams[0],
		criticSweep: sweeps[:len(acTSCriticSweep)],
		actorSweep:  sweeps[len(acTSCriticSweep):],
		reinforce:   teams[len(recipes)],
	}, nil
}

// acTSClaims judges AC-TS against its rivals, given an experiment for each of acTSTasks.
func acTSClaims(r *run, sweep []experiment, trained acTSLearners) {
	const levelPercent = 5
	rivals := append([]string{"reinforce"}, acTSHeuristics...)
	smallest := sweep[0]
	gap := smallest.change("ac-ts", smallest.best(colocate.MakespanSeconds, rivals...), colocate.MakespanSeconds)
	r.claim("Makespan level with the rest at 500 tasks", "about equal",
		smallest.againstBest("ac-ts", colocate.MakespanSeconds, rivals...),
		ifLearned(gap.near(0, levelPercent), trained.own, trained.reinforce))

	large := sweep[slices.Index(acTSTasks, 1500):]
	for _, claim := range []struct {
		superlative, what string
		metric            scenario.Measure
	}{
		{"Lowest", "makespan", colocate.MakespanSeconds},
		{"Highest", "CPU utilisation", colocate.CPUUtilisationPercent},
		{"Highest", "memory utilisation", colocate.MemoryUtilisationPercent},
	} {
		verdict, ours := beatsThroughout(large, "ac-ts", claim.metric, rivals...)
		r.claim(claim.superlative+" "+claim.what+" from 1,500 to 2,500 tasks", "at all 3 sizes", ours,
			ifLearned(verdict, trained.own, trained.reinforce))
		r.sweepChart(claim.what+" (figure 4)", "tasks", claim.metric, acTSTasks, sweep)
	}
}

// rateClaim judges whether the paper's rates earn more reward than the others in a sweep of one network's rate.
func rateClaim(r *run, network string, figure int, own *team, others []*team) {
	lead := func(other *team) estimate { return own.final(reward).percentOver(other.final(reward)) }
	var verdicts []string
	for _, other := range others {
		verdicts = append(verdicts, lead(other).above(0))
	}
	closest := slices.MinFunc(others, func(a, b *team) int { return cmp.Compare(lead(a).mean(), lead(b).mean()) })
	r.claim("The best learning rates in the "+network+"'s sweep", own.name,
		"reward "+lead(closest).percent()+" against "+closest.name, ifLearned(allOf(verdicts...), own))
	title := fmt.Sprintf("Reward by the %s's rate, as actor / critic (figure %d)", network, figure)
	r.curveChart(title, "reward a task", reward, append([]*team{own}, others...)...)
}
