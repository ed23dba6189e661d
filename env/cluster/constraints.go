package cluster

import "slices"

// Constraints is where a task may run, and the labels by which other tasks' rules find it. The rules mean what they
// mean in Kubernetes. Give the replicas of a service the same pointer: a selector is then tested once for all of them.
type Constraints struct {
	// Namespace and Labels are what other tasks' rules select the task by.
	Namespace string
	Labels    Labels
	// Terminating marks a task that is on its way out. Spread and the floor do not count it.
	Terminating bool

	// The host must meet both HostSelector and HostAffinity.
	HostSelector   Selector
	HostAffinity   Choice
	PreferredHosts []PreferredHosts
	Tolerations    []Toleration

	// MaxPerHost bounds the tasks of the same Workload on one host. Zero is no bound.
	MaxPerHost   int
	Affinity     []Term
	AntiAffinity []Term
	Spread       []Spread
	// Tasks with the same Service and Namespace are replicas of each other, and Floor says how far apart they are
	// kept. A task with no Service has no floor.
	Service string
	Floor   Floor

	Ports   []Port
	Volumes []Volume
	// Devices selects the hosts that have the right kind of device. How many the task needs is part of its Request.
	Devices Choice
	// Unmet, if not empty, names something that the task needs and no host has.
	Unmet string
}

// unconstrained stands for the Constraints of a task that has none.
var unconstrained Constraints

func (t *Task) constraints() *Constraints {
	if t.Constraints == nil {
		return &unconstrained
	}
	return t.Constraints
}

// WithConstraints copies the task and its constraints, and lets change edit the copy of the constraints.
func (t *Task) WithConstraints(change func(*Constraints)) *Task {
	changed := *t
	changed.Constraints = new(*t.constraints())
	change(changed.Constraints)
	return &changed
}

// PreferredHosts is a soft rule for hosts. Weight is from 1 to 100.
type PreferredHosts struct {
	Selector Selector
	Weight   int
}

// Peers selects tasks.
type Peers struct {
	Selector Selector
	// Namespaces is where to look. Empty means the namespace of the task that has the rule, unless AnyNamespace.
	Namespaces   []string
	AnyNamespace bool
}

// selects reports whether a task is one of the peers. owner is the task that has the rule.
func (p *Peers) selects(owner, task *Constraints) bool {
	inScope := p.AnyNamespace || slices.Contains(p.Namespaces, task.Namespace) ||
		len(p.Namespaces) == 0 && task.Namespace == owner.Namespace
	return inScope && p.Selector.Matches("", task.Labels)
}

// Term draws a task to its peers, or keeps it from them.
type Term struct {
	Peers
	// TopologyKey is a label of hosts. Hosts that have the same value for it form one domain, such as a zone.
	TopologyKey string
	// Weight is zero for a hard rule, and from 1 to 100 for a soft one.
	Weight int
}

// Spread keeps the number of peers in each domain about equal. The peers are in the task's own namespace.
type Spread struct {
	// An empty Selector counts no peers, as in kube-scheduler.
	Selector    Selector
	TopologyKey string
	// MaxSkew is how many more peers a domain may have than the emptiest one.
	MaxSkew int
	// With fewer domains than MinDomains, the emptiest is taken to have no peers.
	MinDomains int
	// Soft makes the rule a preference.
	Soft bool
	// By default only the hosts that meet the task's HostSelector and HostAffinity are counted, tainted or not.
	// IgnoreHostAffinity counts the others too. HonorTaints leaves out those whose taints bar the task.
	IgnoreHostAffinity, HonorTaints bool
}

// Floor is the least that the replicas of a service are kept apart. It is a soft rule, and outranks all others.
type Floor uint8

// The floors, from the strictest.
const (
	// FloorZones is FloorHosts, and also keeps the replicas from being all in one zone.
	FloorZones Floor = iota
	// FloorHosts keeps more than half of the replicas, rounded up, from being on one host.
	FloorHosts
	FloorOff
)

// FloorNames has the name of each Floor.
var FloorNames = []string{FloorZones: "zones", FloorHosts: "hosts", FloorOff: "off"}

// ZoneLabel is the label of hosts that the floor takes their zone from.
const ZoneLabel = "topology.kubernetes.io/zone"

// Port is a port of the host that a task listens on.
type Port struct {
	Number int
	// Protocol is in capitals, such as "TCP".
	Protocol string
	// Address is empty for all of the host's addresses.
	Address string
}

// Volume is storage that a task attaches. Tasks on one host that have the same ID share one attachment.
type Volume struct {
	ID string
	// Driver, if not empty, is whose attach limit the volume counts against.
	Driver string
	// Hosts is where the volume can be reached from.
	Hosts Choice
	// Exclusive means that only one task in the cluster may use it.
	Exclusive bool
}
