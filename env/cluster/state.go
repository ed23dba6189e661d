package cluster

import (
	"fmt"
	"slices"
)

// State is a fleet and what runs on it at one instant. It is not safe for concurrent use, even by readers.
// The slices and pointers that its methods return are its own: callers do not change them, or keep them past a change.
type State struct {
	// Resources names the entries of every Vector. Callers sort it, so that features do not depend on the order
	// in which resources were written.
	Resources []string
	// Now is the clock, in seconds.
	Now float64
	// CPU is the resource that power follows: the one named "cpu", or else the first.
	CPU int
	// GPU is CardResource, or -1.
	GPU int
	// devices lists the resources whose names end in DeviceSuffix.
	devices []int

	// hosts, loads and outlines have an entry for each HostIndex. vacant lists those whose host has left.
	hosts    []Host
	loads    []load
	outlines []outline
	vacant   []HostIndex
	// free is [host][resource], and negative where a host is over capacity.
	free []int64
	// assumed is [host][resource]: how much of what is taken was only assumed. It is empty until some is.
	assumed []int64

	// These count the hosts that are in use, that have taints, that list cards, and that are unschedulable.
	active, tainted, carded, cordoned int
	// limited counts the tasks and daemons that have a MaxPerHost.
	limited int
	// wary counts the tasks and daemons that have affinity or anti-affinity to other tasks.
	wary int

	fleet
	ordering
	measurements
	journal

	// Each of these is made when it is first needed, and then follows every change.
	census     *Census
	groups     *groups
	replicas   replicas
	topologies map[string]*topology
	byLabel    *labelIndex[HostIndex]
	outlooks   []outlook
}

// load is what runs on one host, and tallies of it.
type load struct {
	tasks []Running
	// cards is the use of each GPU card, or nil if the host does not list them.
	cards           []int64
	lastEnd, oldest Optional
	busyUntil       float64
	// births adds up the Born of the tasks that have one, and aged counts those.
	births float64
	aged   int32

	// These count the tasks that have a stated lifetime, that have constraints, and that have a MaxPerHost.
	timed, constrained, limited int32
	// These count the ports and volumes of its tasks and daemons.
	ports, volumes int32

	unlisted bool
}

// outline is what a pass over many hosts reads of each. It is small, so that the pass stays in the cache.
type outline struct {
	kind int32
	// rank is the host's place in the order of IDs, and member its place among the hosts of its kind.
	rank, member int32

	present, inUse, cordoned, tainted bool
}

func (l *load) empty() bool { return len(l.tasks) == 0 && !l.unlisted }

// NewState returns a fleet with no tasks, at time zero.
func NewState(resources []string, hosts []Host) (*State, error) {
	listings := make([]Listing, len(hosts))
	for i, h := range hosts {
		listings[i].Host = h
	}
	s := new(State)
	return s, s.Reset(resources, listings)
}

// Reset makes s the state of some hosts at time zero, reusing its memory. It takes over each listing's Tasks.
// The hosts are indexed in the order of their IDs.
func (s *State) Reset(resources []string, listings []Listing) error {
	if len(resources) > MaxResources {
		return fmt.Errorf("%d resources are more than the %d supported", len(resources), MaxResources)
	}
	*s = State{
		Resources: resources,
		CPU:       cpuOf(resources),
		GPU:       slices.Index(resources, CardResource),
		devices:   deviceResources(resources),
		hosts:     Resize(s.hosts, len(listings)),
		loads:     Resize(s.loads, len(listings)),
		outlines:  Resize(s.outlines, len(listings)),
		free:      Resize(s.free, len(listings)*len(resources)),
		fleet:     s.fleet,
		ordering:  s.ordering,
		journal:   journal{undo: s.undo[:0]},
	}
	s.resetFleet(len(resources))
	positions, err := s.resetOrder(listings)
	if err != nil {
		return err
	}
	for h, position := range positions {
		s.list(HostIndex(h), &listings[position])
	}
	s.reindex()
	return nil
}

