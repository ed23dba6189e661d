package apply

import (
	"context"
	"maps"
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

// plan makes a plan for what is left of the run, as if some cordoned nodes were open. It sets the run's moves.
func (r *run) plan(ctx context.Context, open []string) (*advisor.PlanResult, error) {
	if err := r.Inform(ctx, &r.Options); err != nil {
		return nil, err
	}
	options := r.Options
	options.Pins = r.pins()
	options.Open = open
	options.Spent = r.spent
	request := r.request()
	planned, err := r.snapshot().View(options, request.Drain...)
	if err != nil {
		return nil, err
	}
	plan, err := planned.Plan(ctx, r.Advisor, request)
	if err != nil {
		return nil, err
	}
	r.outcome.Plans++
	if r.outcome.Plans == 1 {
		r.outcome.Before = planned.Bill()
	}
	if r.outcome.Plans == 1 && r.Planned != nil {
		if err := r.Planned(r.snapshot(), plan); err != nil {
			return nil, err
		}
	}
	if err := drain.Undrained(plan, r.Request.Drain); err != nil {
		return nil, err
	}
	r.moves = r.movesOf(plan, planned)
	return plan, nil
}

// Inform adds to options what only calls to other services can tell: which Deployments surge, and what pods use.
func (c *Config) Inform(ctx context.Context, options *drain.Options) (err error) {
	if c.Surge {
		options.Surging, err = surging(ctx, c.Client)
	}
	if c.Measure != nil && err == nil {
		options.Use, err = c.Measure(ctx)
	}
	return err
}

// request returns what is left of the run's request.
func (r *run) request() advisor.PlanRequest {
	request := r.Request
	request.Limits.MaxMoves -= r.outcome.Evicted
	// To move one pod so as to make room for another is futile if neither goes where it is sent.
	request.Limits.Direct = request.Limits.Direct || r.outcome.Hits < hitsPerMiss*r.outcome.Misses
	request.Limits.Once = r.Rest > 0
	if r.outcome.Plans > 0 { // an autoscaler may have removed a node that has been drained
		removed := func(name string) bool { return r.view.Node(name) == nil }
		request.Drain = slices.DeleteFunc(slices.Clone(request.Drain), removed)
	}
	return request
}

// pins returns the pods that repacking leaves alone, and those that stay because of what has happened in this run.
// The first plan has none of the latter, so that it is the one that the operator has seen.
func (r *run) pins() map[types.UID]string {
	pins := r.resting()
	if r.view.lasts {
		r.pinAiling(pins)
	}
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

// pinAiling pins the pods of each service that has one which is not ready. If new pods cannot start, round after round
// would otherwise take the service down, one replica at a time.
func (r *run) pinAiling(pins map[types.UID]string) {
	for _, family := range r.view.replicas {
		if !slices.ContainsFunc(slices.Collect(maps.Values(family)), (*objects.Pod).Unready) {
			continue
		}
		for _, pod := range family {
			if !pod.Unready() {
				pins[pod.UID] = "has a sibling that is not ready"
			}
		}
	}
}

// movesOf returns the moves of a plan that has just been made.
func (r *run) movesOf(plan *advisor.PlanResult, planned *drain.View) []*move {
	pods := map[string]*objects.Pod{}
	for _, step := range plan.Moves {
		pods[step.Task] = nil
	}
	for pod := range objects.All[*objects.Pod](r.view.Inventory, objects.Pods) {
		if _, moves := pods[pod.QualifiedName()]; moves && live(pod) {
			pods[pod.QualifiedName()] = pod
		}
	}
	var moves []*move
	latest := map[string]*move{}
	for _, step := range plan.Moves {
		pod := pods[step.Task]
		m := &move{from: step.From, to: step.To, service: pod.Controller.UID, pod: pod, first: latest[step.Task]}
		m.surges = planned.Surges(pod)
		for _, budget := range planned.Budgets(pod) {
			m.budgets = append(m.budgets, budget.Key())
		}
		latest[step.Task] = m
		moves = append(moves, m)
	}
	return moves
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
	options := r.Options
	options.Expected = map[types.UID]string{}
	options.Open = slices.DeleteFunc(r.cordons.marked(), func(node string) bool { return node == m.to })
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
