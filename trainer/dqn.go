package trainer

import (
	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// deepQ is DQN (Mnih et al. 2015): scores are action values, learned from replayed transitions
// against a target network that follows slowly.
func deepQ(r *run) (learner, error) {
	optimiser, target := r.optimiser(r.Current, nn.Value{}, r.Rate), r.Current.Clone()
	var scratch nn.Scratch
	o := newOnline(r, nil, func(batch []*transition) (stats checkpoint.Stats, err error) {
		samples := make([]nn.Sample, len(batch))
		for i, t := range batch {
			samples[i] = retarget(t.Sample, t.reward+float32(r.Discount)*bestNext(t, target, &scratch))
		}
		stats.ValueLoss, err = optimiser.Step(samples)
		target.Approach(r.Current, float32(r.Tau))
		return stats, err
	})
	return o.round, nil
}
