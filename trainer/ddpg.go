package trainer

import (
	"cmp"
	"errors"
	"slices"

	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// deterministicGradient is DDPG (Lillicrap et al. 2016) on a discrete choice: the actor emits one
// value for each action, and the largest wins. The critic is given the softmax of those values,
// since only their order counts; a critic of the raw values would push them up without end.
func deterministicGradient(r *run) (learner, error) {
	if !r.Schema.Flat() {
		return nil, errors.New("ddpg needs a fixed number of actions, which only the scenarios of papers have")
	}
	actions := r.Current.Out()
	if r.Critic == nil {
		r.Critic = r.newNet(r.Current.In()+actions, 1)
	}
	actor := r.optimiser(r.Current, nn.Critic{Net: r.Critic, Entropy: float32(r.Entropy)}, r.Rate)
	critic := r.optimiser(r.Critic, nn.Value{}, r.CriticRate)
	slowActor, slowCritic := r.Current.Clone(), r.Critic.Clone()
	var scratch nn.Scratch

	o := newOnline(r, nil, func(batch []*transition) (stats checkpoint.Stats, err error) {
		var nextStates, nextPairs []float32
		for _, t := range batch {
			nextStates = append(nextStates, cmp.Or(t.next, &t.Sample).Input...)
		}
		for logits := range slices.Chunk(slowActor.Forward(nextStates, &scratch), actions) {
			nextPairs = append(append(nextPairs, nextStates[:slowActor.In()]...), logits...)
			nextStates = nextStates[slowActor.In():]
			nn.Softmax(logits, nextPairs[len(nextPairs)-actions:])
		}
		later := slowCritic.Forward(nextPairs, &scratch)
		values, states := make([]nn.Sample, len(batch)), make([]nn.Sample, len(batch))
		for i, t := range batch {
			played, target := make([]float32, actions), t.reward
			if played[t.Choices[0].Output(t.Choices[0].Taken)] = 1; t.next != nil {
				target += float32(r.Discount) * later[i]
			}
			values[i], states[i] = valued(slices.Concat(t.Input, played), target), valued(t.Input, 0)
		}
		if stats.ValueLoss, err = critic.Step(values); err == nil {
			stats.Loss, err = actor.Step(states)
		}
		slowActor.Approach(r.Current, float32(r.Tau))
		slowCritic.Approach(r.Critic, float32(r.Tau))
		return stats, err
	})
	return o.round, nil
}
