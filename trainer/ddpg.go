package trainer

import (
	"errors"
	"slices"

	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// ddpg is DDPG (Lillicrap et al. 2016) on a discrete choice: the actor emits one value for each
// action, and the largest wins. The critic is given the softmax of those values, since only their
// order counts; a critic of the raw values would push them up without end.
type ddpg struct {
	*run
	actor, critic *nn.Optimiser
	// targetActor and targetCritic follow the trained networks slowly.
	targetActor, targetCritic nn.Net
	scratch                   nn.Scratch
}

func deterministicGradient(r *run) (learner, error) {
	if !r.Schema.Flat() {
		return nil, errors.New("ddpg needs a fixed number of actions, which only the scenarios of papers have")
	}
	if r.Critic == nil {
		r.Critic = r.newNet(r.Current.In()+r.Current.Out(), 1)
	}
	d := &ddpg{
		run:          r,
		actor:        r.optimiser(r.Current, nn.Critic{Net: r.Critic, Entropy: float32(r.Entropy)}, r.Rate),
		critic:       r.optimiser(r.Critic, nn.Value{}, r.CriticRate),
		targetActor:  r.Current.Clone(),
		targetCritic: r.Critic.Clone(),
	}
	return newOnline(r, d.update).round, nil
}

// update moves the critic towards the one-step return, and the actor towards what the critic values.
func (d *ddpg) update(batch []*transition) (stats checkpoint.Stats, err error) {
	nextValues := d.nextValues(batch)
	forCritic := make([]nn.Sample, len(batch))
	forActor := make([]nn.Sample, len(batch))
	for i, t := range batch {
		oneHot := make([]float32, d.Current.Out())
		oneHot[t.action()] = 1
		forCritic[i] = valueSample(slices.Concat(t.Input, oneHot), t.target(d.Discount, nextValues[i]))
		forActor[i] = valueSample(t.Input, 0) // the actor's loss needs no target
	}
	stats.ValueLoss, err = d.critic.Step(forCritic)
	if err != nil {
		return stats, err
	}
	stats.Loss, err = d.actor.Step(forActor)
	d.targetActor.Approach(d.Current, float32(d.Tau))
	d.targetCritic.Approach(d.Critic, float32(d.Tau))
	return stats, err
}

// nextValues is the target critic's value of each next state, with the target actor's action in it.
func (d *ddpg) nextValues(batch []*transition) []float32 {
	width, actions := d.Current.In(), d.Current.Out()
	var states []float32 // [batch][width]
	for _, t := range batch {
		states = append(states, t.nextInput()...)
	}
	logits := d.targetActor.Forward(states, &d.scratch) // [batch][actions]
	inputs := make([]float32, len(batch)*(width+actions))
	for i := range batch {
		row := inputs[i*(width+actions):][:width+actions]
		copy(row, states[i*width:][:width])
		nn.Softmax(logits[i*actions:][:actions], row[width:])
	}
	return d.targetCritic.Forward(inputs, &d.scratch)
}
