package trainer

import (
	"cmp"
	"context"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// leastExploration is the chance of a random action once exploration has fallen all the way.
const leastExploration = 0.02

// online is the loop of the learners that update while they play: a round is one episode.
type online struct {
	*run
	// act changes scores to explore, and records the decision.
	act func(d *decide.Decision, scores []float32) nn.Sample
	// update learns from a batch.
	update func(batch []*transition) (checkpoint.Stats, error)

	// memory holds the latest transitions. Once it is full, each new one replaces the oldest.
	memory []*transition
	// fresh is the transitions since the last update.
	fresh []*transition
	// seen counts the transitions of this loop, and stepsBefore the steps of the run before it began.
	seen        int
	stepsBefore int64
	// updates describes each update of the present round.
	updates []checkpoint.Stats
}

// newOnline returns a loop that is epsilon-greedy.
func newOnline(r *run, update func([]*transition) (checkpoint.Stats, error)) *online {
	o := &online{run: r, update: update, stepsBefore: r.Steps}
	o.act = o.epsilonGreedy
	return o
}

// round plays one episode, and learns as it goes.
func (o *online) round(ctx context.Context) (result round, err error) {
	episode, err := o.Training(o.seeds(1)[0])
	if err != nil {
		return result, err
	}
	o.updates = o.updates[:0]
	var last *transition // the latest decision, which gathers rewards until the next
	policy := o.agent(o.Current, func(_ context.Context, d *decide.Decision, scores []float32) error {
		sample := o.act(d, scores)
		result.decisions++
		previous := last
		last = &transition{Sample: sample}
		if previous == nil {
			return nil
		}
		previous.next = &sample // a copy, so that a transition does not keep all later ones alive
		return o.remember(previous)
	})
	addReward := func(reward float64) {
		if last != nil {
			last.reward += float32(reward)
		}
	}
	played, err := episode.Play(ctx, policy, scenario.Options{Reward: addReward})
	if err != nil {
		return result, err
	}
	// An episode that was only cut off has no true last step, so its last decision teaches nothing.
	if last != nil && played.Finished {
		err = o.remember(last)
	}
	result.Stats = meanStats(o.updates)
	result.Cost = played.Cost
	return result, err
}

// remember stores a complete transition, and updates the network if that is due.
func (o *online) remember(t *transition) error {
	if size := max(o.Replay, o.Batch); len(o.memory) < size {
		o.memory = append(o.memory, t)
	} else {
		o.memory[o.seen%size] = t
	}
	o.fresh = append(o.fresh, t)
	o.seen++
	interval := max(cmp.Or(o.Every, o.Batch), 1)
	if o.seen < o.Batch || o.seen%interval != 0 {
		return nil
	}
	stats, err := o.update(o.batch())
	o.updates = append(o.updates, stats)
	o.fresh = o.fresh[:0]
	return err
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

// epsilon is the chance of a random action. It falls in a straight line from 1 to leastExploration.
func (o *online) epsilon() float64 {
	steps := float64(o.stepsBefore + int64(o.seen))
	exploringSteps := o.Epsilon * float64(o.Config.Steps)
	return max(leastExploration, 1-steps/exploringSteps)
}

// epsilonGreedy sometimes replaces scores with random ones.
func (o *online) epsilonGreedy(d *decide.Decision, scores []float32) nn.Sample {
	if o.rng.Chance(o.epsilon()) {
		for i := range scores {
			scores[i] = o.rng.Float32()
		}
	}
	return record(d, scores)
}
