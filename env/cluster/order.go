package cluster

import (
	"fmt"
	"slices"
	"strings"
)

// ordering lists a State's hosts by ID, which settles every tie. When hosts come or go it is mended at its next
// use, in one pass over the hosts that leaves the tasks alone.
type ordering struct {
	order []HostIndex
	// joined is the hosts that are not yet in order, and stale is true until the next mending.
	joined []HostIndex
	stale  bool
	// distinct has a bit, by rank, for each host in use and for the first empty host of each kind.
	// It lets a decision skip identical empty hosts.
	distinct []uint64
	// scans counts the passes that have merged empty hosts.
	scans uint64
	// positions is the order of the listings in the last Reset.
	positions []int32
}

// unranked is the rank of a host that has joined and is not yet in order.
const unranked = -1

// Hosts lists the hosts in the order of their IDs.
func (s *State) Hosts() []HostIndex {
	if s.stale {
		s.reindex()
	}
	return s.order
}

// Rank is a host's place in Hosts.
func (s *State) Rank(h HostIndex) int {
	s.settle()
	return int(s.outlines[h].rank)
}

// Find returns the host with an ID, or NoHost.
func (s *State) Find(id string) HostIndex {
	rank, found := slices.BinarySearchFunc(s.Hosts(), id, s.compareID)
	if !found {
		return NoHost
	}
	return s.order[rank]
}

func (s *State) compareID(h HostIndex, id string) int { return strings.Compare(s.hosts[h].ID, id) }

func (s *State) settle() {
	if s.stale {
		s.reindex()
	}
}

// resetOrder returns the positions of the listings in the order of their IDs.
func (s *State) resetOrder(listings []Listing) ([]int32, error) {
	// Callers mostly list the same fleet in the same order each time, and the last order then needs no sorting.
	if len(s.positions) != len(listings) {
		s.positions = Resize(s.positions, len(listings))
		for i := range s.positions {
			s.positions[i] = int32(i)
		}
	}
	// If an ID is repeated, the sort must compare two that are equal. Only then is the repeat looked for.
	anyEqual := false
	slices.SortFunc(s.positions, func(a, b int32) int {
		order := strings.Compare(listings[a].ID, listings[b].ID)
		anyEqual = anyEqual || order == 0
		return order
	})
	s.joined = nil
	s.order = Resize(s.order, len(listings))
	for i, position := range s.positions {
		s.order[i] = HostIndex(i)
		if anyEqual && i > 0 && listings[position].ID == listings[s.positions[i-1]].ID {
			later := max(position, s.positions[i-1])
			return nil, fmt.Errorf("hosts[%d].id: %q is repeated", later, listings[position].ID)
		}
	}
	return s.positions, nil
}

func (s *State) joinOrder(h HostIndex) {
	s.outlines[h].rank = unranked
	s.joined = append(s.joined, h)
	s.stale = true
	if len(s.joined) > 2*len(s.hosts) { // hosts come and go, and nobody asks for their order
		s.reindex()
	}
}

// reindex mends all that depends on which hosts there are.
func (s *State) reindex() {
	s.stale = false
	s.mergeJoined()
	s.dropUnusedKinds()
	s.compareKinds()
	for i := range s.kinds {
		s.kinds[i].members = s.kinds[i].members[:0]
		s.kinds[i].firstEmpty = 0
	}
	s.distinct = zeroed(s.distinct, (len(s.order)+63)/64)
	for rank, h := range s.order {
		o := &s.outlines[h]
		k := &s.kinds[o.kind]
		o.rank = int32(rank)
		o.member = int32(len(k.members))
		noneEmptyYet := k.firstEmpty == len(k.members)
		k.members = append(k.members, h)
		if noneEmptyYet || o.inUse {
			s.setDistinct(h)
		}
		if noneEmptyYet && o.inUse {
			k.firstEmpty++
		}
	}
}

// mergeJoined drops the hosts that have left from the order, and puts in those that have joined.
func (s *State) mergeJoined() {
	left := func(h HostIndex) bool { return !s.outlines[h].present }
	if len(s.order)+len(s.vacant) != len(s.hosts) || len(s.joined) > 0 {
		outOfPlace := func(h HostIndex) bool { return left(h) || s.outlines[h].rank == unranked }
		s.order = slices.DeleteFunc(s.order, outOfPlace)
	}
	joined := slices.DeleteFunc(s.joined, left)
	slices.SortFunc(joined, func(a, b HostIndex) int { return s.compareID(a, s.hosts[b].ID) })
	joined = slices.Compact(joined)
	// The merge runs from the back, so that each host moves once.
	end := len(s.order)
	s.order = append(s.order, joined...)
	for i, h := range slices.Backward(joined) {
		at, _ := slices.BinarySearchFunc(s.order[:end], s.hosts[h].ID, s.compareID)
		copy(s.order[at+i+1:], s.order[at:end])
		s.order[at+i] = h
		end = at
	}
	s.joined = s.joined[:0]
}

func (s *State) setDistinct(h HostIndex) {
	rank := s.outlines[h].rank
	s.distinct[rank>>6] |= 1 << (rank & 63)
}

func (s *State) clearDistinct(h HostIndex) {
	rank := s.outlines[h].rank
	s.distinct[rank>>6] &^= 1 << (rank & 63)
}

// open records that an empty host is about to take a task.
func (s *State) open(h HostIndex) {
	k := &s.kinds[s.outlines[h].kind]
	s.outlines[h].inUse = true
	s.active++
	k.empty--
	for r, capacity := range k.offer.Capacity {
		s.spare[r].add(capacity, 1)
	}
	if s.stale {
		return
	}
	s.setDistinct(h)
	if k.firstEmpty != int(s.outlines[h].member) {
		return
	}
	for k.firstEmpty++; k.firstEmpty < len(k.members); k.firstEmpty++ {
		if next := k.members[k.firstEmpty]; s.Empty(next) {
			s.setDistinct(next)
			return
		}
	}
}

// close records that a host has become empty.
func (s *State) close(h HostIndex) {
	k := &s.kinds[s.outlines[h].kind]
	s.outlines[h].inUse = false
	s.active--
	k.empty++
	for r, capacity := range k.offer.Capacity {
		s.spare[r].add(capacity, -1)
	}
	if s.stale {
		return
	}
	member := int(s.outlines[h].member)
	if member > k.firstEmpty {
		s.clearDistinct(h)
		return
	}
	if k.firstEmpty < len(k.members) {
		s.clearDistinct(k.members[k.firstEmpty])
	}
	k.firstEmpty = member
}
