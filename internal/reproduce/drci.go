package reproduce

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/consolidate"
	"github.com/berth/berth/internal/evaluate"
)

// violationsPercent is DR-CI's own measure, which addViolations works out.
var violationsPercent = scenario.LowerIsBetter.Measure("slo_violations_percent")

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
		c.Bars("Total energy (figure 6)", scenario.EnergyKWh),
		c.Bars("Mean energy (figure 7)", consolidate.MeanIntervalEnergyKWh),
		c.Bars("Response (figure 8)", scenario.MeanResponseSeconds),
		c.Bars("SLO violations (figure 9)", violationsPercent),
		c.Bars("Tasks done (figure 10)", consolidate.TasksDone),
		c.Bars("Decision time (figure 11)", consolidate.DecisionMilliseconds),
	)
	return nil
}

// drCIClaims judges DR-CI against its rivals.
func drCIClaims(r *run, c *evaluate.Comparison, rivals []string) {
	for _, claim := range []struct {
		what    string
		metric  scenario.Measure
		rival   string
		percent float64
	}{
		{"Mean energy", consolidate.MeanIntervalEnergyKWh, "pond", -12.7},
		{"Mean energy", consolidate.MeanIntervalEnergyKWh, "lr-mmt", -19.4},
		{"Response", scenario.MeanResponseSeconds, "mad-mc", -7.5},
		{"Response", scenario.MeanResponseSeconds, "pond", -39.4},
	} {
		got := change(c, "dr-ci", claim.rival, claim.metric)
		published := fmt.Sprintf("%+.1f%%", claim.percent)
		r.claim(claim.what+" against "+claim.rival, published, got <= claim.percent, "%+.1f%%", got)
	}

	const tiePercent = 0.5
	most := best(c, consolidate.TasksDone, rivals...)
	r.claim("Most tasks done", "most, with mad-mc", change(c, "dr-ci", most, consolidate.TasksDone) >= -tiePercent,
		"%.1f, and %s %.1f",
		value(c, "dr-ci", consolidate.TasksDone), most, value(c, most, consolidate.TasksDone))

	fewest := best(c, violationsPercent, rivals...)
	ours := value(c, "dr-ci", violationsPercent)
	theirs := value(c, fewest, violationsPercent)
	r.claim("Fewest SLO violations", "4.7%, and mad-mc 6%", ours < theirs,
		"%.1f%%, and %s %.1f%%", ours, fewest, theirs)

	milliseconds := value(c, "dr-ci", consolidate.DecisionMilliseconds)
	r.claim("Decides within the paper's time", "33 s", milliseconds <= 33_000, "%.2f ms", milliseconds)
}

// addViolations counts the responses above the 95th percentile of DR-CI's own (its equation 15).
func addViolations(c *evaluate.Comparison) {
	own := slices.Sorted(slices.Values(c.Find("dr-ci").Samples(scenario.MeanResponseSeconds)))
	threshold := 0.0
	if len(own) > 0 {
		threshold = stat.Quantile(0.95, stat.Empirical, own, nil)
	}
	c.Measures = append(c.Measures, violationsPercent)
	for i := range c.Results {
		responses := c.Results[i].Samples(scenario.MeanResponseSeconds)
		late := 0
		for _, seconds := range responses {
			if seconds > threshold {
				late++
			}
		}
		c.Results[i].Metrics[violationsPercent.Name] = 100 * float64(late) / float64(max(len(responses), 1))
	}
}
