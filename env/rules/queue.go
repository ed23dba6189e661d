package rules

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// LevelWeights weighs the levels of length, deadline and age in QTPRL's priority.
type LevelWeights [3]float64

// DefaultLevelWeights weighs them equally.
var DefaultLevelWeights = LevelWeights{1, 1, 1}

// Queue keeps tasks in one queue until a VM is free.
func Queue(weights LevelWeights) *Set {
	return &Set{
		Scenario:  "queue",
		Schemas:   []*feature.Schema{feature.QueueV1},
		Papers:    []FlatSchema{feature.QTPRL},
		Unlisted:  "busy",
		Heuristic: "length-age",
		Usual:     "fcfs",
		Placing:   queue{weights},
		Batch:     (*decide.Placer).Batch,
		Timed:     true,
	}
}

type queue struct{ weights LevelWeights }

func (queue) Validate(in *feature.Input) error {
	return cmp.Or(missing(in, speed, backlog, length, age, deadline), typed(in))
}

// traits has what each level is taken from. A lower value is more pressing.
var traits = [len(LevelWeights{})]func(*cluster.Task) float64{
	func(t *cluster.Task) float64 { return t.Work.Length.Value },
	func(t *cluster.Task) float64 { return t.Work.Deadline.Value },
	func(t *cluster.Task) float64 { return t.Born.Value },
}

// Order is the policy's or, if that ranks no tasks, QTPRL's equation 13: a weighted sum of three levels each for
// shortness, urgency and age. The thresholds between levels are the terciles of the waiting tasks.
func (r queue) Order(ctx context.Context, d *decide.Decision, policy decide.Policy, keys []float64) error {
	if ranked, err := d.Rank(ctx, policy, keys); ranked {
		return err
	}
	values, last := make([]float64, len(d.Waiting)), len(d.Waiting)-1
	for level, trait := range traits {
		for i, t := range d.Waiting {
			values[i] = trait(t)
		}
		slices.Sort(values)
		for _, threshold := range [...]float64{values[last/3], values[2*last/3]} {
			for i, t := range d.Waiting {
				if trait(t) > threshold {
					keys[i] += r.weights[level]
				}
			}
		}
	}
	return nil
}

// Candidates offers only idle VMs. A busy one takes nothing, and the task stays in the shared queue.
func (queue) Candidates(d *decide.Decision, t *cluster.Task) {
	d.OfferEveryHost()
	d.Actions = slices.DeleteFunc(d.Actions, func(a cluster.Action) bool { return d.State.Backlog(a.Host) > 0 })
	d.Offer(cluster.Wait, t, 0)
}

func (queue) Start(s *cluster.State, o decide.Outcome) { enqueue(s, o) }

func (queue) Explain(d *decide.Decision, _ *cluster.Task) (decide.Status, string) {
	return waiting(d, "each of those is busy")
}
