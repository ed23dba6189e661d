package drain

import (
	"context"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube/objects"
)

// Bill is what a cluster costs for an hour.
type Bill struct {
	Basis cost.Basis
	// PerHour is for the nodes in use. ByNode has every node.
	PerHour float64
	ByNode  map[string]float64
	// Blocked counts the nodes in use that a pod which may not move keeps on.
	InUse, Blocked int
}

// Bill returns what the view's nodes cost.
func (v *View) Bill() Bill {
	s, goal := v.state, cost.Of(v.state)
	bill := Bill{Basis: goal.Basis, PerHour: goal.Fleet(s), InUse: s.Active(), ByNode: map[string]float64{}}
	for _, h := range s.Hosts() {
		bill.ByNode[s.Host(h).ID] = goal.Host(s, h)
		if slices.ContainsFunc(s.Tasks(h), func(r cluster.Running) bool { return r.Pin != "" }) {
			bill.Blocked++
		}
	}
	return bill
}

// Admit asks a policy where a pod should go that the view does not have, and puts it there. It returns the node, or ""
// if none can take the pod.
func (v *View) Admit(ctx context.Context, a *advisor.Advisor, policy string, pod *objects.Pod) (string, error) {
	resources, task := v.snapshot.Task(pod)
	task = cluster.NewRenaming(resources, v.state.Resources).Task(task)
	task.Lifetime = v.Lifetimes[pod.Key()]
	result, err := a.Place(ctx, &advisor.PlaceRequest{Policy: policy, State: v.state, Tasks: []*cluster.Task{task}})
	if err != nil || result.Placements[0].Host == "" {
		return "", err
	}
	node := result.Placements[0].Host
	v.state.Apply(cluster.Start{Task: task, Host: v.state.Find(node)})
	return node, nil
}
