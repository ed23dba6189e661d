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
	slowJudge{reach.Trade, tradeWeight, allTrades}.judge(siblings)
	if reach.Place > 0 {
		return verdict{stakes: slowJudge{reach.Place, slowWeight, allStates}.judge(siblings), slow: true}
	}
	ofOpenings := slowJudge{reach.Open, openWeight, openingsFrom(reach.OnlyOpenFrom)}
	if reach.OnlyOpenFrom > 0 {
		return verdict{stakes: ofOpenings.judge(siblings), slow: true}
	}
	stakes := scaleRewards(siblings, discount)
	explained := estimateAdvantages(siblings, discount, lambda)
	ofOpenings.judge(siblings)
	return verdict{stakes: stakes, explained: explained}
}

var openWeight = knob("OPENW", 3)

// slowJudge is for choices whose worth lies further ahead than the critic can see. Their advantage is the rewards
// that followed, discounted so that about reach of them count. With no reach it judges nothing.
type slowJudge struct {
	reach, weight float64
	choicesOf     func(*trajectory) []*state
}

func allTrades(t *trajectory) []*state { return pointersTo(t.trades) }
func allStates(t *trajectory) []*state { return pointersTo(t.states) }

func openingsFrom(step int) func(*trajectory) []*state {
	return func(t *trajectory) []*state {
		return slices.DeleteFunc(allStates(t), func(s *state) bool { return !s.opens || s.step < step })
	}
}

func pointersTo(states []state) []*state {
	pointers := make([]*state, len(states))
	for i := range states {
		pointers[i] = &states[i]
	}
	return pointers
}

// judge sets the advantages, and returns their deviation before they were standardised.
func (j slowJudge) judge(siblings []*trajectory) (deviation float64) {
	if j.reach == 0 {
		return 0
	}
	var judged []*state
	var returns []float64
	for _, t := range siblings {
		byStep := discountedReturns(t.rewards, 1-1/max(j.reach, 1))
		for _, s := range j.choicesOf(t) {
			judged = append(judged, s)
			returns = append(returns, byStep[s.step])
		}
	}
	if len(judged) == 0 {
		return 0
	}
	centre, variance := stat.PopMeanVariance(returns, nil)
	deviation = math.Sqrt(max(variance, 0))
	for i, s := range judged {
		s.advantage = j.weight * (returns[i] - centre) / (deviation + deviationFloor)
	}
	return deviation
}

// weigh returns the weight of each episode's choices. Standardising made the episodes alike, but one in which choices
// hardly matter is mostly noise. So each counts by its stakes, against the median of those judged in the same way.
func weigh(verdicts []verdict) []float64 {
	const nothing = 1e-6
	weights := make([]float64, len(verdicts))
	for i, v := range verdicts {
		var peers []float64
		for _, other := range verdicts {
			if other.slow == v.slow && other.stakes > nothing {
				peers = append(peers, other.stakes)
			}
		}
		weights[i] = min(v.stakes/max(median(peers), nothing), mostStakes)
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
