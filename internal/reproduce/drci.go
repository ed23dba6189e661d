package reproduce

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/internal/evaluate"
)

func drCI(r *run) error {
	r.Paper = "DR-CI: container consolidation in a fog data centre by A2C"
	trace, err := r.trace("bitbrains")
	if err != nil {
		return err
	}
	base := settings{"scenario": "consolidate", "consolidate-setup": "fog", "trace": trace}
	ours, err := r.train("dr-ci", base.with(settings{"algo": "a2c", "steps": sized(r, 100, 6000, 80000)}))
	if err != nil {
		return err
	}
	rivals := []string{"lr-mmt", "mad-mc", "pond", "genetic"}
	c, err := r.compare("The paper's fog set-up.", base, sized(r, 2, 20, 100), []evaluate.Policy{ours.Policy},
		append(rivals, "thr-mmt", "mean-headroom", "greedy-drain", "consolidate")...)
	if err != nil {
		return err
	}
	addViolations(c)

	const energy, response = "mean_interval_energy_kwh", "mean_response_seconds"
	for _, claim := range []struct {
		what, metric, rival string
		percent             float64
	}{{"Mean energy", energy, "pond", -12.7}, {"Mean energy", energy, "lr-mmt", -19.4}, {"Response", response, "mad-mc", -7.5}, {"Response", response, "pond", -39.4}} {
		got := change(c, "dr-ci", claim.rival, claim.metric)
		r.claim(claim.what+" against "+claim.rival, fmt.Sprintf("%+.1f%%", claim.percent), got <= claim.percent, "%+.1f%%", got)
	}
	most := lowest(c, "tasks_done", -1, rivals...)
	r.claim("Most tasks done", "most, with mad-mc", change(c, "dr-ci", most, "tasks_done") >= -0.5, "%.1f, and %s %.1f", value(c, "dr-ci", "tasks_done"), most, value(c, most, "tasks_done"))
	fewest := lowest(c, violations, 1, rivals...)
	r.claim("Fewest SLO violations", "4.7%, and mad-mc 6%", value(c, "dr-ci", violations) < value(c, fewest, violations),
		"%.1f%%, and %s %.1f%%", value(c, "dr-ci", violations), fewest, value(c, fewest, violations))
	r.claim("Decides within the paper's time", "33 s", value(c, "dr-ci", "decision_ms") <= 33000, "%.2f ms", value(c, "dr-ci", "decision_ms"))
	r.claim("The critic's loss settles", "in about 800 iterations", ours.final(valueLoss) < valueLoss(ours.curve[0]) && ours.settled(valueLoss) <= 1200,
		"from %.2g to %.2g, in %d", valueLoss(ours.curve[0]), ours.final(valueLoss), ours.settled(valueLoss))

	r.curveChart("Loss in training (figure 5)", "critic's loss", valueLoss, ours)
	r.curveChart("Reward in training", "mean reward on validation episodes", validated, ours)
	for _, bar := range [][2]string{{"Total energy (figure 6)", "energy_kwh"}, {"Mean energy (figure 7)", energy}, {"Response (figure 8)", response},
		{"SLO violations (figure 9)", violations}, {"Tasks done (figure 10)", "tasks_done"}, {"Decision time (figure 11)", "decision_ms"}} {
		r.charts = append(r.charts, c.Bars(bar[0], bar[1]))
	}
	return nil
}

const violations = "slo_violations_percent"

// addViolations counts the responses above the 95th percentile of DR-CI's own (its equation 15).
func addViolations(c *evaluate.Comparison) {
	own := slices.Sorted(slices.Values(c.Find("dr-ci").Samples("mean_response_seconds")))
	threshold := 0.0
	if len(own) > 0 {
		threshold = stat.Quantile(0.95, stat.Empirical, own, nil)
	}
	c.Names = append(c.Names, violations)
	for i := range c.Results {
		all := c.Results[i].Samples("mean_response_seconds")
		total := max(len(all), 1)
		c.Results[i].Metrics[violations] = 100 * float64(len(slices.DeleteFunc(all, func(s float64) bool { return s <= threshold }))) / float64(total)
	}
}
