package reproduce

import (
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/training"
)

// settings are flags of berth train, by name.
type settings map[string]any

// with returns a copy in which more is added, replacing any setting of the same name.
func (s settings) with(more settings) settings {
	all := maps.Clone(s)
	maps.Copy(all, more)
	return all
}

// apply returns the set-up that berth train would make from these flags.
func (s settings) apply() (*training.Setup, error) {
	setup := training.New()
	for name, value := range s {
		if err := setup.Flags.Set(name, fmt.Sprint(value)); err != nil {
			return nil, err
		}
	}
	return setup, nil
}

// experiment is a comparison whose episodes were dealt in turn to the seeds of training.
type experiment struct {
	*evaluate.Comparison
	seeds int
}

// compare runs one experiment: the learned policies, then those named. Differences are from the first.
// Each seed of training gets so many episodes.
func (r *run) compare(
	title string, s settings, episodes int, ours []evaluate.Policy, names ...string,
) (experiment, error) {
	setup, err := s.apply()
	if err != nil {
		return experiment{}, err
	}
	load, err := setup.Load()
	if err != nil {
		return experiment{}, err
	}
	name := fmt.Sprint(s["scenario"])
	others, err := r.Finder.FindAll(r.ctx, name, names)
	if err != nil {
		return experiment{}, err
	}
	return r.play(title, episodes, evaluate.Plan{Scenario: name, Load: load, Policies: slices.Concat(ours, others)})
}

// play runs a plan with so many episodes for each seed of training, and keeps it as an experiment.
func (r *run) play(title string, episodes int, plan evaluate.Plan) (experiment, error) {
	r.log("Evaluating: %s", title)
	plan.FirstSeed = r.Seed
	plan.Seeds = episodes * r.seeds
	c, err := evaluate.Compare(r.ctx, plan)
	if err != nil {
		return experiment{}, err
	}
	if len(r.Experiments) == 0 {
		r.Notes = append(r.Notes, c.Notes...)
	}
	c.Notes = append([]string{title}, c.Notes...)
	r.Experiments = append(r.Experiments, c)
	return experiment{c, r.seeds}, nil
}

// bySeed averages a figure of each episode over the episodes of each seed of training.
func (x experiment) bySeed(values []float64) estimate {
	means := make(estimate, x.seeds)
	for i, value := range values {
		means[i%x.seeds] += value * float64(x.seeds) / float64(len(values))
	}
	return means
}

// value is one policy's metric.
func (x experiment) value(policy string, metric scenario.Measure) estimate {
	return x.bySeed(x.Find(policy).Values(metric))
}

// change is the percentage by which a policy's metric is above another's.
func (x experiment) change(policy, other string, metric scenario.Measure) estimate {
	return x.value(policy, metric).percentOver(x.value(other, metric))
}

// best returns the first of the policies that has the best metric.
func (x experiment) best(metric scenario.Measure, policies ...string) string {
	results := make([]*evaluate.Result, len(policies))
	for i, policy := range policies {
		results[i] = x.Find(policy)
	}
	return evaluate.Best(metric, results).Policy
}

// beats judges whether a policy's metric is better than each rival's.
func (x experiment) beats(policy string, metric scenario.Measure, rivals ...string) string {
	verdicts := make([]string, len(rivals))
	for i, rival := range rivals {
		verdicts[i] = x.change(policy, rival, metric).better(metric)
	}
	return allOf(verdicts...)
}

// againstBest words how a policy's metric differs from the best rival's.
func (x experiment) againstBest(policy string, metric scenario.Measure, rivals ...string) string {
	rival := x.best(metric, rivals...)
	return x.change(policy, rival, metric).percent() + " against " + rival
}

// beatsThroughout judges whether a policy is the best in every experiment of a sweep, and words the count.
func beatsThroughout(
	sweep []experiment, policy string, metric scenario.Measure, rivals ...string,
) (verdict, ours string) {
	var verdicts []string
	counts := map[string]int{}
	for _, x := range sweep {
		verdict := x.beats(policy, metric, rivals...)
		verdicts = append(verdicts, verdict)
		counts[verdict]++
	}
	return allOf(verdicts...), fmt.Sprintf("at %d, not at %d, in doubt at %d; at the last, %s",
		counts[verdictHolds], counts[verdictFails], counts[verdictUntold],
		sweep[len(sweep)-1].againstBest(policy, metric, rivals...))
}

// margin is a paper's change in a metric against one rival.
type margin struct {
	rival   string
	percent float64
}

func (m margin) String() string { return fmt.Sprintf("%+.1f%%", m.percent) }

// withinReach judges a margin over a rival, unless that would take a policy below the floor that none can pass.
func (x experiment) withinReach(
	policy string, m margin, metric scenario.Measure, floor estimate,
) (ours, verdict string) {
	got := x.change(policy, m.rival, metric)
	possible := floor.percentOver(x.value(m.rival, metric))
	if possible.mean() > m.percent {
		return fmt.Sprintf("%s; no policy could pass %+.2f%%", got.percent(), possible.mean()), verdictUntold
	}
	return got.percent(), got.below(m.percent)
}
