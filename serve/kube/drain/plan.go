package drain

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube/objects"
)

// Plan answers a request for the snapshot, whose state it makes. allowed is some of Allowances.
func (s Snapshot) Plan(
	ctx context.Context, a *advisor.Advisor, request advisor.PlanRequest, allowed []string,
) (*advisor.PlanResult, error) {
	pins, err := newPins(s, allowed)
	if err != nil {
		return nil, err
	}
	request.State, err = s.state(pins)
	if err != nil {
		return nil, err
	}
	// A replacement goes where the scheduler sends it, so moving one pod to make room for another is futile.
	request.Limits.Direct = true
	result, err := a.Plan(ctx, &request)
	if err != nil {
		return nil, err
	}
	s.freeIdle(result, request.State)
	if pending := s.pending(); pending > 0 {
		warning := fmt.Sprintf("%d pods are waiting to be scheduled; the plan keeps no room for them", pending)
		result.Warnings = append(result.Warnings, warning)
	}
	return result, nil
}

// state returns the cluster as a plan sees it: a task is named as its pod is, and a node that is down is closed.
func (s Snapshot) state(pins *pins) (*cluster.State, error) {
	resources, listings := s.Listings(func(pod *objects.Pod, node *objects.Node, task *cluster.Task) {
		task.ID = pod.QualifiedName()
		task.Mobility = pins.mobility(pod, node)
	})
	for i := range listings {
		host := &listings[i].Host
		host.Unschedulable = host.Unschedulable || s.Node(host.ID).Down
	}
	state := new(cluster.State)
	return state, state.Reset(resources, listings)
}

func (s Snapshot) pending() (count int) {
	for pod := range objects.All[*objects.Pod](s.Inventory, objects.Pods) {
		if pod.Node == "" {
			count++
		}
	}
	return count
}

// freeIdle counts the nodes that have only daemons as freed. Unlike empty hosts elsewhere, they are on.
func (s Snapshot) freeIdle(result *advisor.PlanResult, state *cluster.State) {
	goal := cost.Of(state)
	anyOpen := len(result.Kept) > 0
	var cordoned []string
	for _, name := range result.Idle {
		node := s.Node(name)
		switch {
		case node.Cordoned:
			cordoned = append(cordoned, name)
		case node.Kept != "":
			result.Kept = append(result.Kept, advisor.Rejection{Host: name, Reason: "the node " + node.Kept})
		case !anyOpen:
			anyOpen = true
			result.Kept = append(result.Kept,
				advisor.Rejection{Host: name, Reason: "the node would be the last node open"})
		default:
			result.Freed = append(result.Freed, name)
			result.Saving += goal.Host(state, state.Find(name))
			result.WattsSaved += cluster.DefaultPower.Watts(0)
		}
	}
	// The plan counted the start of an idle node as a cost, but that node was on all along.
	for _, name := range result.Started {
		result.Saving += goal.Host(state, state.Find(name))
	}
	result.Idle = cordoned
	slices.Sort(result.Freed)
}
