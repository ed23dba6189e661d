package trainer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// trajectory is the rewards of one play, and what the critic made of it. A step is all up to and with one reward.
type trajectory struct {
	rewards []float64
	// finished is false if the play was cut off, and so more rewards would have followed.
	finished bool
	// states has one entry for each step in which the policy decided anything, in order.
	states []state
	// trades has one for each choice between emptying a host and waiting. The critic does not value those.
	trades []state
}

// state is a step as its first decision found it.
type state struct {
	step  int
	value float64
	// advantage is shared by the step's decisions, and target is what the value should have been.
	advantage, target float64
}

// estimateAdvantages sets the advantage and the target of every state in the plays of one episode. It returns the
// share of the returns' variance that the critic explains.
func estimateAdvantages(siblings []*trajectory, discount, lambda float64) (explained float64) {
	returns := make([][]float64, len(siblings))
	gains := make([][]float64, len(siblings))
	for i, t := range siblings {
		returns[i] = t.lambdaReturns(discount, lambda)
		gains[i] = floats.SubTo(make([]float64, len(t.rewards)), returns[i], t.valuesByStep())
	}
	// What the siblings have in common is the arrivals' doing. A play's distance from the mean of all is a fixed
	// share of its distance from the mean of the others, so its own luck does not bias its advantage.
	if len(siblings) > 1 {
		centreByStep(returns)
		centreByStep(gains)
	}
	advantages := atStates(siblings, gains)
	if len(advantages) == 0 {
		return 0
	}
	centre, variance := stat.PopMeanVariance(advantages, nil)
	deviation := math.Sqrt(max(variance, 0)) + deviationFloor
	for i, t := range siblings {
		for j := range t.states {
			s := &t.states[j]
			s.target = s.value + gains[i][s.step]
			s.advantage = (gains[i][s.step] - centre) / deviation
		}
	}
	return explainedVariance(variance, atStates(siblings, returns))
}

// alignRewards adds rewards of zero: for a decision after the last reward, and to a play that ended before a sibling.
func alignRewards(siblings []*trajectory) {
	longest := 0
	for _, t := range siblings {
		if n := len(t.states); n > 0 && t.states[n-1].step == len(t.rewards) {
			t.rewards = append(t.rewards, 0)
		}
		longest = max(longest, len(t.rewards))
	}
	for _, t := range siblings {
		if t.finished {
			t.rewards = append(t.rewards, make([]float64, longest-len(t.rewards))...)
		}
	}
}

// centreRewards leaves of each reward only how it differs from the siblings' at that step.
func centreRewards(siblings []*trajectory) {
	rewards := make([][]float64, len(siblings))
	for i, t := range siblings {
		rewards[i] = t.rewards
	}
	centreByStep(rewards)
}

// centreByStep subtracts from each value the mean of the series that reach its step.
func centreByStep(series [][]float64) {
	for step := 0; ; step++ {
		sum, count := 0.0, 0.0
		for _, values := range series {
			if step < len(values) {
				sum += values[step]
				count++
			}
		}
		if count == 0 {
			return
		}
		for _, values := range series {
			if step < len(values) {
				values[step] -= sum / count
			}
		}
	}
}

// scaleRewards makes the root mean square of an episode's returns 1. Episodes differ by orders of magnitude, and one
// critic has to serve them all. It returns what that was before.
func scaleRewards(siblings []*trajectory, discount float64) (size float64) {
	returns := make([][]float64, len(siblings))
	for i, t := range siblings {
		returns[i] = discountedReturns(t.rewards, discount)
	}
	seen := atStates(siblings, returns)
	size = math.Sqrt(floats.Dot(seen, seen) / float64(max(len(seen), 1)))
	for _, t := range siblings {
		floats.Scale(1/(size+deviationFloor), t.rewards)
	}
	return size
}

// atStates picks from each sibling's series the steps at which it decided.
func atStates(siblings []*trajectory, series [][]float64) (picked []float64) {
	for i, t := range siblings {
		for _, s := range t.states {
			picked = append(picked, series[i][s.step])
		}
	}
	return picked
}

// lambdaReturns is the λ-return from each step on. Less the step's value, that is the generalised advantage estimate
// (Schulman et al. 2016, equation 16). A step with no decision has no value, and only passes the return on.
func (t *trajectory) lambdaReturns(discount, lambda float64) []float64 {
	returns := make([]float64, len(t.rewards))
	last := len(t.states) - 1
	ahead := 0.0 // the return from the next step on
	if !t.finished && last >= 0 {
		ahead = t.states[last].value // nothing is seen of the state at the cut, so the last one stands in
	}
	for step, reward := range slices.Backward(t.rewards) {
		returns[step] = reward + discount*ahead
		ahead = returns[step]
		if last >= 0 && t.states[last].step == step {
			ahead = lambda*ahead + (1-lambda)*t.states[last].value
			last--
		}
	}
	return returns
}

// valuesByStep gives each step the value of the next state, its own included, or of the last if none follows.
func (t *trajectory) valuesByStep() []float64 {
	values := make([]float64, len(t.rewards))
	if len(t.states) == 0 {
		return values
	}
	next := 0
	for step := range values {
		if t.states[next].step < step && next+1 < len(t.states) {
			next++
		}
		values[step] = t.states[next].value
	}
	return values
}
