package cluster

import "math/bits"

// narrowing counts the hosts that each step of Candidates has dropped.
type narrowing struct {
	// reach is how many hosts, from the first, were looked at.
	reach int
	// distinctOnly is true if only one of each kind of empty host was looked at, and withRoom of those had room.
	distinctOnly bool
	withRoom     int
	barred       [len(causes)]int32
	// unpreferred were dropped by soft rules, and merged as being the same as another empty host.
	unpreferred, merged int
}

// within returns the part of a set of ranks that is within reach.
func (n *narrowing) within(ranks []uint64) []uint64 { return ranks[:(n.reach+63)/64] }

// HostCount is a number of hosts, and words about them that can follow it.
type HostCount struct {
	Hosts int
	Words string
}

// Dropped accounts for the hosts that the latest call of Candidates looked at and did not return.
// It looks at no host again.
func (f *Filter) Dropped() (dropped []HostCount) {
	add := func(hosts int, words string) {
		if hosts > 0 {
			dropped = append(dropped, HostCount{hosts, words})
		}
	}
	s, n := f.state, &f.narrowing
	seen := n.reach
	if n.distinctOnly {
		seen = 0
		for _, ranks := range n.within(s.distinct) {
			seen += bits.OnesCount64(ranks)
		}
	}
	add(seen-n.withRoom, "short of room")
	for cause, hosts := range n.barred {
		add(int(hosts), causes[cause].summary)
	}
	add(n.unpreferred, "less suited to the task's soft rules, such as spreading its replicas")
	add(n.reach-seen+n.merged, "empty, and the same as another that is counted here")
	return dropped
}
