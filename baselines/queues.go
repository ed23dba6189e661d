package baselines

import (
	"context"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

var dispatching = []Baseline{
	pure("dispatch", "earliest-finish", earliestFinish),
	pure("dispatch", "first-idle", each(firstIdle)),
	stateful("dispatch", "round-robin", roundRobin),
	stateful("dispatch", "random", random),
}

func earliestFinish(d *decide.Decision, scores []float32) {
	for i, a := range d.Actions {
		scores[i] = -float32(d.State.Backlog(a.Host) + d.State.Service(a.Task, a.Host))
	}
}

// firstIdle takes the VM that is, or was, idle first.
func firstIdle(d *decide.Decision, a cluster.Action) float32 {
	return float32(d.State.Now - d.State.BusyUntil(a.Host))
}

var queueing = []Baseline{
	ranking("queue", "length-age", lengthLessAge, fastest, feature.NeverWait),
	ranking("queue", "shortest-first", each(leastLength), fastest, feature.NeverWait),
	ranking("queue", "earliest-deadline", each(earliestDeadline), fastest, feature.NeverWait),
	ranking("queue", "fcfs", each(oldest), fastest, feature.NeverWait),
	inArrivalOrder("random", random),
	inArrivalOrder("round-robin", roundRobin),
}

func inArrivalOrder(name string, place func(seed uint64) scorer) Baseline {
	return Baseline{"queue", name, func(seed uint64) decide.Policy {
		return InArrivalOrder(stateful("queue", name, place).New(seed))
	}}
}

// InArrivalOrder returns a policy that takes the oldest task first, and lets another choose its host.
func InArrivalOrder(place decide.Policy) decide.Policy { return firstCome{place} }

type firstCome struct{ decide.Policy }

func (firstCome) Shortlist(in *feature.Input) []cluster.Action { return feature.NeverWait(in) }

func (f firstCome) Score(ctx context.Context, d *decide.Decision, scores []float32) error {
	if d.Actions[0].Verb != cluster.Next {
		return f.Policy.Score(ctx, d, scores)
	}
	each(oldest)(d, scores)
	return nil
}

// fastest takes the free VM that runs the task soonest.
func fastest(d *decide.Decision, scores []float32) {
	speed := feature.MeanSpeed(d.State)
	for i, a := range d.Actions {
		scores[i] = float32(a.Task.Work.Length.Value/speed/d.State.Service(a.Task, a.Host)) - 1
	}
}

func oldest(d *decide.Decision, a cluster.Action) float32 {
	return float32(d.State.Now - a.Task.Born.Value)
}

func leastLength(_ *decide.Decision, a cluster.Action) float32 {
	return -float32(a.Task.Work.Length.Value)
}

func earliestDeadline(d *decide.Decision, a cluster.Action) float32 {
	return float32(d.State.Now - a.Task.Work.Deadline.Value)
}

// lengthLessAge takes the least run time less a quarter of the wait, so that no task starves.
func lengthLessAge(d *decide.Decision, scores []float32) {
	s := d.State
	speed := feature.MeanSpeed(s)
	unit, _ := feature.QueueUnit(&d.Input, speed)
	for i, a := range d.Actions {
		age, service := s.Now-a.Task.Born.Value, a.Task.Work.Length.Value/speed
		scores[i] = float32((feature.AgeWeight*age - service) / unit / 2)
	}
}
