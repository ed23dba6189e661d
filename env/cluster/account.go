package cluster

import "math/bits"

// narrowing counts the hosts that each step of Candidates has dropped.
type narrowing struct {
	// distinctOnly is true if only one of each kind of empty host was looked at, and withRoom of those had room.
	distinctOnly bool
	withRoom     int
	barred       [len(causes)]int32
	// unpreferred were dropped by soft rules, and merged as being the same as another empty host.
	unpreferred, merged int
}

// HostCount is a number of hosts, and words about them that can follow it.
type HostCount struct {
	Hosts int
	Words string
}

// Dropped accounts for the hosts that the latest call of Candidates did not return. It looks at no host again.
func (f *Filter) Dropped() (dropped []HostCount) {
	add := func(hosts int, words string) {
		if hosts > 0 {
			dropped = append(dropped, HostCount{hosts, words})
		}
	}
	s, n := f.state, &f.narrowing
	seen := len(s.order)
	if n.distinctOnly {
		seen = 0
		for _, ranks := range s.distinct {
			seen += bits.OnesCount64(ranks)
		}
	}
	add(seen-n.withRoom, "short of room")
	for cause, hosts := range n.barred {
		add(int(hosts), causes[cause].summary)
	}
	add(n.unpreferred, "less suited to the task's soft rules, such as spreading its replicas")
	add(len(s.order)-seen+n.merged, "empty, and the same as another that is counted here")
	return dropped
}
