package trainer

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// transition is a decision, the rewards until the next one, and that one. next is nil at the end.
type transition struct {
	nn.Sample
	reward float32
	next   *nn.Sample
}

// online is the loop of the learners that update while they play: a round is one episode.
type online struct {
	*run
	// act changes scores to explore, and records the decision.
	act func(d *decide.Decision, scores []float32) *transition
	// update learns from a batch.
	update func(batch []*transition) (checkpoint.Stats, error)

	memory []*transition // a ring
	seen   int
	before int64 // steps of the run when this loop began
}

// newOnline returns the loop. With a nil act it is epsilon-greedy.
func newOnline(r *run, act func(*decide.Decision, []float32) *transition, update func([]*transition) (checkpoint.Stats, error)) *online {
	o := &online{run: r, act: act, update: update, before: r.Steps}
	if act == nil {
		o.act = o.epsilonGreedy
	}
	return o
}

func (o *online) round(ctx context.Context) (result round, err error) {
	episode, err := o.Training(o.seeds(1)[0])
	if err != nil {
		return result, err
	}
	var last *transition
	var stats []checkpoint.Stats
	remember := func() error {
		if size := max(o.Replay, o.Batch); len(o.memory) < size {
			o.memory = append(o.memory, last)
		} else {
			o.memory[o.seen%size] = last
		}
		if o.seen++; o.seen < o.Batch || o.seen%max(cmp.Or(o.Every, o.Batch), 1) != 0 {
			return nil
		}
		s, err := o.update(o.batch())
		stats = append(stats, s)
		return err
	}
	played, err := episode.Play(ctx, &agent{Greedy(o.Schema, o.Current), func(_ context.Context, d *decide.Decision, scores []float32) (err error) {
		now := o.act(d, scores)
		if result.decisions++; last != nil {
			last.next = new(now.Sample) // a copy, so that a transition does not keep all later ones alive
			err = remember()
		}
		last = now
		return err
	}}, scenario.Options{Reward: func(reward float64) {
		if last != nil {
			last.reward += float32(reward)
		}
	}})
	if err != nil {
		return result, err
	}
	// An episode that was only cut off has no true last step, so its last decision teaches nothing.
	if last != nil && played.Finished {
		err = remember()
	}
	result.Stats = meanStats(stats)
	result.Cost = played.Cost
	return result, err
}

// batch is a draw from the replay buffer or, with none, the latest transitions.
func (o *online) batch() []*transition {
	if o.Replay <= o.Batch {
		return o.memory
	}
	batch := make([]*transition, o.Batch)
	for i := range batch {
		batch[i] = o.memory[o.rng.IntN(len(o.memory))]
	}
	return batch
}

// explores draws whether to act at random. The chance falls from 1 to 0.02.
func (o *online) explores() bool {
	return o.rng.Chance(max(0.02, 1-float64(o.before+int64(o.seen))/(o.Epsilon*float64(o.Config.Steps))))
}

// epsilonGreedy sometimes replaces scores with random ones.
func (o *online) epsilonGreedy(d *decide.Decision, scores []float32) *transition {
	if o.explores() {
		for i := range scores {
			scores[i] = o.rng.Float32()
		}
	}
	return &transition{Sample: record(d, scores)}
}

// bestNext is the highest output of net among the options of the decision after t.
func bestNext(t *transition, net nn.Net, scratch *nn.Scratch) float32 {
	if t.next == nil {
		return 0
	}
	outputs, options := net.Forward(t.next.Input, scratch), t.next.Choices[0].Options
	if options == nil {
		return slices.Max(outputs)
	}
	best := outputs[options[0]]
	for _, option := range options {
		best = max(best, outputs[option])
	}
	return best
}

// retarget returns a sample whose choices all have one target.
func retarget(s nn.Sample, target float32) nn.Sample {
	s.Choices = slices.Clone(s.Choices)
	for i := range s.Choices {
		s.Choices[i].Target = target
	}
	return s
}

// valued is a sample for a network with one output.
func valued(input []float32, target float32) nn.Sample {
	return nn.Sample{Input: input, Choices: []nn.Choice{{Target: target}}}
}
