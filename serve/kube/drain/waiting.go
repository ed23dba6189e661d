package drain

import (
	"cmp"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/serve/kube/objects"
)

// waiter is a pod that needs a node: it has none yet, or its node is being removed.
type waiter struct {
	pod       *objects.Pod
	task      *cluster.Task
	resources []string
}

// waiting returns the pods that need a node, those of the highest priority first.
func (v *View) waiting() (waiting []waiter) {
	for pod := range objects.All[*objects.Pod](v.snapshot.Inventory, objects.Pods) {
		if v.needsNode(pod) {
			resources, task := v.snapshot.Task(pod)
			waiting = append(waiting, waiter{pod, task, resources})
		}
	}
	slices.SortFunc(waiting, func(a, b waiter) int {
		return cmp.Or(cmp.Compare(b.pod.Priority, a.pod.Priority), cmp.Compare(a.pod.Key(), b.pod.Key()))
	})
	return waiting
}

func (v *View) needsNode(pod *objects.Pod) bool {
	if pod.Gated || pod.Constraints.Terminating || pod.Controller.Daemon() {
		return false
	}
	node := v.snapshot.Node(pod.Node)
	return pod.Node == "" || node != nil && node.Leaving() && pod.Controller.Kind != ""
}

// reserve puts each waiting pod on the state as a pinned task, so that no plan takes its room. The nodes to avoid get
// one only if no other can take it.
func (v *View) reserve(waiting []waiter, avoid []string) {
	var unpromised []waiter
	for _, w := range waiting {
		// A promised node need not have the room yet: the pods that were preempted there may still be stopping.
		if h := v.state.Find(cmp.Or(v.Expected[w.pod.UID], w.pod.Nominated)); h != cluster.NoHost && w.pod.Node == "" {
			v.keepRoom(v.placeholder(w, "is pending, and is nominated to this node"), h)
		} else {
			unpromised = append(unpromised, w)
		}
	}
	chooser := newChooser(v.state, avoid)
	for _, w := range unpromised {
		why := "is pending, and needs the room"
		if w.pod.Node != "" {
			why = "needs the room, since its own node is being removed"
			v.lift(w.pod)
		}
		task := v.placeholder(w, why)
		if h := chooser.choose(task); h != cluster.NoHost {
			v.keepRoom(task, h)
		} else {
			v.homeless = append(v.homeless, w.pod)
		}
	}
}

func (v *View) keepRoom(task *cluster.Task, h cluster.HostIndex) {
	v.state.Apply(cluster.Start{Task: task, Host: h})
	v.reserved[v.state.Host(h).ID] = true
}

// Needed returns those of the options' Open nodes that waiting pods need. An overdue pod is one that the scheduler
// has not put on the other nodes, whatever room they seem to have. It gets the first Open node that can take it.
func (v *View) Needed(overdue []*objects.Pod) []string {
	for _, pod := range overdue {
		resources, task := v.snapshot.Task(pod)
		task = cluster.NewRenaming(resources, v.state.Resources).Task(task)
		filter := v.state.Filter(task)
		takes := func(node string) bool { return filter.Fits(v.state.Find(node)) }
		if at := slices.IndexFunc(v.Open, takes); at >= 0 {
			v.reserved[v.Open[at]] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(v.Open), func(node string) bool { return !v.reserved[node] })
}

// placeholder returns the pinned task that keeps a waiting pod's room.
func (v *View) placeholder(w waiter, why string) *cluster.Task {
	task := cluster.NewRenaming(w.resources, v.state.Resources).Task(w.task)
	task.ID = w.pod.QualifiedName()
	task.Pin = why
	return task
}

// lift takes a pod's task off its node.
func (v *View) lift(pod *objects.Pod) {
	h := v.state.Find(pod.Node)
	for _, running := range v.state.Tasks(h) {
		if running.ID == pod.QualifiedName() {
			v.state.Apply(cluster.Stop{Task: running.Task, Host: h})
			return
		}
	}
}

// tier says how much a plan loses if a host has to stay on for a waiting pod. The lowest is the best.
type tier uint8

const (
	staysAnyway tier = iota
	inUse
	empty
	avoided
)

// chooser picks hosts for waiting pods.
type chooser struct {
	state *cluster.State
	// tiers and costs are by host.
	tiers []tier
	costs []float64
}

func newChooser(s *cluster.State, avoid []string) *chooser {
	c := &chooser{state: s, tiers: make([]tier, s.Slots()), costs: make([]float64, s.Slots())}
	goal := cost.Of(s)
	for _, h := range s.Hosts() {
		c.costs[h] = goal.Host(s, h)
		switch {
		case slices.Contains(avoid, s.Host(h).ID):
			c.tiers[h] = avoided
		case s.Empty(h):
			c.tiers[h] = empty
		case !slices.ContainsFunc(s.Tasks(h), func(r cluster.Running) bool { return r.Pin != "" }):
			c.tiers[h] = inUse
		}
	}
	return c
}

// choose returns the cheapest host of the best tier that can take a task, or NoHost.
func (c *chooser) choose(task *cluster.Task) cluster.HostIndex {
	best, filter := cluster.NoHost, c.state.Filter(task)
	for _, h := range c.state.Hosts() {
		better := best == cluster.NoHost ||
			cmp.Or(cmp.Compare(c.tiers[h], c.tiers[best]), cmp.Compare(c.costs[h], c.costs[best])) < 0
		if better && !c.state.Host(h).Unschedulable && filter.Fits(h) {
			best = h
		}
	}
	if best != cluster.NoHost {
		c.tiers[best] = staysAnyway
	}
	return best
}
