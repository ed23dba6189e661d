package apply

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube/drain"
	"github.com/berth/berth/serve/kube/objects"
)

const (
	// maxFailedChecks is how often a service's moves may fail their check before its pods stay for the rest of a run.
	maxFailedChecks = 2
	// A run trusts its steering while it has at least this many hits for each miss.
	hitsPerMiss = 4
)

// hasStuckSibling is a reason to stay: the sibling could take the room that was meant for the replacement.
const hasStuckSibling = "has a sibling that has found no node"

func (r *run) snapshot() drain.Snapshot { return drain.Snapshot{Inventory: r.view.Inventory} }

// nodesToReconsider returns the marked nodes that the next plan may use. A node that an earlier run freed may be about
// to be removed, so it is used only if pods are waiting.
func (r *run) nodesToReconsider() []string {
	inUse := r.view.inUse()
	podsWait := len(r.view.unboundSince) > 0
	return slices.DeleteFunc(r.cordons.marked(), func(name string) bool {
		node := r.view.Node(name)
		if node == nil {
			return true
		}
		freedEarlier := node.Mark.Stage == objects.Freed && node.Mark.Run != r.cordons.run
		return freedEarlier && !inUse[name] && !podsWait
	})
}

// plan makes a plan for what is left of the run, as if some cordoned nodes were open.
func (r *run) plan(ctx context.Context, open []string) (*advisor.PlanResult, error) {
	request := r.Request
	request.Limits.MaxMoves -= r.outcome.Evicted
	// To move one pod so as to make room for another is futile if neither goes where it is sent.
	request.Limits.Direct = request.Limits.Direct || r.outcome.Hits < hitsPerMiss*r.outcome.Misses
	if r.outcome.Plans > 0 { // an autoscaler may have removed a node that has been drained
		removed := func(name string) bool { return r.view.Node(name) == nil }
		request.Drain = slices.DeleteFunc(slices.Clone(request.Drain), removed)
	}
	options := &drain.Options{Allow: r.Allow, Pins: r.pins(), Open: open, Spent: r.spent}
	plan, err := r.snapshot().Plan(ctx, r.Advisor, request, options)
	if err != nil {
		return nil, err
	}
	r.outcome.Plans++
	if r.outcome.Plans == 1 && r.Planned != nil {
		if err := r.Planned(r.snapshot(), plan); err != nil {
			return nil, err
		}
	}
	return plan, drain.Undrained(plan, request.Drain)
}

// pins returns the pods that stay because of what has happened in this run. The first plan has none, so that it is
// the one that the operator has seen.
func (r *run) pins() map[types.UID]string {
	pins := map[types.UID]string{}
	if r.outcome.Plans == 0 {
		return pins
	}
	for service, pods := range r.view.replicas {
		starved := r.view.hasStuckPod(service)
		for _, pod := range pods {
			switch {
			case !r.original[pod.UID]:
				pins[pod.UID] = "has only just arrived"
			case starved:
				pins[pod.UID] = hasStuckSibling
			case r.failedChecks[service] >= maxFailedChecks:
				pins[pod.UID] = "has a controller whose moves keep failing their check"
			}
		}
	}
	return pins
}

// movesOf returns the moves of a plan that has just been made.
func (r *run) movesOf(plan *advisor.PlanResult) ([]*move, error) {
	planned, err := r.snapshot().View(drain.Options{})
	if err != nil {
		return nil, err
	}
	pods := map[string]*objects.Pod{}
	for pod := range objects.All[*objects.Pod](r.view.Inventory, objects.Pods) {
		if live(pod) {
			pods[pod.QualifiedName()] = pod
		}
	}
	var moves []*move
	latest := map[string]*move{}
	for _, step := range plan.Moves {
		pod := pods[step.Task]
		m := &move{from: step.From, to: step.To, service: pod.Controller.UID, pod: pod, first: latest[step.Task]}
		for _, budget := range planned.Budgets(pod) {
			m.budgets = append(m.budgets, budget.Key())
		}
		latest[step.Task] = m
		moves = append(moves, m)
	}
	return moves, nil
}

// check returns why a move may no longer be made, or "" if it may.
func (r *run) check(m *move) (objection string, err error) {
	if pod := r.view.Pod(m.pod.Key()); pod != nil && pod.Node != m.from {
		return "the pod is not on node " + m.from, nil
	}
	if r.view.hasStuckPod(m.service) {
		return "the pod " + hasStuckSibling, nil
	}
	// The plan was made with the marked nodes open, and a rule of spread may count only those that are.
	options := drain.Options{Allow: r.Allow, Open: r.cordons.marked(), Expected: map[types.UID]string{}}
	options.Open = slices.DeleteFunc(options.Open, func(node string) bool { return node == m.to })
	for _, other := range r.moves {
		if other.stage == evicted && other.replacement != nil {
			options.Expected[other.replacement.UID] = other.to
		}
	}
	now, err := r.snapshot().View(options)
	if err != nil {
		return "", err
	}
	return now.Check(m.pod, m.to), nil
}
