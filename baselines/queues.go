package baselines

import (
	"context"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

var dispatching = []Baseline{
	pure("dispatch", "earliest-finish", earliestFinish),
	pure("dispatch", "first-idle", rule(firstIdle).score),
	stateful("dispatch", "round-robin", roundRobin),
	stateful("dispatch", "random", random),
}

func earliestFinish(d *decide.Decision, scores []float32) {
	for i, a := range d.Actions {
		scores[i] = -float32(d.State.Backlog(int(a.Host)) + d.State.Service(a.Task, int(a.Host)))
	}
}

// firstIdle takes the VM that is, or was, idle first.
func firstIdle(s *cluster.State, a cluster.Action) float32 {
	return float32(s.Now - s.Hosts[a.Host].BusyUntil.Value)
}

var queueing = []Baseline{
	ranking("queue", "length-age", lengthLessAge, fastest, false),
	ranking("queue", "shortest-first", rule(leastLength).score, fastest, false),
	ranking("queue", "earliest-deadline", rule(earliestDeadline).score, fastest, false),
	ranking("queue", "fcfs", rule(oldest).score, fastest, false),
	inArrivalOrder("random", random),
	inArrivalOrder("round-robin", roundRobin),
}

func inArrivalOrder(name string, place func(seed uint64) scorer) Baseline {
	return Baseline{"queue", name, func(seed uint64) decide.Policy { return InArrivalOrder(&heuristic{name: name, score: place(seed)}) }}
}

// InArrivalOrder returns a policy that takes the oldest task first, and lets another choose its host.
func InArrivalOrder(place decide.Policy) decide.Policy { return firstCome{place} }

type firstCome struct{ decide.Policy }

func (firstCome) Traits() decide.Traits { return decide.Traits{Ranks: true} }

func (f firstCome) Score(ctx context.Context, d *decide.Decision, scores []float32) error {
	if d.Actions[0].Kind != cluster.Next {
		return f.Policy.Score(ctx, d, scores)
	}
	rule(oldest).score(d, scores)
	return nil
}

// fastest takes the free VM that runs the task soonest.
func fastest(d *decide.Decision, scores []float32) {
	speed := feature.MeanSpeed(d.State)
	for i, a := range d.Actions {
		scores[i] = float32(a.Task.Length.Value/speed/d.State.Service(a.Task, int(a.Host))) - 1
	}
}

func oldest(s *cluster.State, a cluster.Action) float32 { return float32(s.Now - a.Task.Born.Value) }

func leastLength(_ *cluster.State, a cluster.Action) float32 { return -float32(a.Task.Length.Value) }

func earliestDeadline(s *cluster.State, a cluster.Action) float32 {
	return float32(s.Now - a.Task.Deadline.Value)
}

// lengthLessAge takes the least run time less a quarter of the wait, so that no task starves.
func lengthLessAge(d *decide.Decision, scores []float32) {
	s := d.State
	speed := feature.MeanSpeed(s)
	unit, _ := feature.QueueUnit(s, speed)
	for i, a := range d.Actions {
		scores[i] = float32((feature.AgeWeight*(s.Now-a.Task.Born.Value) - a.Task.Length.Value/speed) / unit / 2)
	}
}
