package trainer

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/trainer/nn"
)

// ppo is proximal policy optimisation (Schulman et al. 2017) with no critic. Arrivals swamp the
// effect of one action, so the baseline is the mean return of other rollouts on identical arrivals
// (Mao et al., arXiv 1807.02264).
func ppo(r *run) (learner, error) {
	if r.Siblings < 2 {
		return nil, errors.New("ppo needs --siblings of at least 2")
	}
	loss := nn.Policy{Temperature: float32(r.Temperature), Entropy: float32(r.Entropy), Clip: float32(r.Clip)}
	optimiser := r.optimiser(r.Current, loss, r.Rate)
	return func(ctx context.Context) (round, error) {
		groups, err := r.collect(ctx)
		if err != nil {
			return round{}, err
		}
		samples, result := advantages(groups, r.Discount)
		result.Loss, err = r.descend(optimiser, samples)
		return result, err
	}, nil
}

// advantages gives each choice its return less its siblings' mean, in deviations of its episode.
// A rollout with no siblings is measured against its own mean return.
func advantages(groups [][]*rollout, discount float64) (samples []nn.Sample, result round) {
	for _, siblings := range groups {
		var baseline []float64
		for _, s := range siblings {
			s.rewards = append(s.rewards, 0) // becomes the returns, and the one after the last reward
			for step := len(s.rewards) - 2; step >= 0; step-- {
				s.rewards[step] += discount * s.rewards[step+1]
			}
			baseline = append(baseline, make([]float64, max(0, len(s.rewards)-len(baseline)))...)
			for step, value := range s.rewards {
				baseline[step] += value / float64(len(siblings))
			}
		}
		if len(siblings) == 1 {
			clear(baseline)
		}
		var returns, gains []float64
		first := len(samples)
		for _, s := range siblings {
			for _, step := range s.steps {
				returns, gains = append(returns, s.rewards[step]), append(gains, s.rewards[step]-baseline[step])
			}
			samples = append(samples, s.samples...)
			result.decisions += s.Decisions
			result.Cost += s.Cost / float64(len(groups)*len(siblings))
			result.Entropy += s.entropy
		}
		if len(gains) == 0 {
			continue
		}
		centre, variance := stat.PopMeanVariance(gains, nil)
		result.ExplainedVariance += (1 - variance/(stat.PopVariance(returns, nil)+1e-12)) / float64(len(groups))
		for i, gain := range gains {
			for c := range samples[first+i].Choices {
				samples[first+i].Choices[c].Target = float32((gain - centre) / (math.Sqrt(max(variance, 0)) + 1e-8))
			}
		}
	}
	result.Entropy /= float64(max(len(samples), 1))
	return samples, result
}
