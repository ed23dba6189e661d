package cluster

import "math"

// skews counts the peers of one Spread in each domain.
type skews struct {
	tally
	// takesPart reports whether a host, and the peers on it, count.
	takesPart func(HostIndex) bool
	// own is 1 if the task is one of its own peers.
	own int64
	// least is the peers in the emptiest domain.
	least int64
	// soleLeast is true if one domain alone is the emptiest, so that a peer more in it raises the least.
	soleLeast bool
}

// skew is how many more peers a host's domain would have than the emptiest has now, with the task there.
func (s *skews) skew(h HostIndex) int64 { return s.at(h) + s.own - s.least }

// widest is how many more peers the fullest domain would have than the emptiest, with the task on a host.
// most is the peers in the fullest domain now.
func (s *skews) widest(h HostIndex, most int64) int64 {
	if !s.takesPart(h) {
		return most - s.least
	}
	least := s.least
	if s.soleLeast && s.at(h) == least {
		least += s.own
	}
	return max(most, s.at(h)+s.own) - least
}

// prepareSpread keeps the task's peers level over domains.
func (f *Filter) prepareSpread() {
	for i := range f.constraints.Spread {
		spread := &f.constraints.Spread[i]
		counted, limit := f.countSpread(spread), int64(spread.MaxSkew)
		if spread.Soft {
			f.preferLevel(counted, limit)
		} else {
			f.requireLevel(counted, limit)
		}
		// kube-scheduler judges only the domain that a task enters. A move also takes a peer from the one that it
		// leaves, which may then be too far behind the fullest.
		if f.from != NoHost {
			most := counted.most()
			f.preserve(func(h HostIndex) int64 { return max(counted.widest(h, most)-limit, 0) })
		}
	}
}

func (f *Filter) preferLevel(counted *skews, limit int64) {
	const unlabelledMiss = 1 << 20 // worse than any skew
	f.prefer(spreadWeight, func(h HostIndex) int64 {
		if !counted.labelled(h) {
			return unlabelledMiss
		}
		return max(counted.skew(h)-limit, 0)
	})
}

func (f *Filter) requireLevel(counted *skews, limit int64) {
	f.require(func(h HostIndex) Rejection {
		if !counted.labelled(h) {
			return Rejection{Cause: Unlabelled, Subject: counted.key}
		}
		if skew := counted.skew(h); skew > limit {
			return Rejection{Cause: Skewed, Subject: counted.key, Present: skew, Limit: limit}
		}
		return Rejection{}
	})
}

func (f *Filter) countSpread(spread *Spread) *skews {
	counted := &skews{tally: f.newTally(spread.TopologyKey), takesPart: f.spreadHosts(spread)}
	if spread.Selector.Matches("", f.constraints.Labels) {
		counted.own = 1
	}
	isPeer := func(other *Constraints) bool {
		return other.Namespace == f.constraints.Namespace && !other.Terminating &&
			spread.Selector.Matches("", other.Labels)
	}
	if len(spread.Selector) > 0 { // kube-scheduler counts no peers for an empty selector
		f.countPeers(spread.Selector, isPeer, func(h HostIndex, n int32) {
			if counted.takesPart(h) {
				counted.add(h, n)
			}
		})
	}
	f.findLeast(counted, spread)
	return counted
}

// findLeast finds the emptiest of the domains that have a host that takes part.
func (f *Filter) findLeast(counted *skews, spread *Spread) {
	hosts := f.state.order
	if !spread.IgnoreHostAffinity {
		hosts = f.MaySuit()
	}
	allDomains := len(f.state.topology(counted.key).numbers)
	seen, domains := f.newTally(counted.key), 0
	counted.least = math.MaxInt32
	for _, h := range hosts {
		// The other hosts cannot change the answer once every domain has been seen, or two that have no peers.
		if domains == allDomains || counted.least == 0 && !counted.soleLeast {
			break
		}
		if !seen.labelled(h) || seen.at(h) > 0 || !counted.takesPart(h) {
			continue
		}
		seen.add(h, 1)
		domains++
		if peers := counted.at(h); peers <= counted.least {
			counted.soleLeast = peers < counted.least
			counted.least = peers
		}
	}
	if domains < max(spread.MinDomains, 1) {
		counted.least = 0
		counted.soleLeast = false
	}
}

// spreadHosts returns the test of whether a host takes part in a spread. As in kube-scheduler, it must have the
// topology key of every hard spread of the task or, for a soft spread, of every soft one.
func (f *Filter) spreadHosts(spread *Spread) func(HostIndex) bool {
	var topologies []*topology
	for _, other := range f.constraints.Spread {
		if other.Soft == spread.Soft {
			topologies = append(topologies, f.state.topology(other.TopologyKey))
		}
	}
	return func(h HostIndex) bool {
		for _, t := range topologies {
			if t.domainOf[h] == noDomain {
				return false
			}
		}
		host := &f.state.hosts[h]
		return (spread.IgnoreHostAffinity || f.suits(host)) &&
			(!spread.HonorTaints || f.constraints.barringTaint(host) == nil)
	}
}
