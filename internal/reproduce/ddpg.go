package reproduce

import (
	"context"
	"fmt"
	"math"

	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/dispatch"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/trainer/checkpoint"
)

var (
	// ddpgRates is the tasks that arrive each second in each experiment.
	ddpgRates = []float64{8, 10, 12, 14, 16}
	// ddpgHeuristics is the heuristics that the paper compares with.
	ddpgHeuristics = []string{"random", "round-robin", "first-idle"}
)

// dispatchers is the paper's two learners, trained at one arrival rate.
type dispatchers struct {
	rate      float64
	ddpg, dqn learned
}

func ddpg(r *run) error {
	r.Paper = "DDPG: energy-aware dispatch with admission control and priorities"
	if r.Traces != "" {
		r.Notes = append(r.Notes, "This paper's load is synthetic, so no trace is used.")
	}
	trained, err := trainDispatchers(r)
	if err != nil {
		return err
	}
	sweep := make([]*evaluate.Comparison, len(trained))
	for i, d := range trained {
		sweep[i], err = d.compare(r, fmt.Sprintf("%g tasks a second.", d.rate), nil)
		if err != nil {
			return err
		}
	}
	busiest := trained[len(trained)-1]
	_, err = busiest.compare(r, "16 a second, collected and ordered in windows of 0.25 s.",
		settings{"dispatch-window": 0.25})
	if err != nil {
		return err
	}
	_, err = busiest.compare(r, "24 a second, 90% of them compute, with the learners trained at 16.",
		settings{"dispatch-rate": 24, "dispatch-compute-share": 0.9})
	if err != nil {
		return err
	}
	ddpgClaims(r, sweep, busiest)
	ddpgCharts(r, sweep, trained)
	return nil
}

// trainDispatchers trains both learners at each of ddpgRates.
func trainDispatchers(r *run) ([]dispatchers, error) {
	algos := []string{"ddpg", "dqn"}
	steps := sized(r, 100, 20_000, 100_000)
	all, err := parallel.Map(r.ctx, len(algos)*len(ddpgRates), func(_ context.Context, i int) (learned, error) {
		algo := algos[i%len(algos)]
		rate := ddpgRates[i/len(algos)]
		s := settings{"scenario": "dispatch", "algo": algo, "dispatch-rate": rate, "steps": steps}
		return r.train(fmt.Sprintf("%s at %g/s", algo, rate), s)
	})
	if err != nil {
		return nil, err
	}
	trained := make([]dispatchers, len(ddpgRates))
	for i, rate := range ddpgRates {
		pair := all[i*len(algos):]
		trained[i] = dispatchers{rate: rate, ddpg: pair[0], dqn: pair[1]}
	}
	return trained, nil
}

// compare runs the learners and the heuristics at the learners' own rate, unless more says otherwise.
func (d dispatchers) compare(r *run, title string, more settings) (*evaluate.Comparison, error) {
	ours := []evaluate.Policy{d.ddpg.Policy, d.dqn.Policy}
	ours[0].Name = "ddpg"
	ours[1].Name = "dqn"
	s := settings{"scenario": "dispatch", "dispatch-tasks": sized(r, 500, 20_000, 500_000), "dispatch-rate": d.rate}
	others := append(ddpgHeuristics, "earliest-finish", "dispatch")
	return r.compare(title, s.with(more), sized(r, 2, 10, 10), ours, others...)
}

// ddpgClaims judges DDPG, given an experiment for each of ddpgRates and the learners of the last.
func ddpgClaims(r *run, sweep []*evaluate.Comparison, busiest dispatchers) {
	rivals := append(ddpgHeuristics, "dqn")
	lowestAtAll := func(what string, metric scenario.Measure, experiments []*evaluate.Comparison) {
		won := wins(experiments, "ddpg", metric, rivals...)
		r.claim(what, fmt.Sprintf("at all %d rates", len(experiments)), won == len(experiments), "at %d", won)
	}
	at8 := sweep[0]
	at16 := sweep[len(sweep)-1]

	lowestAtAll("Lowest response", scenario.MeanResponseSeconds, sweep)
	random := value(at16, "random", scenario.MeanResponseSeconds)
	r.claim("Random's response at 16/s, within 3%", "1.66 s", math.Abs(random/1.66-1) <= 0.03, "%.3f s", random)
	ours := value(at16, "ddpg", scenario.MeanResponseSeconds)
	r.claim("DDPG's response at 16/s, or less", "0.66 s", ours <= 0.66,
		"%.3f s (earliest-finish: %.3f s)", ours, value(at16, "earliest-finish", scenario.MeanResponseSeconds))
	responseGap := change(at16, "ddpg", "dqn", scenario.MeanResponseSeconds)
	r.claim("Response against DQN's at 16/s", "-15%", responseGap <= -15, "%+.1f%%", responseGap)

	lowestAtAll("Lowest energy from 10/s up", scenario.EnergyKWh, sweep[1:])
	energyGap := change(at8, "dqn", "ddpg", scenario.EnergyKWh)
	r.claim("DQN needs less energy at 8/s", "less", energyGap < 0, "%+.2f%%", energyGap)

	lowestAtAll("Lowest deviation of utilisation", dispatch.UtilisationDeviationPercent, sweep)
	ddpgSteps := busiest.ddpg.settled(validated)
	dqnSteps := busiest.dqn.settled(validated)
	r.claim("Converges faster than DQN at 16/s", "in about 5,000 steps", ddpgSteps < dqnSteps,
		"in %d steps, and DQN in %d", ddpgSteps, dqnSteps)
}

func ddpgCharts(r *run, sweep []*evaluate.Comparison, trained []dispatchers) {
	var actors []learned
	for _, d := range trained {
		actors = append(actors, d.ddpg)
	}
	busiest := trained[len(trained)-1]
	qValue := func(p checkpoint.Point) float64 { return -p.Loss } // the actor's loss is minus its Q-value
	r.curveChart("The actor's Q-value (figure 3)", "Q-value", qValue, actors...)
	r.curveChart("The critic's loss (figure 4)", "loss", valueLoss, actors...)
	r.curveChart("Loss of DDPG and DQN (figure 5)", "loss", valueLoss, busiest.ddpg, busiest.dqn)
	r.sweepChart("Response (figure 6)", "tasks a second", scenario.MeanResponseSeconds, ddpgRates, sweep)
	r.sweepChart("Energy (figure 7)", "tasks a second", scenario.EnergyKWh, ddpgRates, sweep)
	r.sweepChart("Deviation of utilisation", "tasks a second", dispatch.UtilisationDeviationPercent, ddpgRates, sweep)
}
