package trainer

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// a2c is advantage actor-critic with the one-step TD error as the advantage, as in AC-TS and in
// DR-CI's equations 12 to 14. The critic sees a flat input whole, and otherwise the mean row.
//
// Only the critic learns from replayed transitions: the actor's gradient holds for its own actions alone. Rewards are
// centred (Naik et al. 2024) and advantages standardised. Otherwise all errors have one sign until the critic has
// caught up, and the actor grows sure of whatever it happened to do.
type a2c struct {
	*run
	loop          *online
	actor, critic *nn.Optimiser
	sampler       sampler
	// drawn counts the decisions since the last update.
	drawn int
	// rewards and tdErrors describe those of the latest transitions.
	rewards, tdErrors moving
	// states is the critic's input: for each transition its state, then the next state.
	states  []float32
	scratch nn.Scratch
}

// moving is the mean and the variance of about the latest movingValues of a series.
type moving struct{ count, mean, variance float64 }

const movingValues = 200

func (m *moving) add(value float64) {
	m.count = min(m.count+1, movingValues)
	miss := value - m.mean
	m.mean += miss / m.count
	m.variance += (miss*(value-m.mean) - m.variance) / m.count
}

func (m *moving) standardise(value float64) float64 {
	return (value - m.mean) / (math.Sqrt(m.variance) + deviationFloor)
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
	a.loop = newOnline(r, a.update)
	a.loop.act = a.act
	return a.loop.round, nil
}

// act draws an action from the policy.
func (a *a2c) act(d *decide.Decision, scores []float32) nn.Sample {
	a.sampler.rng = a.rng // each round has a new one
	a.drawn++
	return a.sampler.draw(d, scores)
}

// update moves the actor along the TD errors of its latest actions, and the critic towards a batch's one-step returns.
func (a *a2c) update(batch []*transition) (stats checkpoint.Stats, err error) {
	stats.Entropy = a.sampler.entropy / float64(max(a.drawn, 1))
	a.sampler.entropy = 0
	a.drawn = 0

	forActor := a.advantages(a.loop.fresh)
	targets, tdErrors := a.targets(batch)
	stats.ExplainedVariance = explainedVariance(stat.PopVariance(tdErrors, nil), targets)
	width := a.Current.In()
	forCritic := make([]nn.Sample, len(batch))
	for i, target := range targets {
		forCritic[i] = valueSample(a.states[2*i*width:][:width], float32(target))
	}
	stats.ValueLoss, err = a.critic.Step(forCritic)
	if err != nil {
		return stats, err
	}
	stats.Loss, err = a.actor.Step(forActor)
	return stats, err
}

// advantages returns the actor's samples for transitions that have not been seen before.
func (a *a2c) advantages(fresh []*transition) []nn.Sample {
	for _, t := range fresh {
		a.rewards.add(float64(t.reward))
	}
	_, tdErrors := a.targets(fresh)
	for _, tdError := range tdErrors {
		a.tdErrors.add(tdError)
	}
	samples := make([]nn.Sample, len(fresh))
	for i, t := range fresh {
		samples[i] = withTarget(t.Sample, float32(a.tdErrors.standardise(tdErrors[i])))
	}
	return samples
}

// targets returns each transition's one-step return, and how far that is above the critic's value. It fills states.
func (a *a2c) targets(batch []*transition) (targets, tdErrors []float64) {
	width := a.Current.In()
	a.states = a.states[:0]
	for _, t := range batch {
		a.states = appendMeanRow(a.states, t.Input, width)
		a.states = appendMeanRow(a.states, t.nextInput(), width)
	}
	values := a.Critic.Forward(a.states, &a.scratch)
	for i, t := range batch {
		target := float64(t.target(a.Discount, values[2*i+1])) - a.rewards.mean
		targets = append(targets, target)
		tdErrors = append(tdErrors, target-float64(values[2*i]))
	}
	return targets, tdErrors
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
