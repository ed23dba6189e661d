package cluster

import (
	"slices"
	"strings"
)

// countTerm counts a term's peers in each domain.
func (f *Filter) countTerm(term *Term) *tally {
	peers := f.newTally(term.TopologyKey)
	f.countPeers(term.Selector, func(other *Constraints) bool { return term.selects(f.constraints, other) }, peers.add)
	return &peers
}

// prepareAffinity draws the task to domains that have its peers.
func (f *Filter) prepareAffinity() {
	var required []*Term
	for i := range f.constraints.Affinity {
		term := &f.constraints.Affinity[i]
		if term.Weight == 0 {
			required = append(required, term)
			continue
		}
		peers := f.countTerm(term)
		f.prefer(termWeight*int64(term.Weight), func(h HostIndex) int64 { return oneUnless(peers.at(h) > 0) })
	}
	if required != nil {
		f.requireAffinity(required)
	}
}

// requiredTermsSelect reports whether another task is a peer of every hard affinity term of c.
func (c *Constraints) requiredTermsSelect(other *Constraints) bool {
	for i := range c.Affinity {
		if term := &c.Affinity[i]; term.Weight == 0 && !term.selects(c, other) {
			return false
		}
	}
	return true
}

// requireAffinity adds the hard affinity terms. As in kube-scheduler, a peer counts only if all of them select it.
func (f *Filter) requireAffinity(terms []*Term) {
	meetsAll := f.constraints.requiredTermsSelect
	tallies := make([]tally, len(terms))
	for i, term := range terms {
		tallies[i] = f.newTally(term.TopologyKey)
	}
	var found int32
	f.countPeers(terms[0].Selector, meetsAll, func(h HostIndex, n int32) {
		for i := range tallies {
			if tallies[i].labelled(h) {
				tallies[i].add(h, n)
				found += n
			}
		}
	})
	// A task that is its own peer may start in any domain while there is no other, or none could ever start.
	first := found == 0 && meetsAll(f.constraints)
	f.require(func(h HostIndex) Rejection {
		for i := range tallies {
			peers := &tallies[i]
			if !peers.labelled(h) {
				return Rejection{Cause: Unlabelled, Subject: peers.key}
			}
			if peers.at(h) == 0 && !first {
				return Rejection{Cause: NoPeer, Subject: peers.key}
			}
		}
		return Rejection{}
	})
}

// prepareAntiAffinity keeps the task from domains that have the peers of its own terms.
func (f *Filter) prepareAntiAffinity() {
	for i := range f.constraints.AntiAffinity {
		term := &f.constraints.AntiAffinity[i]
		if term.Weight == 0 {
			f.requireNone(f.countTerm(term), Repelled)
		} else {
			f.prefer(termWeight*int64(term.Weight), f.countTerm(term).at)
		}
	}
}

// requireNone adds a rule against every domain in which a tally has counted anything.
func (f *Filter) requireNone(counted *tally, cause Cause) {
	f.require(func(h HostIndex) Rejection {
		if count := counted.at(h); count > 0 {
			return Rejection{Cause: cause, Subject: counted.key, Present: count}
		}
		return Rejection{}
	})
}

// objections counts, in each domain, the running tasks whose anti-affinity selects the filter's task.
// A task with a soft term counts as many times as the term's weight.
type objections struct {
	tally
	kind objectors
}

// objectors is the terms that share one count of objections.
type objectors struct {
	topologyKey string
	soft        bool
	// service is set for a soft term when the task is to move, so that a move cannot buy one service's relief with
	// another's harm.
	service service
}

// prepareOthersAntiAffinity keeps the task from domains where another task's terms select it.
func (f *Filter) prepareOthersAntiAffinity() {
	if f.state.wary == 0 {
		return
	}
	var all []*objections
	for term := range f.state.peers().antiAffinity.selecting(f.constraints) {
		all = f.object(all, term)
	}
	// The order decides which reason a host is given, and so must not depend on the order of the tasks.
	slices.SortStableFunc(all, func(a, b *objections) int { return strings.Compare(a.key, b.key) })
	for _, counted := range all {
		if counted.kind.soft {
			f.prefer(termWeight, counted.at)
		} else {
			f.requireNone(&counted.tally, Unwelcome)
		}
	}
}

// object adds the owners of a term to the objections.
func (f *Filter) object(all []*objections, term ownedTerm) []*objections {
	kind := objectors{topologyKey: term.TopologyKey, soft: term.Weight > 0}
	if kind.soft && f.from != NoHost {
		kind.service = term.owners.service()
	}
	at := slices.IndexFunc(all, func(o *objections) bool { return o.kind == kind })
	if at < 0 {
		at = len(all)
		all = append(all, &objections{f.newTally(term.TopologyKey), kind})
	}
	weight := int32(max(term.Weight, 1))
	f.countOwners(term, func(h HostIndex, n int32) { all[at].add(h, n*weight) })
	return all
}

// countOwners is countPeers for the running tasks that have a term.
func (f *Filter) countOwners(term ownedTerm, count func(HostIndex, int32)) {
	for _, h := range term.owners.hosts {
		count(h, 1)
	}
	if f.from != NoHost && term.owners.Constraints == f.constraints {
		count(f.from, -1)
	}
}

// prepareOthersAffinity keeps a running task in its domain if it is the last peer there of another task's affinity.
// A scheduler would let it go, since it checks only the task that it places. A plan must not.
func (f *Filter) prepareOthersAffinity() {
	if f.from == NoHost || f.state.wary == 0 {
		return
	}
	for term := range f.state.peers().affinity.selecting(f.constraints) {
		if f.lastPeerOf(term) {
			domainOf := f.state.topology(term.TopologyKey).domainOf
			f.preserve(func(h HostIndex) int64 { return oneUnless(domainOf[h] == domainOf[f.from]) })
		}
	}
}

// lastPeerOf reports whether some owner of an affinity term would have no peer left in the domain that the task is in.
func (f *Filter) lastPeerOf(term ownedTerm) bool {
	owner := term.owners.Constraints
	isPeer := func(other *Constraints) bool {
		if term.Weight == 0 {
			return owner.requiredTermsSelect(other)
		}
		return term.selects(owner, other)
	}
	owners := f.newTally(term.TopologyKey)
	f.countOwners(term, owners.add)
	if owners.at(f.from) == 0 || !isPeer(f.constraints) {
		return false
	}
	peers := f.newTally(term.TopologyKey)
	f.countPeers(term.Selector, isPeer, peers.add)
	if isPeer(owner) { // a task does not keep itself company
		peers.add(f.from, -1)
	}
	return peers.at(f.from) == 0
}
