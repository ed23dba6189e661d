package feature

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// EnoughHosts is how many hosts in use a task is offered at most, unless the fleet runs full. Those on which it would
// leave a rare resource idle are counted apart from the others.
const EnoughHosts = 512

// SampledHosts is how many hosts in use a task is offered at most in a fleet that runs full.
const SampledHosts = 2048

// hostsInUseFirst leaves out the empty hosts while one in use has room, unless the fleet runs full. An empty host also
// stays if it would keep a task away from a rare resource that it does not need.
func hostsInUseFirst(in *Input) []cluster.Action {
	if in.RunsFull {
		return evenSample(in)
	}
	s := in.State
	anyInUse := slices.ContainsFunc(in.Actions, func(a cluster.Action) bool { return !s.Empty(a.Host) })
	anySuits := slices.ContainsFunc(in.Actions, func(a cluster.Action) bool { return suitsInUse(s, a) })
	var suiting, unsuited int
	return slices.DeleteFunc(in.Actions, func(a cluster.Action) bool {
		switch {
		case suiting == EnoughHosts:
			return true
		case s.Empty(a.Host):
			return anySuits || anyInUse && leavesRareIdle(s, a)
		case leavesRareIdle(s, a):
			unsuited++
			return unsuited > EnoughHosts
		}
		suiting++
		return false
	})
}

// evenSample keeps SampledHosts of the hosts in use, spaced evenly so that each kind has its share, and all the empty
// ones. A host may have several actions, which lie side by side.
func evenSample(in *Input) []cluster.Action {
	if len(in.Actions) <= SampledHosts {
		return in.Actions
	}
	s, hosts, last := in.State, 0, cluster.NoHost
	for _, a := range in.Actions {
		if a.Host != last && !s.Empty(a.Host) {
			hosts++
		}
		last = a.Host
	}
	// Each host earns SampledHosts of credit, and a place in the sample costs as much as there are hosts.
	credit, taken, last := 0, false, cluster.NoHost
	return slices.DeleteFunc(in.Actions, func(a cluster.Action) bool {
		if s.Empty(a.Host) {
			return false
		}
		if a.Host != last {
			last = a.Host
			credit += SampledHosts
			taken = credit >= hosts
			credit %= hosts
		}
		return !taken
	})
}

func hasEnoughHosts(in *Input, first []cluster.Action) bool {
	suiting := 0
	for _, a := range first {
		if suitsInUse(in.State, a) {
			suiting++
		}
	}
	return suiting >= EnoughHosts
}

func suitsInUse(s *cluster.State, a cluster.Action) bool {
	return !s.Empty(a.Host) && !leavesRareIdle(s, a)
}

// leavesRareIdle reports whether an action's host has some of a rare resource free, of which its task needs none.
func leavesRareIdle(s *cluster.State, a cluster.Action) bool {
	for r, free := range s.Free(a.Host) {
		if a.Task.Request[r] == 0 && s.Rare(r) && free > 0 {
			return true
		}
	}
	return false
}
