package trainer

import (
	"fmt"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// a2c is advantage actor-critic with the one-step TD error as the advantage, as in AC-TS and in
// DR-CI's equations 12 to 14. The critic sees a flat input whole, and otherwise the mean row.
type a2c struct {
	*run
	actor, critic *nn.Optimiser
	sampler       sampler
	// drawn counts the decisions since the last update.
	drawn int
	// states is the critic's input: for each transition its state, then the next state.
	states  []float32
	scratch nn.Scratch
}

func actorCritic(r *run) (learner, error) {
	if r.Critic == nil {
		r.Critic = r.newNet(r.Current.In(), 1)
	}
	if r.Shared < 0 || r.Shared >= min(len(r.Current), len(r.Critic)) {
		return nil, fmt.Errorf("--shared-layers %d is not from 0 to the %d hidden layers", r.Shared, len(r.Current)-1)
	}
	copy(r.Critic, r.Current[:r.Shared])
	a := &a2c{
		run:     r,
		actor:   r.optimiser(r.Current, r.policyLoss(), r.Rate),
		critic:  r.optimiser(r.Critic, nn.Value{}, r.CriticRate),
		sampler: sampler{temperature: float32(r.Temperature)},
	}
	loop := newOnline(r, a.update)
	loop.act = a.act
	return loop.round, nil
}

// act draws an action from the policy.
func (a *a2c) act(d *decide.Decision, scores []float32) nn.Sample {
	a.sampler.rng = a.rng // each round has a new one
	a.drawn++
	return a.sampler.draw(d, scores)
}

// update moves the critic towards the one-step return, and the actor along the TD error.
func (a *a2c) update(batch []*transition) (stats checkpoint.Stats, err error) {
	width := a.Current.In()
	a.states = a.states[:0]
	for _, t := range batch {
		a.states = appendMeanRow(a.states, t.Input, width)
		a.states = appendMeanRow(a.states, t.nextInput(), width)
	}
	values := a.Critic.Forward(a.states, &a.scratch)

	forActor := make([]nn.Sample, len(batch))
	forCritic := make([]nn.Sample, len(batch))
	targets := make([]float64, len(batch))
	tdErrors := make([]float64, len(batch))
	for i, t := range batch {
		target := t.target(a.Discount, values[2*i+1])
		tdError := target - values[2*i]
		forActor[i] = withTarget(t.Sample, tdError)
		forCritic[i] = valueSample(a.states[2*i*width:][:width], target)
		targets[i] = float64(target)
		tdErrors[i] = float64(tdError)
	}

	stats.ExplainedVariance = explainedVariance(stat.PopVariance(tdErrors, nil), targets)
	stats.Entropy = a.sampler.entropy / float64(max(a.drawn, 1))
	a.sampler.entropy = 0
	a.drawn = 0

	stats.ValueLoss, err = a.critic.Step(forCritic)
	if err != nil {
		return stats, err
	}
	stats.Loss, err = a.actor.Step(forActor)
	return stats, err
}

// appendMeanRow appends the mean of rows, which is [n][width], to dst.
func appendMeanRow(dst, rows []float32, width int) []float32 {
	if len(rows) == width {
		return append(dst, rows...)
	}
	dst = append(dst, make([]float32, width)...)
	mean := dst[len(dst)-width:]
	share := float32(width) / float32(len(rows))
	for i, value := range rows {
		mean[i%width] += share * value
	}
	return dst
}
