package cluster

import "slices"

// topology numbers the domains of one label key, such as the zones.
type topology struct {
	// domainOf is by host. It is noDomain for a host that lacks the label.
	domainOf []int32
	// numbers is by the value of the label.
	numbers map[string]int32
}

const noDomain = -1

func (t *topology) set(h HostIndex, key string, labels Labels) {
	if int(h) == len(t.domainOf) {
		t.domainOf = append(t.domainOf, noDomain)
	}
	value, labelled := labels.Get(key)
	if !labelled {
		t.domainOf[h] = noDomain
		return
	}
	number, known := t.numbers[value]
	if !known {
		number = int32(len(t.numbers))
		t.numbers[value] = number
	}
	t.domainOf[h] = number
}

func (s *State) topology(key string) *topology {
	if t := s.topologies[key]; t != nil {
		return t
	}
	if s.topologies == nil || len(s.topologies) >= maxIndexedKeys {
		s.topologies = map[string]*topology{}
	}
	t := &topology{domainOf: make([]int32, len(s.hosts)), numbers: map[string]int32{}}
	for h := range s.hosts {
		t.set(HostIndex(h), key, s.hosts[h].Labels)
	}
	s.topologies[key] = t
	return t
}

// updateTopologies follows a host's new labels. A topology whose domains have mostly gone is dropped, and made
// again when it is next needed.
func (s *State) updateTopologies(h HostIndex) {
	for key, t := range s.topologies {
		t.set(h, key, s.hosts[h].Labels)
		if len(t.numbers) > 2*len(s.hosts) {
			delete(s.topologies, key)
		}
	}
}

// tally counts something in each domain of a topology.
type tally struct {
	key      string
	domainOf []int32
	*counter
}

// counter is the memory of a tally. It takes as long to clear as it took to fill, however many domains there are.
type counter struct {
	// counts is by domain. touched lists every domain whose count is not zero, and may list others.
	counts  []int32
	touched []int32
}

// newTally returns a tally at zero, which lasts until the filter is reset.
func (f *Filter) newTally(key string) tally {
	next := len(f.tallies)
	f.tallies = slices.Grow(f.tallies, 1)[:next+1] // an earlier task may have left a counter there
	if f.tallies[next] == nil {
		f.tallies[next] = new(counter)
	}
	t, c := f.state.topology(key), f.tallies[next]
	for _, domain := range c.touched {
		c.counts[domain] = 0
	}
	c.touched = c.touched[:0]
	if missing := len(t.numbers) - len(c.counts); missing > 0 {
		c.counts = append(c.counts, make([]int32, missing)...)
	}
	return tally{key: key, domainOf: t.domainOf, counter: c}
}

func (t *tally) labelled(h HostIndex) bool { return t.domainOf[h] != noDomain }

// add counts n in a host's domain, if it is in one.
func (t *tally) add(h HostIndex, n int32) {
	domain := t.domainOf[h]
	if domain == noDomain {
		return
	}
	if t.counts[domain] == 0 {
		t.touched = append(t.touched, domain)
	}
	t.counts[domain] += n
}

// most is the highest count of any domain.
func (t *tally) most() (most int64) {
	for _, domain := range t.touched {
		most = max(most, int64(t.counts[domain]))
	}
	return most
}

// at is the count of a host's domain, or 0 if it is in none.
func (t *tally) at(h HostIndex) int64 {
	if !t.labelled(h) {
		return 0
	}
	return int64(t.counts[t.domainOf[h]])
}

// countPeers finds the running tasks and daemons that wanted accepts, and calls count(h, n) to add n of them on host h.
// The selector only shortens the search, so wanted must accept nothing that the selector does not match.
// A task that is to move is not its own peer: it is taken off again, with an n of -1.
func (f *Filter) countPeers(selector Selector, wanted func(*Constraints) bool, count func(HostIndex, int32)) {
	s := f.state
	s.peers().mayMatch(selector, func(g *group) {
		if wanted(g.Constraints) {
			for _, h := range g.hosts {
				count(h, 1)
			}
		}
	})
	if wanted(&unconstrained) { // tasks without constraints are in no group
		for _, h := range s.Hosts() {
			count(h, int32(len(s.loads[h].tasks))-s.loads[h].constrained)
		}
	}
	if f.from != NoHost && wanted(f.constraints) {
		count(f.from, -1)
	}
}
