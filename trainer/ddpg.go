package trainer

import (
	"errors"

	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// ddpg is DDPG (Lillicrap et al. 2016) on a discrete choice: the actor emits one score for each action, and the
// largest wins. The critic gives each action a value, and the actor's choice is worth those values weighted by the
// softmax of its scores. A critic that took the action as an input would be fitted on single actions, and then be
// asked about mixtures that it has never seen.
type ddpg struct {
	*run
	actor, critic *nn.Optimiser
	// targetActor and targetCritic follow the trained networks slowly.
	targetActor, targetCritic nn.Net
	// These are buffers.
	states, probs         []float32
	actorRoom, criticRoom nn.Scratch
}

func deterministicGradient(r *run) (learner, error) {
	if !r.Schema.Flat() {
		return nil, errors.New("ddpg needs a fixed number of actions, which only the scenarios of papers have")
	}
	// A stored run's critic may have another shape. A new one catches up within a few hundred steps.
	if r.Critic == nil || r.Critic.In() != r.Current.In() {
		r.Critic = r.newNet(r.Current.In(), r.Current.Out())
	}
	d := &ddpg{
		run:          r,
		actor:        r.optimiser(r.Current, nn.Expected{Entropy: float32(r.Entropy)}, r.Rate),
		critic:       r.optimiser(r.Critic, nn.Value{}, r.CriticRate),
		targetActor:  r.Current.Clone(),
		targetCritic: r.Critic.Clone(),
		probs:        make([]float32, r.Current.Out()),
	}
	return newOnline(r, d.update).round, nil
}

// update moves the critic towards the one-step return, and the actor towards what the critic values.
func (d *ddpg) update(batch []*transition) (stats checkpoint.Stats, err error) {
	stats.ValueLoss, err = d.critic.Step(d.criticSamples(batch))
	if err != nil {
		return stats, err
	}
	stats.Loss, err = d.actor.Step(d.actorSamples(batch))
	stats.Loss *= float64(d.Current.Out()) // the loss is a mean over the actions, and their sum is the value
	d.targetActor.Approach(d.Current, float32(d.Tau))
	d.targetCritic.Approach(d.Critic, float32(d.Tau))
	return stats, err
}

// criticSamples values each next state by the target networks.
func (d *ddpg) criticSamples(batch []*transition) []nn.Sample {
	d.states = d.states[:0]
	for _, t := range batch {
		d.states = append(d.states, t.nextInput()...)
	}
	actions := d.Current.Out()
	logits := d.targetActor.Forward(d.states, &d.actorRoom)   // [batch][actions]
	values := d.targetCritic.Forward(d.states, &d.criticRoom) // [batch][actions]
	samples := make([]nn.Sample, len(batch))
	for i, t := range batch {
		nn.Softmax(logits[i*actions:][:actions], d.probs)
		var nextValue float32
		for action, p := range d.probs {
			nextValue += p * values[i*actions+action]
		}
		samples[i] = withTarget(t.Sample, t.target(d.Discount, nextValue))
	}
	return samples
}

// actorSamples has a choice for each action of each state, with the critic's value of it.
func (d *ddpg) actorSamples(batch []*transition) []nn.Sample {
	d.states = d.states[:0]
	for _, t := range batch {
		d.states = append(d.states, t.Input...)
	}
	actions := d.Current.Out()
	values := d.Critic.Forward(d.states, &d.criticRoom)
	choices := make([]nn.Choice, len(values))
	for i, value := range values {
		choices[i] = nn.Choice{Taken: i % actions, Target: value}
	}
	samples := make([]nn.Sample, len(batch))
	for i, t := range batch {
		samples[i] = nn.Sample{Input: t.Input, Choices: choices[i*actions:][:actions]}
	}
	return samples
}
