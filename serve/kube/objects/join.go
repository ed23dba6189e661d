package objects

import (
	"maps"
	"slices"
	"time"

	"github.com/berth/berth/env/cluster"
)

// Host returns a node as a host, and the resources of its capacity. That is what is allocatable and the node's
// devices, less what its daemons take.
func (inv *Inventory) Host(n *Node) (resources []string, host cluster.Host) {
	capacity := n.Allocatable.plus(inv.devicesOn(n.key))
	restrictions := &cluster.Restrictions{Taints: n.Taints}
	daemons := inv.daemons[n.key]
	for _, key := range slices.Sorted(maps.Keys(daemons)) {
		asked, constraints := inv.resolve(daemons[key])
		capacity = capacity.less(asked)
		restrictions.Daemons = append(restrictions.Daemons, constraints)
	}
	if limits := find[*csiNode](inv, csiNodes, n.key); limits != nil {
		restrictions.AttachLimits = limits.attachLimits
	}
	return capacity.Names, cluster.Host{
		ID:            n.key,
		Offer:         cluster.Offer{Capacity: capacity.Values, Price: n.Price},
		Labels:        n.Labels,
		Unschedulable: n.Cordoned,
		Restrictions:  restrictions,
	}
}

// Task returns a pod as a task, and the resources of its request. Its clock stands at zero now.
// A claim that the inventory does not have is passed over.
func (inv *Inventory) Task(p *Pod) (resources []string, task *cluster.Task) {
	return p.task(inv.resolve(p))
}

// SoftTask is Inventory.Task for a caller that does not see the whole cluster, and so cannot judge the pod's hard
// rules. It leaves those to the scheduler, which offers only nodes that meet them.
func (p *Pod) SoftTask() (resources []string, task *cluster.Task) {
	return p.task(p.Requests, softRules(&p.Constraints))
}

func (p *Pod) task(asked Amounts, constraints *cluster.Constraints) (resources []string, task *cluster.Task) {
	request := asked.plus(p.assumed)
	task = &cluster.Task{ID: p.key, Workload: p.Workload, Request: request.Values, Constraints: constraints}
	if len(p.assumed.Names) > 0 {
		task.Assumed = p.assumed.in(request.Names)
	}
	if !p.Began.IsZero() {
		task.Born = cluster.Some(-max(time.Since(p.Began).Seconds(), 0))
	}
	return request.Names, task
}

// resolve completes what a pod asks for, and its constraints, from the objects that it refers to.
func (inv *Inventory) resolve(p *Pod) (asked Amounts, c *cluster.Constraints) {
	if len(p.VolumeClaims)+len(p.DeviceClaims)+len(p.scopes) == 0 {
		return p.Requests, &p.Constraints
	}
	c = new(p.Constraints)
	for _, key := range p.VolumeClaims {
		if claim := find[*volumeClaim](inv, volumeClaims, key); claim != nil {
			c.Volumes = append(c.Volumes, inv.volumeOf(claim))
		}
	}
	// Every cluster has namespaces. If none is known, a term goes on looking in all of them.
	if inv.Count(Namespaces) > 0 {
		inv.narrow(c, p.scopes)
	}
	devices, hosts := inv.devicesOf(p)
	c.Devices = hosts
	return p.Requests.plus(devices), c
}

// narrow gives each term that selects namespaces their names. It changes only c's own copy of the terms.
func (inv *Inventory) narrow(c *cluster.Constraints, scopes []namespaceScope) {
	c.Affinity = slices.Clone(c.Affinity)
	c.AntiAffinity = slices.Clone(c.AntiAffinity)
	for _, scope := range scopes {
		terms := c.Affinity
		if scope.anti {
			terms = c.AntiAffinity
		}
		term := &terms[scope.index]
		term.AnyNamespace = false
		term.Namespaces = slices.Clone(term.Namespaces)
		for n := range All[*namespace](inv, Namespaces) {
			if scope.selector.Matches("", n.labels) {
				term.Namespaces = append(term.Namespaces, n.key)
			}
		}
		slices.Sort(term.Namespaces)
		if len(term.Namespaces) == 0 {
			term.Selector = cluster.Nothing // to the core, no namespaces would mean the pod's own
		}
	}
}
