package cluster

import (
	"fmt"
	"slices"
	"strings"
)

// MaxResources is the most resources that a State can have.
const MaxResources = 256

// State is a fleet and what runs on it at one instant. It is not safe for concurrent use.
type State struct {
	// Resources names the entries of every Vector. Callers sort it, so that features do not
	// depend on the order in which resources were written.
	Resources []string
	// Hosts is sorted by ID: a smaller index wins a tie.
	Hosts []Host
	// Now is the clock, in seconds.
	Now float64
	// Foreseen is true if Usage is the demand of the coming interval, and not a past measurement.
	Foreseen bool
	// Waiting is the tasks of the present round that have not started.
	Waiting []*Task
	// BacklogCPUSeconds is the work, in thousandths, that waits behind them.
	BacklogCPUSeconds Optional
	// CPU is the resource that power follows: the one named "cpu", or else the first.
	CPU int
	// GPU is the resource named "gpu", which hosts may list as cards, or -1.
	GPU int
	// Population, if set, is the typical tasks. Otherwise they are taken from those that run.
	Population []TaskShape

	free    []int64 // [host][resource]; negative where a host is over capacity
	amounts []int64 // backs every host's Capacity and Used
	tasks   []*Task // backs every host's Tasks until it grows
	order   []int32
	active  int
	shapes  *Census   // of running tasks; nil if no host lists cards
	ahead   []outlook // of each host with a forecast
	// measured is set once Measure has given every host a Usage.
	measured bool
	fleet
}

// NewState returns the state of a fleet. See Reset.
func NewState(resources []string, hosts []Host) (*State, error) {
	s := new(State)
	return s, s.Reset(resources, hosts)
}

// Reset makes s the state of hosts at time zero, reusing its memory. The hosts are copied, so a
// fleet can be reused; their tasks are not, and now belong to s.
func (s *State) Reset(resources []string, hosts []Host) error {
	if len(resources) > MaxResources {
		return fmt.Errorf("%d resources are more than the %d supported", len(resources), MaxResources)
	}
	n := len(resources)
	s.Resources, s.Now, s.active, s.measured, s.Foreseen = resources, 0, 0, false, false
	s.Waiting, s.BacklogCPUSeconds, s.ahead = nil, Optional{}, nil
	s.CPU = max(0, slices.IndexFunc(resources, func(name string) bool { return strings.EqualFold(name, "cpu") }))
	s.GPU, s.Population, s.shapes = slices.Index(resources, "gpu"), nil, nil
	s.Hosts = Resize(s.Hosts, len(hosts))
	s.free = Resize(s.free, n*len(hosts))
	s.amounts = Resize(s.amounts, 2*n*len(hosts)+1) // one more, so that no vector is nil
	// Callers mostly list the same fleet in the same order each time, and the last order then needs no sorting.
	if len(s.order) != len(hosts) {
		s.order = Resize(s.order, len(hosts))
		for i := range s.order {
			s.order[i] = int32(i)
		}
	}
	tasks := 0
	for i := range hosts {
		tasks += len(hosts[i].Tasks)
		if hosts[i].Cards != nil && s.shapes == nil && s.GPU >= 0 {
			s.shapes = new(Census)
		}
	}
	slices.SortFunc(s.order, func(a, b int32) int { return strings.Compare(hosts[a].ID, hosts[b].ID) })
	s.tasks = slices.Grow(s.tasks[:0], tasks)
	s.reset(n, len(hosts))
	for i, from := range s.order {
		if i > 0 && hosts[from].ID == s.Hosts[i-1].ID {
			return fmt.Errorf("hosts[%d].id: %q is repeated", max(from, s.order[i-1]), hosts[from].ID)
		}
		if err := s.adopt(i, &hosts[from]); err != nil {
			return fmt.Errorf("hosts[%d].%w", from, err)
		}
	}
	for r, name := range resources {
		s.rare[r] = strings.HasSuffix(name, "gpu")
	}
	s.finish(s.CPU)
	return nil
}

