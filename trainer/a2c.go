package trainer

import (
	"cmp"
	"fmt"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// actorCritic is advantage actor-critic with the one-step TD error as the advantage, as in AC-TS and
// in DR-CI's equations 12 to 14. The critic sees a flat input whole, and otherwise the mean row.
func actorCritic(r *run) (learner, error) {
	width := r.Current.In()
	if r.Critic == nil {
		r.Critic = r.newNet(width, 1)
	}
	if r.Shared < 0 || r.Shared >= min(len(r.Current), len(r.Critic)) {
		return nil, fmt.Errorf("--shared-layers %d is not from 0 to the %d hidden layers", r.Shared, len(r.Current)-1)
	}
	copy(r.Critic, r.Current[:r.Shared])
	actor := r.optimiser(r.Current, nn.Policy{Temperature: float32(r.Temperature), Entropy: float32(r.Entropy)}, r.Rate)
	critic := r.optimiser(r.Critic, nn.Value{}, r.CriticRate)
	s := sampler{temperature: float32(r.Temperature)}
	var scratch nn.Scratch
	var states []float32
	drawn := 0

	act := func(d *decide.Decision, scores []float32) *transition {
		s.rng, drawn = r.rng, drawn+1
		return &transition{Sample: s.draw(d, scores)}
	}
	update := func(batch []*transition) (stats checkpoint.Stats, err error) {
		states = states[:0] // each state, then the next
		for _, t := range batch {
			states = appendMeanRow(states, t.Input, width)
			states = appendMeanRow(states, cmp.Or(t.next, &t.Sample).Input, width)
		}
		values := r.Critic.Forward(states, &scratch)
		policy, value := make([]nn.Sample, len(batch)), make([]nn.Sample, len(batch))
		targets, errors := make([]float64, len(batch)), make([]float64, len(batch))
		for i, t := range batch {
			target := t.reward
			if t.next != nil {
				target += float32(r.Discount) * values[2*i+1]
			}
			policy[i], value[i] = retarget(t.Sample, target-values[2*i]), valued(states[2*i*width:][:width], target)
			targets[i], errors[i] = float64(target), float64(target-values[2*i])
		}
		stats.ExplainedVariance = 1 - stat.PopVariance(errors, nil)/(stat.PopVariance(targets, nil)+1e-12)
		stats.Entropy, s.entropy, drawn = s.entropy/float64(max(drawn, 1)), 0, 0
		if stats.ValueLoss, err = critic.Step(value); err == nil {
			stats.Loss, err = actor.Step(policy)
		}
		return stats, err
	}
	return newOnline(r, act, update).round, nil
}

func appendMeanRow(dst, rows []float32, width int) []float32 {
	if len(rows) == width {
		return append(dst, rows...)
	}
	dst = append(dst, make([]float32, width)...)
	mean, share := dst[len(dst)-width:], float32(width)/float32(len(rows))
	for i, value := range rows {
		mean[i%width] += share * value
	}
	return dst
}
