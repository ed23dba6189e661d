package trainer

import (
	"context"
	"slices"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/trainer/nn"
)

// rollout is one play of an episode by a policy that samples.
type rollout struct {
	*scenario.Result
	samples []nn.Sample
	// steps gives, for each sample, the index in rewards of the first reward after it.
	steps   []int
	rewards []float64
	entropy float64
}

// seeds draws the seeds of n training episodes.
func (r *run) seeds(n int) []uint64 {
	seeds := make([]uint64, n)
	for i := range seeds {
		seeds[i] = trainingSeeds | r.rng.Uint64()
	}
	return seeds
}

// playSiblings draws Episodes episodes, and has each played Siblings times. It groups the results by episode.
// The plays are numbered in that order, and each has a random generator of its own.
func playSiblings[T any](
	ctx context.Context, r *run, play func(context.Context, int, scenario.Episode, workload.Rand) (T, error),
) ([][]T, error) {
	seeds := r.seeds(r.Episodes)
	episodes, err := parallel.Map(ctx, len(seeds), func(_ context.Context, i int) (scenario.Episode, error) {
		return r.Training(seeds[i])
	})
	if err != nil {
		return nil, err
	}
	results, err := parallel.Map(ctx, r.Episodes*r.Siblings, func(ctx context.Context, i int) (T, error) {
		group := i / r.Siblings
		return play(ctx, i, episodes[group], workload.NewRand(seeds[group], uint64(learnerStream+i)))
	})
	if err != nil {
		return nil, err
	}
	return slices.Collect(slices.Chunk(results, r.Siblings)), nil
}

// rollOut plays an episode once, drawing each action from the present policy.
func (r *run) rollOut(
	ctx context.Context, _ int, episode scenario.Episode, rng workload.Rand,
) (_ *rollout, err error) {
	out := new(rollout)
	s := sampler{rng: rng, temperature: float32(r.Temperature)}
	policy := r.agent(r.Current, func(_ context.Context, d *decide.Decision, scores []float32) error {
		out.samples = append(out.samples, s.draw(d, scores))
		out.steps = append(out.steps, len(out.rewards))
		return nil
	})
	addReward := func(reward float64) { out.rewards = append(out.rewards, reward) }
	out.Result, err = episode.Play(ctx, policy, scenario.Options{Reward: addReward, Sampled: true})
	out.entropy = s.entropy
	return out, err
}
