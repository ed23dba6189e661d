package trainer

import (
	"context"
	"errors"
)

// ppo is proximal policy optimisation (Schulman et al. 2017) with no critic. Arrivals swamp the
// effect of one action, so the baseline is the mean return of other rollouts on identical arrivals
// (Mao et al., arXiv 1807.02264).
func ppo(r *run) (learner, error) {
	if r.Siblings < 2 {
		return nil, errors.New("ppo needs --siblings of at least 2")
	}
	loss := r.policyLoss()
	loss.Clip = float32(r.Clip)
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
