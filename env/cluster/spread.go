package cluster

import "math"

// skews is one Spread, counted.
type skews struct {
	tally
	// least is the peers in the emptiest domain, and own is 1 if the task is one of its own peers.
	least, own int64
}

// skew is how many more peers a host's domain would have than the emptiest, with the task there.
func (s *skews) skew(h HostIndex) int64 { return s.at(h) + s.own - s.least }

// prepareSpread keeps the task's peers level over domains.
func (f *Filter) prepareSpread() {
	for i := range f.constraints.Spread {
		spread := &f.constraints.Spread[i]
		counted, limit := f.countSpread(spread), int64(spread.MaxSkew)
		if spread.Soft {
			f.prefer(spreadWeight, func(h HostIndex) int64 {
				const unlabelledMiss = 1 << 20 // worse than any skew
				if !counted.labelled(h) {
					return unlabelledMiss
				}
				return max(counted.skew(h)-limit, 0)
			})
			continue
		}
		f.require(func(h HostIndex) Rejection {
			if !counted.labelled(h) {
				return Rejection{Cause: Unlabelled, Subject: counted.key}
			} else if skew := counted.skew(h); skew > limit {
				return Rejection{Cause: Skewed, Subject: counted.key, Present: skew, Limit: limit}
			}
			return Rejection{}
		})
	}
}

func (f *Filter) countSpread(spread *Spread) *skews {
	counted := &skews{tally: f.newTally(spread.TopologyKey), least: math.MaxInt32}
	if spread.Selector.Matches("", f.constraints.Labels) {
		counted.own = 1
	}
	takesPart := f.spreadHosts(spread)
	isPeer := func(other *Constraints) bool {
		return other.Namespace == f.constraints.Namespace && !other.Terminating &&
			spread.Selector.Matches("", other.Labels)
	}
	if len(spread.Selector) > 0 { // kube-scheduler counts no peers for an empty selector
		f.countPeers(spread.Selector, isPeer, func(h HostIndex, n int32) {
			if takesPart(h) {
				counted.add(h, n)
			}
		})
	}

	seen, domains := f.scratch(len(counted.counts)), 0
	for _, h := range f.state.order {
		domain := counted.domainOf[h]
		if domain == noDomain || seen[domain] != 0 || !takesPart(h) {
			continue
		}
		seen[domain] = 1
		domains++
		counted.least = min(counted.least, counted.at(h))
	}
	if domains < max(spread.MinDomains, 1) {
		counted.least = 0
	}
	return counted
}

// spreadHosts returns the test of whether a host takes part in a spread. As in kube-scheduler, it must have the
// keys of all the task's spreads that are as hard, or as soft, as this one.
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