// list fills in one host during a Reset. It is SetHost and a Start for each task, with the totals taken once.
func (s *State) list(h HostIndex, listing *Listing) {
	s.loads[h] = load{tasks: slices.Clip(listing.Tasks)}
	s.describe(h, &listing.Host)
	free := s.Free(h)
	for _, running := range listing.Tasks {
		s.count(h, running, 1)
		s.loads[h].noteTimes(running)
		for r, amount := range running.Request {
			free[r] -= amount
		}
	}
	s.enrol(h, 1)
}

// Clone returns a state that can be changed apart from s. Every host keeps its index.
func (s *State) Clone() *State {
	s.settle()
	clone := &State{
		Resources: s.Resources, Now: s.Now, CPU: s.CPU, GPU: s.GPU, devices: s.devices,
		active: s.active, tainted: s.tainted, carded: s.carded, cordoned: s.cordoned,
		wary: s.wary, limited: s.limited,

		hosts:    slices.Clone(s.hosts),
		loads:    slices.Clone(s.loads),
		outlines: slices.Clone(s.outlines),
		vacant:   slices.Clone(s.vacant),
		free:     slices.Clone(s.free),
		assumed:  slices.Clone(s.assumed),

		fleet:        s.cloneFleet(),
		ordering:     ordering{order: slices.Clone(s.order), distinct: slices.Clone(s.distinct)},
		measurements: s.cloneMeasurements(),
	}
	for h := range clone.loads {
		l := &clone.loads[h]
		l.tasks = slices.Clone(l.tasks)
		l.cards = slices.Clone(l.cards)
	}
	return clone
}

// Slots is one more than the highest HostIndex, and so the length of a slice that is indexed by host.
func (s *State) Slots() int { return len(s.hosts) }

// Host returns a host's description.
func (s *State) Host(h HostIndex) *Host { return &s.hosts[h] }

// Tasks lists what runs on a host.
func (s *State) Tasks(h HostIndex) []Running { return s.loads[h].tasks }

// Free is what is left of each resource on a host. It is negative where the host is over capacity.
func (s *State) Free(h HostIndex) Vector {
	n := len(s.Resources)
	return s.free[n*int(h):][:n]
}

// Used is how much of a resource is taken on a host, by its tasks and all else.
func (s *State) Used(h HostIndex, resource int) int64 {
	return s.hosts[h].Capacity[resource] - s.Free(h)[resource]
}

// Empty reports whether nothing runs on a host.
func (s *State) Empty(h HostIndex) bool { return !s.outlines[h].inUse }

// HasUnlisted reports whether a host carries load that its tasks do not account for.
func (s *State) HasUnlisted(h HostIndex) bool { return s.loads[h].unlisted }

// Active counts the hosts that are not empty.
func (s *State) Active() int { return s.active }

// LastEnd is the latest expected end among a host's tasks that have one.
func (s *State) LastEnd(h HostIndex) Optional { return s.loads[h].lastEnd }

// Oldest is the earliest Born among a host's tasks that have one.
func (s *State) Oldest(h HostIndex) Optional { return s.loads[h].oldest }

// TotalAge adds up the ages of a host's tasks that have one, in seconds.
func (s *State) TotalAge(h HostIndex) float64 {
	l := &s.loads[h]
	return float64(l.aged)*s.Now - l.births
}

// AllTimed reports whether everything on a host has a stated lifetime.
func (s *State) AllTimed(h HostIndex) bool {
	l := &s.loads[h]
	return !l.unlisted && int(l.timed) == len(l.tasks)
}

// Record returns the record of a task that runs on a host. It panics if the task is not there.
func (s *State) Record(t *Task, h HostIndex) Running { return s.loads[h].tasks[s.position(t, h)] }

// position searches from the end, where the task that was started last is.
func (s *State) position(t *Task, h HostIndex) int {
	tasks := s.loads[h].tasks
	for i := len(tasks) - 1; i >= 0; i-- {
		if tasks[i].Task == t {
			return i
		}
	}
	panic(fmt.Sprintf("task %q is not on host %q", t.ID, s.hosts[h].ID))
}
