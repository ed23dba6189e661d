package trainer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/env/scenario"
)

// What a choice weighs in PPO's loss, where one in a typical episode weighs 1. Slow choices are few, and their
// advantages are noisy, so the others would drown them.
const (
	slowWeight  = 2
	tradeWeight = 5
	// tradeCuriosity is what a trade's advantage gains at first, for each nat by which it was unlikely. Most hosts
	// are not worth emptying, so a new policy would otherwise learn always to wait before it could tell which are.
	tradeCuriosity = 0.15
	// curiousShare is the share of the steps over which that fades. Kept longer, it leaves the policy slow to act.
	curiousShare = 0.3
	// mostStakes is the most that an episode counts for, in typical ones.
	mostStakes = 3
)

// verdict sums up the plays of one episode.
type verdict struct {
	// stakes is how far their returns differ: how much the choices mattered.
	stakes float64
	// slow is true if the critic had no part in judging them. Otherwise explained is its share of the variance.
	slow      bool
	explained float64
}

// judge gives each state and each trade in the plays of one episode a standardised advantage. It changes their rewards.
func judge(siblings []*trajectory, reach scenario.Reach, discount, lambda float64) verdict {
	alignRewards(siblings)
	if len(siblings) > 1 {
		centreRewards(siblings)
	}
	judgeSlowly(siblings, reach.Trade, tradeWeight, func(t *trajectory) []state { return t.trades })
	if reach.Place > 0 {
		stakes := judgeSlowly(siblings, reach.Place, slowWeight, func(t *trajectory) []state { return t.states })
		return verdict{stakes: stakes, slow: true}
	}
	stakes := scaleRewards(siblings, discount)
	return verdict{stakes: stakes, explained: estimateAdvantages(siblings, discount, lambda)}
}

// judgeSlowly is for choices whose worth lies further ahead than the critic can see. Their advantage is the rewards
// that followed, discounted so that about reach of them count. It returns the deviation before standardising.
func judgeSlowly(siblings []*trajectory, reach, weight float64, choicesOf func(*trajectory) []state) float64 {
	var judged []*state
	var returns []float64
	for _, t := range siblings {
		choices := choicesOf(t)
		if len(choices) == 0 {
			continue
		}
		byStep := discountedReturns(t.rewards, 1-1/max(reach, 1))
		for i := range choices {
			judged = append(judged, &choices[i])
			returns = append(returns, byStep[choices[i].step])
		}
	}
	if len(judged) == 0 {
		return 0
	}
	centre, variance := stat.PopMeanVariance(returns, nil)
	deviation := math.Sqrt(max(variance, 0))
	for i, s := range judged {
		s.advantage = weight * (returns[i] - centre) / (deviation + deviationFloor)
	}
	return deviation
}

// weigh returns the weight of each episode's choices. Standardising made the episodes alike, but one in which choices
// hardly matter is mostly noise. So each counts by its stakes, against the median of those judged in the same way.
func weigh(verdicts []verdict, power float64) []float64 {
	const nothing = 1e-6
	weights := make([]float64, len(verdicts))
	for i, v := range verdicts {
		var peers []float64
		for _, other := range verdicts {
			if other.slow == v.slow && other.stakes > nothing {
				peers = append(peers, other.stakes)
			}
		}
		weights[i] = min(math.Pow(v.stakes/max(median(peers), nothing), power), mostStakes)
	}
	return weights
}

// typicallyExplained is the median share of the variance that the critic explained.
func typicallyExplained(verdicts []verdict) float64 {
	var shares []float64
	for _, v := range verdicts {
		if !v.slow {
			shares = append(shares, v.explained)
		}
	}
	return median(shares)
}

// median sorts the values. It takes the higher of two middle ones, and is zero for none.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
