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

// requireAffinity follows kube-scheduler: a peer counts only if it meets every required term.
func (f *Filter) requireAffinity(terms []*Term) {
	meetsAll := func(other *Constraints) bool {
		return !slices.ContainsFunc(terms, func(term *Term) bool { return !term.selects(f.constraints, other) })
	}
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
	// The first of some tasks that want to be together may start in any domain.
	first := found == 0 && meetsAll(f.constraints)
	f.require(func(h HostIndex) Rejection {
		for i := range tallies {
			if peers := &tallies[i]; !peers.labelled(h) {
				return Rejection{Cause: Unlabelled, Subject: peers.key}
			} else if peers.at(h) == 0 && !first {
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

// objections counts, for one topology key, the running tasks whose terms select the filter's task.
// Those with a soft term count by its weight.
type objections struct {
	tally
	soft bool
}

// prepareOthersAntiAffinity keeps the task from domains where another task's terms select it.
func (f *Filter) prepareOthersAntiAffinity() {
	if f.state.wary == 0 {
		return
	}
	wary := f.state.peers().wary
	all := f.object(nil, wary[anyLabel])
	for _, label := range f.constraints.Labels {
		all = f.object(all, wary[label])
	}
	// The order decides which reason a host is given, and so must not depend on the order of the tasks.
	slices.SortStableFunc(all, func(a, b *objections) int { return strings.Compare(a.key, b.key) })
	for _, counted := range all {
		if counted.soft {
			f.prefer(termWeight, counted.at)
		} else {
			f.requireNone(&counted.tally, Unwelcome)
		}
	}
}

// object adds the owners of those terms that select the filter's task to the objections.
func (f *Filter) object(all []*objections, terms []waryTerm) []*objections {
	for _, term := range terms {
		if !term.selects(term.owners.Constraints, f.constraints) {
			continue
		}
		soft, weight := term.Weight > 0, int32(max(term.Weight, 1))
		at := slices.IndexFunc(all, func(o *objections) bool { return o.key == term.TopologyKey && o.soft == soft })
		if at < 0 {
			at = len(all)
			all = append(all, &objections{f.newTally(term.TopologyKey), soft})
		}
		for _, h := range term.owners.hosts {
			all[at].add(h, weight)
		}
		if f.from != NoHost && term.owners.Constraints == f.constraints {
			all[at].add(f.from, -weight)
		}
	}
	return all
}