// adopt copies a host to index i.
func (s *State) adopt(i int, from *Host) error {
	n := len(s.Resources)
	h := &s.Hosts[i]
	*h = *from
	h.limited, h.timed, h.unlisted, h.lastEnd, h.oldest = 0, 0, false, Optional{}, Optional{}
	h.profile, h.estimate, h.Usage = Profile{}, false, slices.Clone(from.Usage)
	h.Capacity, h.Used = s.amounts[2*n*i:][:n:n], s.amounts[2*n*i+n:][:n:n]
	copy(h.Capacity, from.Capacity)
	clear(h.Used)
	start := len(s.tasks)
	s.tasks = append(s.tasks, from.Tasks...)
	h.Tasks = slices.Clip(s.tasks[start:])
	for slot, t := range h.Tasks {
		t.slot, t.profile = slot, Profile{}
		h.count(t, 1)
		h.noteTimes(t)
		s.countShape(t, 1)
		for r, amount := range t.Request {
			if h.Used[r] += amount; h.Used[r] > MaxAmount {
				return fmt.Errorf("tasks: their sum of %q %w", s.Resources[r], ErrTooLarge)
			}
		}
	}
	for r := 0; h.Online != nil && r < n; r++ {
		h.Used[r], h.unlisted = min(h.Used[r]+h.Online.Steps[0][r], MaxAmount), true
	}
	for r, amount := range from.Used {
		if amount > h.Used[r] {
			h.Used[r], h.unlisted = amount, true
		}
	}
	if from.Cards != nil {
		if err := s.adoptCards(h); err != nil {
			return err
		}
	}
	for r := range n {
		s.free[n*i+r] = h.Capacity[r] - h.Used[r]
	}
	if !h.Empty() {
		s.active++
	}
	s.join(i, h)
	return nil
}

// Resize returns a slice of length n with unspecified contents, reusing s if it is large enough.
func Resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Find returns the index of the host with an ID.
func (s *State) Find(id string) (int, bool) {
	return slices.BinarySearchFunc(s.Hosts, id, func(h Host, id string) int { return strings.Compare(h.ID, id) })
}

// Free is what is left of each resource on a host. The caller must not change it.
func (s *State) Free(host int) Vector {
	n := len(s.Resources)
	return s.free[n*host:][:n]
}

// Active counts the hosts that are not empty.
func (s *State) Active() int { return s.active }

// Load is the share of a host's CPU in use: as measured, or else as requested.
func (s *State) Load(host int) float64 {
	h := &s.Hosts[host]
	switch {
	case h.BusyUntil.Known && h.BusyUntil.Value > s.Now:
		return 1
	case len(h.Capacity) == 0 || h.Capacity[s.CPU] == 0:
		return 0
	case h.Usage != nil:
		return float64(h.Usage[s.CPU]) / float64(h.Capacity[s.CPU])
	}
	return float64(h.Used[s.CPU]) / float64(h.Capacity[s.CPU])
}

// Add starts a task on a host. It does not check that the task fits.
func (s *State) Add(t *Task, host int) {
	h := &s.Hosts[host]
	if t.Duration.Known && !t.End.Known {
		t.End = Some(s.Now + t.Duration.Value)
	}
	if h.Empty() {
		s.active++
		s.open(s.Hosts, host)
	}
	t.slot = len(h.Tasks)
	h.Tasks = append(h.Tasks, t)
	h.count(t, 1)
	h.noteTimes(t)
	if s.charge(host, t, 1); s.shapes != nil {
		s.chargeCards(h, t, 1)
	}
}

// Remove takes a task off its host.
func (s *State) Remove(t *Task, host int) {
	h := &s.Hosts[host]
	last := len(h.Tasks) - 1
	h.Tasks[t.slot] = h.Tasks[last]
	h.Tasks[t.slot].slot = t.slot
	h.Tasks = h.Tasks[:last]
	h.count(t, -1)
	if t.End.Known && t.End == h.lastEnd || t.Born.Known && t.Born == h.oldest {
		h.lastEnd, h.oldest = Optional{}, Optional{}
		for _, other := range h.Tasks {
			h.noteTimes(other)
		}
	}
	if s.charge(host, t, -1); s.shapes != nil {
		s.chargeCards(h, t, -1)
	}
	if h.Empty() {
		s.active--
		s.close(h, host)
	}
}

// Recharge changes the load on a host that its tasks do not account for, from one amount to another.
func (s *State) Recharge(host int, from, to Vector) {
	h := &s.Hosts[host]
	if h.Empty() {
		s.active++
		s.open(s.Hosts, host)
	}
	s.charge(host, &Task{Request: from}, -1)
	s.charge(host, &Task{Request: to}, 1)
	if h.unlisted = h.Online != nil || slices.ContainsFunc(to, func(amount int64) bool { return amount > 0 }); h.Empty() {
		s.active--
		s.close(h, host)
	}
}

func (s *State) charge(host int, t *Task, sign int64) {
	h := &s.Hosts[host]
	free, pool := s.Free(host), s.pools[s.kinds[h.kind].Pool]
	for r, amount := range t.Request {
		h.Used[r] += sign * amount
		s.spare[r].add(max(free[r]-sign*amount, 0)-max(free[r], 0), 1)
		free[r] -= sign * amount
		pool[r].add(amount, sign)
		s.used[r].add(amount, sign)
	}
	if s.ahead != nil {
		s.ahead[host].fresh = false
	}
	for r := range h.Usage {
		h.Usage[r] += sign * t.Use()[r]
	}
}
