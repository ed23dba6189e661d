package reproduce

import (
	"context"
	"fmt"
	"math"

	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/trainer/checkpoint"
)

func ddpg(r *run) error {
	r.Paper = "DDPG: energy-aware dispatch with admission control and priorities"
	if r.Traces != "" {
		r.Notes = append(r.Notes, "This paper's load is synthetic, so no trace is used.")
	}
	base, rates, algos := settings{"scenario": "dispatch"}, []float64{8, 10, 12, 14, 16}, []string{"ddpg", "dqn"}
	trained, err := parallel.Map(r.ctx, 2*len(rates), func(_ context.Context, i int) (learned, error) {
		return r.train(fmt.Sprintf("%s at %g/s", algos[i%2], rates[i/2]), base.with(settings{"algo": algos[i%2], "dispatch-rate": rates[i/2], "steps": sized(r, 100, 20_000, 100_000)}))
	})
	if err != nil {
		return err
	}
	base["dispatch-tasks"] = sized(r, 500, 20_000, 500_000)
	rivals := []string{"random", "round-robin", "first-idle"}
	experiment := func(title string, rate int, more settings) (*evaluate.Comparison, error) {
		ours := []evaluate.Policy{trained[2*rate].Policy, trained[2*rate+1].Policy}
		ours[0].Name, ours[1].Name = algos[0], algos[1]
		return r.compare(title, base.with(settings{"dispatch-rate": rates[rate]}).with(more), sized(r, 2, 10, 10), ours, append(rivals, "earliest-finish", "dispatch")...)
	}
	sweep := make([]*evaluate.Comparison, len(rates))
	var actors []learned
	for i, rate := range rates {
		if sweep[i], err = experiment(fmt.Sprintf("%g tasks a second.", rate), i, nil); err != nil {
			return err
		}
		actors = append(actors, trained[2*i])
	}
	last := len(rates) - 1
	if _, err := experiment("16 a second, collected and ordered in windows of 0.25 s.", last, settings{"dispatch-window": 0.25}); err != nil {
		return err
	}
	if _, err := experiment("24 a second, 90% of them compute, with the learners trained at 16.", last, settings{"dispatch-rate": 24, "dispatch-compute-share": 0.9}); err != nil {
		return err
	}
	rivals = append(rivals, "dqn")

	const response, energy, deviation = "mean_response_seconds", "energy_kwh", "utilisation_deviation_percent"
	won := wins(sweep, "ddpg", response, 1, rivals...)
	r.claim("Lowest response", "at all 5 rates", won == 5, "at %d", won)
	at16 := func(policy string) float64 { return value(sweep[last], policy, response) }
	r.claim("Random's response at 16/s, within 3%", "1.66 s", math.Abs(at16("random")/1.66-1) <= 0.03, "%.3f s", at16("random"))
	r.claim("DDPG's response at 16/s, or less", "0.66 s", at16("ddpg") <= 0.66, "%.3f s (earliest-finish: %.3f s)", at16("ddpg"), at16("earliest-finish"))
	r.claim("Response against DQN's at 16/s", "-15%", change(sweep[last], "ddpg", "dqn", response) <= -15, "%+.1f%%", change(sweep[last], "ddpg", "dqn", response))
	won = wins(sweep[1:], "ddpg", energy, 1, rivals...)
	r.claim("Lowest energy from 10/s up", "at all 4 rates", won == 4, "at %d", won)
	r.claim("DQN needs less energy at 8/s", "less", change(sweep[0], "dqn", "ddpg", energy) < 0, "%+.2f%%", change(sweep[0], "dqn", "ddpg", energy))
	won = wins(sweep, "ddpg", deviation, 1, rivals...)
	r.claim("Lowest deviation of utilisation", "at all 5 rates", won == 5, "at %d", won)
	actor, q := trained[2*last], trained[2*last+1]
	r.claim("Converges faster than DQN at 16/s", "in about 5,000 steps", actor.settled(validated) < q.settled(validated), "in %d steps, and DQN in %d", actor.settled(validated), q.settled(validated))

	r.curveChart("The actor's Q-value (figure 3)", "Q-value", func(p checkpoint.Point) float64 { return -p.Loss }, actors...)
	r.curveChart("The critic's loss (figure 4)", "loss", valueLoss, actors...)
	r.curveChart("Loss of DDPG and DQN (figure 5)", "loss", valueLoss, actor, q)
	r.sweepChart("Response (figure 6)", "tasks a second", response, rates, sweep)
	r.sweepChart("Energy (figure 7)", "tasks a second", energy, rates, sweep)
	r.sweepChart("Deviation of utilisation", "tasks a second", deviation, rates, sweep)
	return nil
}
