package reproduce

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/internal/evaluate"
)

const (
	meanEnergyMetric = "mean_interval_energy_kwh"
	violationsMetric = "slo_violations_percent"
	tasksDoneMetric  = "tasks_done"
	decisionMetric   = "decision_ms"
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
	drCIClaims(r, c, rivals)

	const settleSteps = 1200 // half as many again as the paper's
	firstLoss := valueLoss(ours.curve[0])
	finalLoss := ours.final(valueLoss)
	steps := ours.settled(valueLoss)
	r.claim("The critic's loss settles", "in about 800 iterations", finalLoss < firstLoss && steps <= settleSteps,
		"from %.2g to %.2g, in %d", firstLoss, finalLoss, steps)

	r.curveChart("Loss in training (figure 5)", "critic's loss", valueLoss, ours)
	r.curveChart("Reward in training", "mean reward on validation episodes", validated, ours)
	r.charts = append(r.charts,
		c.Bars("Total energy (figure 6)", energyMetric),
		c.Bars("Mean energy (figure 7)", meanEnergyMetric),
		c.Bars("Response (figure 8)", responseMetric),
		c.Bars("SLO violations (figure 9)", violationsMetric),
		c.Bars("Tasks done (figure 10)", tasksDoneMetric),
		c.Bars("Decision time (figure 11)", decisionMetric),
	)
	return nil
}

// drCIClaims judges DR-CI against its rivals.
func drCIClaims(r *run, c *evaluate.Comparison, rivals []string) {
	for _, claim := range []struct {
		what, metric, rival string
		percent             float64
	}{
		{"Mean energy", meanEnergyMetric, "pond", -12.7},
		{"Mean energy", meanEnergyMetric, "lr-mmt", -19.4},
		{"Response", responseMetric, "mad-mc", -7.5},
		{"Response", responseMetric, "pond", -39.4},
	} {
		got := change(c, "dr-ci", claim.rival, claim.metric)
		published := fmt.Sprintf("%+.1f%%", claim.percent)
		r.claim(claim.what+" against "+claim.rival, published, got <= claim.percent, "%+.1f%%", got)
	}

	const tiePercent = 0.5
	most := best(c, tasksDoneMetric, higher, rivals...)
	r.claim("Most tasks done", "most, with mad-mc", change(c, "dr-ci", most, tasksDoneMetric) >= -tiePercent,
		"%.1f, and %s %.1f", value(c, "dr-ci", tasksDoneMetric), most, value(c, most, tasksDoneMetric))

	fewest := best(c, violationsMetric, lower, rivals...)
	ours := value(c, "dr-ci", violationsMetric)
	theirs := value(c, fewest, violationsMetric)
	r.claim("Fewest SLO violations", "4.7%, and mad-mc 6%", ours < theirs,
		"%.1f%%, and %s %.1f%%", ours, fewest, theirs)

	milliseconds := value(c, "dr-ci", decisionMetric)
	r.claim("Decides within the paper's time", "33 s", milliseconds <= 33_000, "%.2f ms", milliseconds)
}

// addViolations counts the responses above the 95th percentile of DR-CI's own (its equation 15).
func addViolations(c *evaluate.Comparison) {
	own := slices.Sorted(slices.Values(c.Find("dr-ci").Samples(responseMetric)))
	threshold := 0.0
	if len(own) > 0 {
		threshold = stat.Quantile(0.95, stat.Empirical, own, nil)
	}
	c.Names = append(c.Names, violationsMetric)
	for i := range c.Results {
		responses := c.Results[i].Samples(responseMetric)
		late := 0
		for _, seconds := range responses {
			if seconds > threshold {
				late++
			}
		}
		c.Results[i].Metrics[violationsMetric] = 100 * float64(late) / float64(max(len(responses), 1))
	}
}
