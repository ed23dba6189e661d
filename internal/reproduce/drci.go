package reproduce

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/consolidate"
	"github.com/berth/berth/internal/evaluate"
)

// violationsPercent is DR-CI's own measure, which violationsClaim works out.
var violationsPercent = scenario.LowerIsBetter.Measure("slo_violations_percent")

// drCIRivals is the baselines as the paper measured them, and drCIStrong the ones that consolidate.
var (
	drCIRivals = []string{"cosco-lr-mmt", "cosco-mad-mc", "cosco-pond"}
	drCIStrong = []string{"lr-mmt", "mad-mc", "pond", "genetic", "mean-headroom", "consolidate"}
)

// drCITrial is the paper's one experiment, and its learner.
type drCITrial struct {
	*run
	experiment
	ours *team
}

func drCI(r *run) error {
	r.Paper = "DR-CI: container consolidation in a fog data centre by A2C"
	trace, err := r.trace("bitbrains")
	if err != nil {
		return err
	}
	base := settings{"scenario": "consolidate", "consolidate-setup": "fog", "trace": trace}
	learner := base.with(settings{"algo": "a2c"}).with(r.steps(100, 80_000))
	teams, err := r.train(recipe{name: "dr-ci", settings: learner})
	if err != nil {
		return err
	}
	trial := drCITrial{run: r, ours: teams[0]}
	untrained, err := r.untrained(trial.ours)
	if err != nil {
		return err
	}
	trial.experiment, err = r.compare("The paper's fog set-up.", base, sized(r, 1, 4, 10),
		[]evaluate.Policy{trial.ours.as("dr-ci"), untrained}, slices.Concat(drCIRivals, drCIStrong)...)
	if err != nil {
		return err
	}
	trial.energyClaims()
	trial.responseClaims()
	trial.violationsClaim()
	trial.speedClaims()
	r.standing("Energy", trial.experiment, trial.ours, "dr-ci", scenario.EnergyKWh,
		append([]string{"untrained"}, drCIStrong...)...)
	r.standing("Response", trial.experiment, trial.ours, "dr-ci", scenario.MeanResponseSeconds, drCIStrong...)
	trial.draw()
	return nil
}

// judge records a claim about the learner.
func (t drCITrial) judge(claim, paper, ours, verdict string) {
	t.claim(claim, paper, ours, ifLearned(verdict, t.ours))
}

func (t drCITrial) energyClaims() {
	for _, m := range []margin{{"cosco-pond", -12.7}, {"cosco-lr-mmt", -19.4}} {
		got := t.change("dr-ci", m.rival, consolidate.MeanIntervalEnergyKWh)
		before := t.change("untrained", m.rival, consolidate.MeanIntervalEnergyKWh)
		ours := fmt.Sprintf("%s (untrained: %s)", got.percent(), before.percent())
		t.judge("Mean energy against "+m.rival, m.String(), ours, got.below(m.percent))
	}
}

// responseClaims are about the tasks' time, in which the policies may differ too little to test anything.
func (t drCITrial) responseClaims() {
	for _, m := range []margin{{"cosco-mad-mc", -7.5}, {"cosco-pond", -39.4}} {
		floor := t.value(m.rival, consolidate.LowerBoundResponseSeconds)
		ours, verdict := t.withinReach("dr-ci", m, scenario.MeanResponseSeconds, floor)
		t.judge("Response against "+m.rival, m.String(), ours, verdict)
	}

	const tiePercent = 0.5
	most := t.best(consolidate.TasksDone, drCIRivals...)
	verdict := t.change("dr-ci", most, consolidate.TasksDone).above(-tiePercent)
	allTie := !slices.ContainsFunc(drCIRivals, func(rival string) bool {
		return t.change(rival, most, consolidate.TasksDone).mean() < -tiePercent
	})
	ours := t.againstBest("dr-ci", consolidate.TasksDone, drCIRivals...)
	if allTie && verdict == verdictHolds {
		verdict = verdictUntold
		ours += "; every rival does as many"
	}
	t.judge("Most tasks done", "most, with mad-mc", ours, verdict)
}

// violationsClaim counts the responses above the 95th percentile of DR-CI's own (its equation 15).
func (t drCITrial) violationsClaim() {
	own := slices.Concat(t.Find("dr-ci").Samples(scenario.MeanResponseSeconds)...)
	slices.Sort(own)
	threshold := 0.0
	if len(own) > 0 {
		threshold = stat.Quantile(0.95, stat.Empirical, own, nil)
	}
	t.Measures = append(t.Measures, violationsPercent)
	violations := map[string]estimate{}
	for i := range t.Results {
		result := &t.Results[i]
		var percents []float64
		for _, responses := range result.Samples(scenario.MeanResponseSeconds) {
			percents = append(percents, percentAbove(responses, threshold))
		}
		violations[result.Policy] = t.bySeed(percents)
		result.Metrics[violationsPercent.Name] = stat.Mean(percents, nil)
	}
	var verdicts []string
	for _, rival := range drCIRivals {
		verdicts = append(verdicts, violations["dr-ci"].minus(violations[rival]).below(0))
	}
	fewest := t.best(violationsPercent, drCIRivals...)
	ours := fmt.Sprintf("%s, and %s %s", violations["dr-ci"].in(2, "%"), fewest, violations[fewest].in(2, "%"))
	t.judge("Fewest SLO violations", "4.7%, and mad-mc 6%", ours, allOf(verdicts...))
}

func percentAbove(values []float64, threshold float64) (percent float64) {
	for _, value := range values {
		if value > threshold {
			percent += 100 / float64(len(values))
		}
	}
	return percent
}

func (t drCITrial) speedClaims() {
	milliseconds := t.value("dr-ci", consolidate.DecisionMilliseconds)
	t.judge("Decides within the paper's time", "33 s", milliseconds.in(2, " ms"), milliseconds.below(33_000))

	const settleSteps = 1200 // half as many again as the paper's
	first := t.ours.each(func(m member) float64 { return valueLoss(m.curve[0]) })
	fall := t.ours.final(valueLoss).percentOver(first)
	steps := t.ours.settled(valueLoss)
	t.judge("The critic's loss settles", "in about 800 iterations",
		fmt.Sprintf("%s, in %s", fall.percent(), steps.in(0, "")), allOf(fall.below(0), steps.below(settleSteps)))
}

func (t drCITrial) draw() {
	t.curveChart("Loss in training (figure 5)", "critic's loss", valueLoss, t.ours)
	t.curveChart("Reward in training", "validation reward", validated, t.ours)
	t.charts = append(t.charts,
		t.bars("Total energy (figure 6)", scenario.EnergyKWh, "dr-ci"),
		t.bars("Mean energy (figure 7)", consolidate.MeanIntervalEnergyKWh, "dr-ci"),
		t.bars("Response (figure 8)", scenario.MeanResponseSeconds, "dr-ci"),
		t.bars("SLO violations (figure 9)", violationsPercent, "dr-ci"),
		t.bars("Tasks done (figure 10)", consolidate.TasksDone, "dr-ci"),
		t.bars("Decision time (figure 11)", consolidate.DecisionMilliseconds, "dr-ci"),
	)
}
