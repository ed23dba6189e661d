package trainer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/trainer/nn"
)

// These keep a division finite when all returns are equal.
const (
	varianceFloor  = 1e-12
	deviationFloor = 1e-8
)

// advantages returns the samples of all rollouts, each with its advantage as the target. That is its
// return less its siblings' mean, standardised among the rollouts of its episode. A rollout with no
// siblings is measured against its own mean return.
func advantages(groups [][]*rollout, discount float64) (samples []nn.Sample, result round) {
	for _, siblings := range groups {
		first := len(samples)
		for _, s := range siblings {
			samples = append(samples, s.samples...)
			result.decisions += s.Decisions
			result.Cost += s.Cost / float64(len(groups)*len(siblings))
			result.Entropy += s.entropy
		}
		returns, gains := gainsOverBaseline(siblings, discount)
		if len(gains) == 0 {
			continue
		}
		centre, variance := stat.PopMeanVariance(gains, nil)
		result.ExplainedVariance += explainedVariance(variance, returns) / float64(len(groups))
		deviation := math.Sqrt(max(variance, 0)) + deviationFloor
		for i, gain := range gains {
			choices := samples[first+i].Choices
			for c := range choices {
				choices[c].Target = float32((gain - centre) / deviation)
			}
		}
	}
	result.Entropy /= float64(max(len(samples), 1))
	return samples, result
}

// gainsOverBaseline gives each sample of the siblings its return, and that return less the baseline.
func gainsOverBaseline(siblings []*rollout, discount float64) (returns, gains []float64) {
	byStep := make([][]float64, len(siblings))
	for i, s := range siblings {
		byStep[i] = discountedReturns(s.rewards, discount)
	}
	baseline := meanByStep(byStep)
	if len(siblings) == 1 {
		clear(baseline)
	}
	for i, s := range siblings {
		for _, step := range s.steps {
			returns = append(returns, byStep[i][step])
			gains = append(gains, byStep[i][step]-baseline[step])
		}
	}
	return returns, gains
}

// discountedReturns is the return from each reward on, and then a zero for a decision after the last reward.
func discountedReturns(rewards []float64, discount float64) []float64 {
	returns := make([]float64, len(rewards)+1)
	for step, reward := range slices.Backward(rewards) {
		returns[step] = reward + discount*returns[step+1]
	}
	return returns
}

// meanByStep is the mean of several series at each step. One that has ended counts as zero.
func meanByStep(series [][]float64) []float64 {
	longest := 0
	for _, values := range series {
		longest = max(longest, len(values))
	}
	means := make([]float64, longest)
	for _, values := range series {
		for step, value := range values {
			means[step] += value / float64(len(series))
		}
	}
	return means
}

// explainedVariance is the share of the returns' variance that a baseline removes, given what it leaves.
func explainedVariance(left float64, returns []float64) float64 {
	return 1 - left/(stat.PopVariance(returns, nil)+varianceFloor)
}
