package trainer

import (
	"context"
	"math"
	"slices"

	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/trainer/nn"
)

// pair is two opposite changes to the network, tried on identical arrivals.
type pair struct {
	noise     [][]float32
	costs     [2]float64 // with the noise added, and taken away
	decisions int
}

// evolution is evolution strategies with mirrored sampling (Salimans et al. 2017). It lowers the
// greedy policy's cost over whole episodes, so it needs no rewards and no discount. Each pair plays
// its own episode, which makes every round a sample of the whole generator.
func evolution(r *run) (learner, error) {
	optimiser := r.optimiser(r.Current, nil, r.ESRate)
	return func(ctx context.Context) (result round, err error) {
		seeds := r.seeds(r.Pairs)
		pairs, err := parallel.Map(ctx, len(seeds), func(ctx context.Context, i int) (pair, error) { return r.playPair(ctx, seeds[i]) })
		if err != nil {
			return result, err
		}
		var gaps []float64
		for _, p := range pairs {
			if gap := math.Abs(p.costs[0] - p.costs[1]); gap > 0 {
				gaps = append(gaps, gap)
			}
			result.decisions += p.decisions
			result.Cost += (p.costs[0] + p.costs[1]) / float64(2*len(pairs))
			result.Loss += math.Abs(p.costs[0]-p.costs[1]) / float64(len(pairs))
		}
		if len(gaps) == 0 {
			return result, nil
		}
		slices.Sort(gaps)
		gradient, typical := nn.Zeros(r.Current), gaps[len(gaps)/2]
		for _, p := range pairs {
			// The tanh keeps one wild episode from outvoting the rest.
			weight := float32(math.Tanh((p.costs[0]-p.costs[1])/typical)) / float32(len(pairs))
			for layer, noise := range p.noise {
				for i := range noise {
					gradient[layer][i] += weight * noise[i]
				}
			}
		}
		optimiser.Rate = r.ESRate * (1 - 0.95*r.done)
		return result, optimiser.Apply(gradient)
	}, nil
}

func (r *run) playPair(ctx context.Context, seed uint64) (pair, error) {
	p := pair{noise: nn.Zeros(r.Current)}
	episode, err := r.Training(seed)
	if err != nil {
		return p, err
	}
	rng, sigma := workload.NewRand(seed, 100), float32(r.Sigma*math.Pow(r.SigmaDecay, r.done))
	nets := [2]nn.Net{r.Current.Clone(), r.Current.Clone()}
	for layer, noise := range p.noise {
		for i := range noise {
			noise[i] = float32(rng.NormFloat64())
			nets[0][layer].Params[i] += sigma * noise[i]
			nets[1][layer].Params[i] -= sigma * noise[i]
		}
	}
	for side, net := range nets {
		result, err := episode.Play(ctx, Greedy(r.Schema, net), scenario.Options{})
		if err != nil {
			return p, err
		}
		p.costs[side] = result.Cost
		p.decisions += result.Decisions
	}
	return p, nil
}
