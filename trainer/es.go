package trainer

import (
	"context"
	"math"

	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/trainer/nn"
)

// esRateFall is the share of its learning rate that evolution has lost by the end of its stage.
const esRateFall = 0.95

// pair is two opposite changes to the network, tried on identical arrivals.
type pair struct {
	noise [][]float32 // for each parameter of each layer
	// plus is the cost with the noise added, and minus the cost with it taken away.
	plus, minus float64
	decisions   int
}

// evolution is evolution strategies with mirrored sampling (Salimans et al. 2017). It lowers the
// greedy policy's cost over whole episodes, so it needs no rewards and no discount. Each pair plays
// its own episode, which makes every round a sample of the whole generator.
func evolution(r *run) (learner, error) {
	net := r.Scale.Unfold(r.Current)
	optimiser := r.optimiser(net, nil, r.ESRate)
	return func(ctx context.Context) (round, error) {
		seeds := r.seeds(r.Pairs)
		pairs, err := parallel.Map(ctx, len(seeds), func(ctx context.Context, i int) (pair, error) {
			return r.playPair(ctx, net, seeds[i])
		})
		if err != nil {
			return round{}, err
		}
		result := summarisePairs(pairs)
		typical := medianGap(pairs)
		if typical == 0 { // no change made a difference, so there is no direction to take
			return result, nil
		}
		optimiser.Rate = r.ESRate * (1 - esRateFall*r.done)
		optimiser.Apply(estimateGradient(net, pairs, typical))
		r.Current = r.Scale.Fold(net)
		return result, nil
	}, nil
}

// playPair draws noise, and plays one episode with it added to net and with it taken away.
// The net is over standardised inputs.
func (r *run) playPair(ctx context.Context, net nn.Net, seed uint64) (pair, error) {
	episode, err := r.Training(seed)
	if err != nil {
		return pair{}, err
	}
	rng := workload.NewRand(seed, learnerStream)
	sigma := float32(r.Sigma * math.Pow(r.SigmaDecay, r.done))
	noise := nn.Zeros(net)
	plusNet, minusNet := net.Clone(), net.Clone()
	for layer, values := range noise {
		for i := range values {
			values[i] = float32(rng.NormFloat64())
			plusNet[layer].Params[i] += sigma * values[i]
			minusNet[layer].Params[i] -= sigma * values[i]
		}
	}
	plus, err := episode.Play(ctx, Greedy(r.Schema, r.Scale.Fold(plusNet)), scenario.Options{})
	if err != nil {
		return pair{}, err
	}
	minus, err := episode.Play(ctx, Greedy(r.Schema, r.Scale.Fold(minusNet)), scenario.Options{})
	if err != nil {
		return pair{}, err
	}
	return pair{noise: noise, plus: plus.Cost, minus: minus.Cost, decisions: plus.Decisions + minus.Decisions}, nil
}

// summarisePairs reports the mean cost and, as the loss, the mean gap between a pair's two costs.
func summarisePairs(pairs []pair) (result round) {
	for _, p := range pairs {
		result.decisions += p.decisions
		result.Cost += (p.plus + p.minus) / float64(2*len(pairs))
		result.Loss += math.Abs(p.plus-p.minus) / float64(len(pairs))
	}
	return result
}

// medianGap is the median gap among the pairs whose two costs differ, or zero if none do.
func medianGap(pairs []pair) float64 {
	var gaps []float64
	for _, p := range pairs {
		if gap := math.Abs(p.plus - p.minus); gap > 0 {
			gaps = append(gaps, gap)
		}
	}
	return median(gaps)
}

// estimateGradient is the mean of the pairs' noise, each weighted by how much it raised the cost.
func estimateGradient(net nn.Net, pairs []pair, typicalGap float64) [][]float32 {
	gradient := nn.Zeros(net)
	for _, p := range pairs {
		// The tanh keeps one wild episode from outvoting the rest.
		weight := float32(math.Tanh((p.plus-p.minus)/typicalGap)) / float32(len(pairs))
		for layer, noise := range p.noise {
			for i := range noise {
				gradient[layer][i] += weight * noise[i]
			}
		}
	}
	return gradient
}
