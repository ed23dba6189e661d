package trainer

import (
	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// deepQ is DQN (Mnih et al. 2015): scores are action values, learned from replayed transitions
// against a target network that follows slowly.
func deepQ(r *run) (learner, error) {
	optimiser := r.optimiser(r.Current, nn.Value{}, r.Rate)
	targetNet := r.Current.Clone()
	var scratch nn.Scratch
	update := func(batch []*transition) (checkpoint.Stats, error) {
		samples := make([]nn.Sample, len(batch))
		for i, t := range batch {
			target := t.reward + float32(r.Discount)*t.bestNext(targetNet, &scratch)
			samples[i] = withTarget(t.Sample, target)
		}
		loss, err := optimiser.Step(samples)
		targetNet.Approach(r.Current, float32(r.Tau))
		return checkpoint.Stats{ValueLoss: loss}, err
	}
	return newOnline(r, update).round, nil
}
