package trainer

import (
	"context"
)

// reinforce is the Monte Carlo policy gradient (Williams 1992): one step for each round, on returns
// that are standardised within their episode.
func reinforce(r *run) (learner, error) {
	optimiser := r.optimiser(r.Current, r.policyLoss(), r.Rate)
	return func(ctx context.Context) (round, error) {
		groups, err := playSiblings(ctx, r, r.rollOut)
		if err != nil {
			return round{}, err
		}
		samples, result := advantages(groups, r.Discount)
		if len(samples) > 0 {
			result.Loss, err = optimiser.Step(samples)
		}
		return result, err
	}, nil
}
