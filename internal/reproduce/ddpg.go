package reproduce

import (
	"fmt"
	"slices"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/dispatch"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/trainer/checkpoint"
)

var (
	// ddpgRates is the tasks that arrive each second in each experiment.
	ddpgRates = []float64{8, 10, 12, 14, 16}
	// ddpgHeuristics is those that the paper compares with, and ddpgStrong is those that it does not.
	ddpgHeuristics = []string{"random", "round-robin", "first-idle"}
	ddpgStrong     = []string{"earliest-finish", "dispatch"}
)

// dispatchers is the paper's two learners, trained at one arrival rate.
type dispatchers struct {
	rate      float64
	ddpg, dqn *team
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
	sweep := make([]experiment, len(trained))
	for i, d := range trained {
		sweep[i], err = d.compare(r, fmt.Sprintf("%g tasks a second.", d.rate), nil)
		if err != nil {
			return err
		}
	}
	ddpgResponseClaims(r, sweep, trained)
	ddpgOtherClaims(r, sweep, trained)
	ddpgCharts(r, sweep, trained)
	busiest := trained[len(trained)-1]
	r.standing("Response at 16/s", sweep[len(sweep)-1], busiest.ddpg, "ddpg", scenario.MeanResponseSeconds,
		ddpgStrong...)
	return beyondThePaper(r, busiest)
}

// trainDispatchers trains both learners at each of ddpgRates.
func trainDispatchers(r *run) ([]dispatchers, error) {
	trained := make([]dispatchers, len(ddpgRates))
	for i, rate := range ddpgRates {
		teams, err := r.train(dispatcher(r, "ddpg", rate), dispatcher(r, "dqn", rate))
		if err != nil {
			return nil, err
		}
		trained[i] = dispatchers{rate: rate, ddpg: teams[0], dqn: teams[1]}
	}
	return trained, nil
}

func dispatcher(r *run, algo string, rate float64) recipe {
	s := settings{"scenario": "dispatch", "algo": algo, "dispatch-rate": rate}
	return recipe{name: fmt.Sprintf("%s at %g/s", algo, rate), settings: s.with(r.steps(100, 100_000))}
}

// compare runs the learners and the heuristics at the learners' own rate, unless more says otherwise.
func (d dispatchers) compare(r *run, title string, more settings) (experiment, error) {
	s := settings{"scenario": "dispatch", "dispatch-tasks": sized(r, 500, 20_000, 500_000), "dispatch-rate": d.rate}
	return r.compare(title, s.with(more), sized(r, 1, 2, 1), []evaluate.Policy{d.ddpg.as("ddpg"), d.dqn.as("dqn")},
		slices.Concat(ddpgHeuristics, ddpgStrong)...)
}

// beyondThePaper tries a window and a heavy load. It also tries the paper's own learning rates, which ours depart from.
func beyondThePaper(r *run, d dispatchers) error {
	_, err := d.compare(r, "16 a second, collected and ordered in windows of 0.25 s.",
		settings{"dispatch-window": 0.25})
	if err != nil {
		return err
	}
	heavy, err := d.compare(r, "24 a second, 90% of them compute, with the learners trained at 16.",
		settings{"dispatch-rate": 24, "dispatch-compute-share": 0.9})
	if err != nil {
		return err
	}
	r.standing("Response at 24/s, 90% compute", heavy, d.ddpg, "ddpg", scenario.MeanResponseSeconds, ddpgStrong...)

	papers := settings{"rate": 0.006, "critic-rate": 0.008}
	teams, err := r.train(recipe{name: d.ddpg.name + ", the paper's rates", settings: d.ddpg.with(papers)})
	if err != nil {
		return err
	}
	d.ddpg = teams[0]
	x, err := d.compare(r, "16 a second, with DDPG at the paper's learning rates.", nil)
	if err != nil {
		return err
	}
	r.standing("Response at 16/s, the paper's rates", x, d.ddpg, "ddpg", scenario.MeanResponseSeconds,
		append([]string{"dqn"}, ddpgStrong...)...)
	return nil
}

// lowestThroughout judges whether DDPG has the lowest metric at each rate.
func lowestThroughout(r *run, claim string, metric scenario.Measure, sweep []experiment, trained []dispatchers) {
	verdict, ours := beatsThroughout(sweep, "ddpg", metric, append([]string{"dqn"}, ddpgHeuristics...)...)
	for _, d := range trained {
		verdict = ifLearned(verdict, d.ddpg, d.dqn)
	}
	r.claim(claim, fmt.Sprintf("at all %d rates", len(sweep)), ours, verdict)
}

func ddpgResponseClaims(r *run, sweep []experiment, trained []dispatchers) {
	lowestThroughout(r, "Lowest response", scenario.MeanResponseSeconds, sweep, trained)

	at16, busiest := sweep[len(sweep)-1], trained[len(trained)-1]
	r.claim("Random's response at 16/s", "1.66 s", at16.value("random", scenario.MeanResponseSeconds).in(3, " s"),
		verdictCalibrated)
	response := at16.value("ddpg", scenario.MeanResponseSeconds)
	r.claim("DDPG's response at 16/s, or less", "0.66 s", response.in(3, " s"),
		ifLearned(response.below(0.66), busiest.ddpg))

	fleet := dispatch.New()
	floor := slices.Repeat(estimate{fleet.Length / fleet.FastestMIPS}, r.seeds)
	published := margin{"dqn", -15}
	ours, verdict := at16.withinReach("ddpg", published, scenario.MeanResponseSeconds, floor)
	r.claim("Response against DQN's at 16/s", published.String(), ours, ifLearned(verdict, busiest.ddpg, busiest.dqn))
}

func ddpgOtherClaims(r *run, sweep []experiment, trained []dispatchers) {
	lowestThroughout(r, "Lowest energy from 10/s up", scenario.EnergyKWh, sweep[1:], trained[1:])
	gap := sweep[0].change("dqn", "ddpg", scenario.EnergyKWh)
	r.claim("DQN needs less energy at 8/s", "less", gap.percent(),
		ifLearned(gap.below(0), trained[0].ddpg, trained[0].dqn))

	lowestThroughout(r, "Lowest deviation of utilisation", dispatch.UtilisationDeviationPercent, sweep, trained)
	busiest := trained[len(trained)-1]
	ddpgSteps, dqnSteps := busiest.ddpg.settled(validated), busiest.dqn.settled(validated)
	r.claim("Converges faster than DQN at 16/s", "in about 5,000 steps",
		fmt.Sprintf("in %s, and DQN in %s", ddpgSteps.in(0, " steps"), dqnSteps.in(0, "")),
		ifLearned(ddpgSteps.minus(dqnSteps).below(0), busiest.ddpg, busiest.dqn))
}

func ddpgCharts(r *run, sweep []experiment, trained []dispatchers) {
	var actors []*team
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
