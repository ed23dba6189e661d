package drain

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/kube/objects"
)

// View is a snapshot as a plan sees it. A task is named as its pod is, and is pinned if the pod may not move. Room is
// kept for the pods that need a node. It is not safe for concurrent use.
type View struct {
	*pins
	state *cluster.State
	// homeless is the pods that need a node and fit on none.
	homeless []*objects.Pod
	// reserved has the nodes on which room is kept for the others.
	reserved map[string]bool
}

// View returns the snapshot as a plan with these options sees it.
// draining is the nodes that the plan must empty.
func (s Snapshot) View(options Options, draining ...string) (*View, error) {
	if err := CheckAllowances(options.Allow); err != nil {
		return nil, err
	}
	v := &View{pins: newPins(s, options), state: new(cluster.State), reserved: map[string]bool{}}
	waiting := v.waiting()
	var wanted []string
	for _, w := range waiting {
		wanted = append(wanted, w.resources...)
	}
	departing := map[*cluster.Task]bool{}
	resources, listings := s.Listings(func(pod *objects.Pod, _ *objects.Node, task *cluster.Task) {
		task.ID = pod.QualifiedName()
		task.Lifetime = options.Lifetimes[pod.Key()]
		if why := v.why(pod); why != "" {
			task.Pin = why
		}
		if pod.Constraints.Terminating && replacedAtOnce(pod) && pod.Protection() == "" {
			departing[task] = true
		}
	}, wanted...)
	for i := range listings {
		v.openOrClose(&listings[i].Host)
		holdRoom(&listings[i], departing)
	}
	v.countUse(resources, listings)
	if err := v.state.Reset(resources, listings); err != nil {
		return nil, err
	}
	v.reserve(waiting, slices.Concat(options.Open, draining))
	return v, nil
}

// cordoned reports whether a node is cordoned, and the options do not open it.
func (v *View) cordoned(node *objects.Node) bool {
	return node.Cordoned && !slices.Contains(v.Open, node.Key())
}

// openOrClose settles whether a host takes tasks.
func (v *View) openOrClose(host *cluster.Host) {
	node := v.snapshot.Node(host.ID)
	host.Unschedulable = v.cordoned(node) || node.Down || node.Leaving()
	if slices.Contains(v.Open, host.ID) {
		// Kubernetes gives a cordoned node this taint too.
		isCordon := func(t cluster.Taint) bool { return t.Key == corev1.TaintNodeUnschedulable }
		host.Restrictions.Taints = slices.DeleteFunc(slices.Clone(node.Taints), isCordon)
	}
}

// holdRoom counts a host's departing tasks as it does daemons. Their pods are terminating and already have
// replacements, so they hold their room for now, and neither move nor keep the node on.
func holdRoom(listing *cluster.Listing, departing map[*cluster.Task]bool) {
	var staying []cluster.Running
	for _, running := range listing.Tasks {
		if !departing[running.Task] {
			staying = append(staying, running)
			continue
		}
		for r, amount := range running.Request {
			listing.Capacity[r] = max(listing.Capacity[r]-amount+running.Assumed.At(r), 0)
		}
		listing.Restrictions.Daemons = append(listing.Restrictions.Daemons, running.Constraints)
	}
	listing.Tasks = staying
}

// Budgets returns the disruption budgets that cover a pod, in the order of their names.
func (v *View) Budgets(pod *objects.Pod) []*objects.Budget { return v.budgetsOf(pod) }

// Check returns why a pod may not be evicted to a node, or "" if it may. The pod can be from an earlier snapshot. Its
// disruption budget may still make the eviction wait, if that is among those spent.
func (v *View) Check(planned *objects.Pod, to string) string {
	pod := v.snapshot.Pod(planned.Key())
	if pod == nil {
		return "the pod has gone"
	}
	from, target := v.state.Find(pod.Node), v.state.Find(to)
	if from == cluster.NoHost {
		return "the pod is on no node"
	}
	if why := v.why(pod); why != "" {
		return "the pod " + why
	}
	tasks := v.state.Tasks(from)
	at := slices.IndexFunc(tasks, func(r cluster.Running) bool { return r.ID == pod.QualifiedName() })
	switch {
	case at < 0:
		return "the pod is a daemon"
	case target == cluster.NoHost:
		return fmt.Sprintf("node %s has gone", to)
	case v.state.Host(target).Unschedulable:
		return fmt.Sprintf("node %s takes no pods", to)
	}
	if why := v.barred(pod, tasks[at].Task, from, target); why != "" {
		return fmt.Sprintf("on node %s, %s", to, why)
	}
	return ""
}

// barred returns why a pod's task may not go from one host to another, or "".
func (v *View) barred(pod *objects.Pod, task *cluster.Task, from, to cluster.HostIndex) string {
	var filter cluster.Filter
	filter.Reset(v.state, task, from)
	if why := filter.Why(to); why != "" {
		return why
	}
	if !filter.NoWorse(to) {
		return "a soft rule or the spread floor would be less well met"
	}
	if v.Surges(pod) { // the new pod must fit while the old one still runs
		return v.state.Filter(task).Why(to)
	}
	return ""
}
