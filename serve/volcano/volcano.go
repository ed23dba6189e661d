// Package volcano speaks the prioritize call of Volcano's extender. Its nodes say what is in use,
// decisions just made included, so no state is kept.
package volcano

import (
	"slices"
	"strconv"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/kube/objects"
)

// score outweighs Volcano's own plugins at their default weights, which add up to a few hundred.
const score = 1000

// Reply scores one node, or abstains for "". A null or an error message would leave the pod pending.
func Reply(best string) any {
	scores := map[string]float64{}
	if best != "" {
		scores[best] = score
	}
	return map[string]any{"nodeScore": scores, "errorMessage": ""}
}

// Call is a prioritize call. Its vectors have the resources in the order in which they were first seen, and may be
// short of those that were seen later.
type Call struct {
	resources []string
	task      taskInfo
	// pod is nil if the task came without one.
	pod   *objects.Pod
	nodes []nodeInfo
}

type taskInfo struct {
	name    string
	request cluster.Vector
	// resident is set for a running task that came with its pod.
	resident *objects.Resident
}

type nodeInfo struct {
	name              string
	allocatable, idle cluster.Vector
	tasks             []taskInfo
	// node is nil if the call does not have the object.
	node *objects.Node
}

// State returns the call's nodes as a state, and its task. Volcano sends only the nodes that meet the task's hard
// rules, so those are left to it.
func (c *Call) State() (*cluster.State, *cluster.Task, error) {
	b := builder{resources: slices.Sorted(slices.Values(c.resources))}
	b.renaming = cluster.NewRenaming(c.resources, b.resources)
	listings := make([]cluster.Listing, len(c.nodes))
	for i := range c.nodes {
		listings[i] = b.listing(&c.nodes[i])
	}
	task := &cluster.Task{ID: c.task.name, Request: b.vector(c.task.request)}
	objects.Assume(b.resources, task)
	if c.pod != nil {
		_, converted := c.pod.SoftTask()
		task.Constraints = converted.Constraints
	}
	state := new(cluster.State)
	return state, task, state.Reset(b.resources, listings)
}

// builder turns the parts of a call into those of a state.
type builder struct {
	resources []string
	renaming  cluster.Renaming
}

// vector returns a copy of v in the state's resources.
func (b *builder) vector(v cluster.Vector) cluster.Vector {
	if v == nil {
		v = cluster.Vector{}
	}
	return b.renaming.Vector(v)
}

func (b *builder) listing(n *nodeInfo) (listing cluster.Listing) {
	listing.ID = n.name
	listing.Capacity = b.vector(n.allocatable)
	if n.node != nil {
		listing.Labels = n.node.Labels
		listing.Price = n.node.Price
		listing.Restrictions = &cluster.Restrictions{Taints: n.node.Taints}
	}
	// What is in use is unlisted until one of the node's tasks accounts for it.
	listing.Unlisted = b.vector(n.idle)
	for r, idle := range listing.Unlisted {
		listing.Unlisted[r] = max(listing.Capacity[r]-idle, 0)
	}
	for i, info := range n.tasks {
		request := b.vector(info.request)
		subtract(listing.Unlisted, request)
		if info.resident != nil && info.resident.Controller.Daemon() {
			subtract(listing.Capacity, request)
			continue
		}
		task := &cluster.Task{ID: strconv.Itoa(i), Request: request}
		objects.Assume(b.resources, task)
		if info.resident != nil {
			task.Constraints = &info.resident.Constraints
		}
		listing.Tasks = append(listing.Tasks, cluster.Running{Task: task})
	}
	return listing
}

// subtract takes amounts from v, and leaves none below zero.
func subtract(v, amounts cluster.Vector) {
	for r, amount := range amounts {
		v[r] = max(v[r]-amount, 0)
	}
}
