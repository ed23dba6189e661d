package cluster

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// Shape is what hosts with the same Offer share.
type Shape struct {
	// PerUnit is 1/capacity for each resource, or 0 where the host has none.
	PerUnit []float32
	// Size is the mean, over the fleet's resources, of capacity over the largest host's.
	Size float32
	// Efficiency is CPU for each watt at full load, over the best in the fleet.
	Efficiency float32
	// Pool numbers the set of resources that the host has: GPU hosts and others differ.
	Pool int
}

// kind is the hosts that have one Offer, and are either all schedulable or all not.
type kind struct {
	Shape
	offer    Offer
	cordoned bool
	// hosts counts them, and empty those that are empty. A kind may have no hosts left.
	hosts, empty int

	// members lists them in the order of IDs. firstEmpty is a place in that list, or its length.
	members    []HostIndex
	firstEmpty int
	// offered is the number of the last scan that offered an empty member.
	offered uint64
}

func (k *kind) includes(h *Host) bool {
	return slices.Equal(k.offer.Capacity, h.Capacity) && slices.Equal(k.offer.Power, h.Power) &&
		k.offer.Price == h.Price && k.offer.Cards == h.Cards && k.cordoned == h.Unschedulable
}

// hash only narrows the search for a host's kind. The method includes decides.
func hash(h *Host) uint64 {
	const multiplier = 0x9e3779b97f4a7c15
	sum := math.Float64bits(h.Price.Value)
	for _, amount := range h.Capacity {
		sum = (sum^sum>>32)*multiplier + uint64(amount)
	}
	for _, watts := range h.Power {
		sum = (sum^sum>>32)*multiplier + math.Float64bits(watts)
	}
	return sum
}

// resourceSet has a bit for each resource.
type resourceSet [MaxResources / 64]uint64

// fleet sorts a State's hosts into kinds and pools, and keeps their totals.
type fleet struct {
	kinds       []kind
	kindsByHash map[uint64][]int32
	// pools is [pool][resource]: what is in use on the pool's hosts.
	pools     [][]total
	poolBySet map[resourceSet]int
	// spare is what is free on the hosts that are in use.
	capacity, used, spare []total
	// aged sums up the requests of the tasks whose age is known.
	aged []moments

	largest Vector
	rare    []bool
}

func (f *fleet) resetFleet(resources int) {
	*f = fleet{
		kinds:       f.kinds[:0],
		kindsByHash: map[uint64][]int32{},
		poolBySet:   map[resourceSet]int{},
		capacity:    zeroed(f.capacity, resources),
		used:        zeroed(f.used, resources),
		spare:       zeroed(f.spare, resources),
		aged:        zeroed(f.aged, resources),
	}
}

func (f *fleet) cloneFleet() fleet {
	clone := fleet{
		kinds:       slices.Clone(f.kinds),
		kindsByHash: make(map[uint64][]int32, len(f.kindsByHash)),
		poolBySet:   maps.Clone(f.poolBySet),
		capacity:    slices.Clone(f.capacity),
		used:        slices.Clone(f.used),
		spare:       slices.Clone(f.spare),
		aged:        slices.Clone(f.aged),
		largest:     slices.Clone(f.largest),
		rare:        slices.Clone(f.rare),
	}
	for i := range clone.kinds {
		clone.kinds[i].members = slices.Clone(f.kinds[i].members)
		clone.kinds[i].offered = 0
	}
	for sum, kinds := range f.kindsByHash {
		clone.kindsByHash[sum] = slices.Clone(kinds)
	}
	for _, pool := range f.pools {
		clone.pools = append(clone.pools, slices.Clone(pool))
	}
	return clone
}

// Shape returns a host's shape.
func (s *State) Shape(h HostIndex) *Shape {
	if s.stale {
		s.reindex()
	}
	return &s.kinds[s.outlines[h].kind].Shape
}

// Largest is the most of a resource that any host has.
func (s *State) Largest(resource int) int64 {
	if s.stale {
		s.reindex()
	}
	return s.largest[resource]
}

// Rare reports whether a resource is GPUs, or one that some hosts lack.
func (s *State) Rare(resource int) bool {
	s.settle()
	return s.rare[resource]
}

// TotalCapacity is the fleet's capacity of a resource, in thousandths.
func (s *State) TotalCapacity(resource int) float64 { return s.capacity[resource].value() }

// TotalUsed is the fleet's use of a resource, in thousandths.
func (s *State) TotalUsed(resource int) float64 { return s.used[resource].value() }

// LargeRequest is the mean request for a resource, with each task weighing as much as it requests. It is over the
// tasks whose age is known, and zero if they request none.
func (s *State) LargeRequest(resource int) float64 { return s.aged[resource].weightedMean() }

// FreeInUse is what is free of a resource on the hosts that are not empty, in thousandths.
func (s *State) FreeInUse(resource int) float64 { return s.spare[resource].value() }

// EmptyLike counts the empty hosts of a host's shape.
func (s *State) EmptyLike(h HostIndex) int { return s.kinds[s.outlines[h].kind].empty }

// Alike reports whether two hosts have the same offer, and are both schedulable or both not.
func (s *State) Alike(a, b HostIndex) bool { return s.outlines[a].kind == s.outlines[b].kind }

// Kind numbers the hosts that are Alike. The numbers are below Kinds, and may change when hosts come or go.
func (s *State) Kind(h HostIndex) int { return int(s.outlines[h].kind) }

// Kinds is one more than the highest Kind.
func (s *State) Kinds() int {
	s.settle()
	return len(s.kinds)
}

// Pools is one more than the highest Shape.Pool.
func (s *State) Pools() int {
	s.settle()
	return len(s.pools)
}

// PoolUsed is the use of a resource on the hosts of one pool, in thousandths.
func (s *State) PoolUsed(pool, resource int) float64 { return s.pools[pool][resource].value() }

// enrol adds a host and its load to the totals. With the sign -1 it takes them out.
func (s *State) enrol(h HostIndex, sign int64) {
	k, free, empty := &s.kinds[s.outlines[h].kind], s.Free(h), s.Empty(h)
	k.hosts += int(sign)
	if empty {
		k.empty += int(sign)
	} else {
		s.active += int(sign)
	}
	pool := s.pools[k.Pool]
	for r, capacity := range k.offer.Capacity {
		s.capacity[r].add(capacity, sign)
		if !empty {
			s.used[r].add(capacity-free[r], sign)
			s.spare[r].add(max(free[r], 0), sign)
			pool[r].add(capacity-free[r], sign)
		}
	}
}

// kindOf returns a host's kind, which it adds if it is new.
func (f *fleet) kindOf(h *Host) int32 {
	const few = 4 // most fleets have so few kinds that comparing is quicker than hashing
	for i := range f.kinds[:min(len(f.kinds), few)] {
		if f.kinds[i].includes(h) {
			return int32(i)
		}
	}
	sum := hash(h)
	for _, i := range f.kindsByHash[sum] {
		if f.kinds[i].includes(h) {
			return i
		}
	}
	i := int32(len(f.kinds))
	f.kindsByHash[sum] = append(f.kindsByHash[sum], i)
	f.kinds = slices.Grow(f.kinds, 1)[:i+1]
	k := &f.kinds[i] // it may have buffers from before a Reset
	*k = kind{offer: h.Offer, cordoned: h.Unschedulable, members: k.members[:0]}
	k.PerUnit = make([]float32, len(h.Capacity))
	var has resourceSet
	for r, amount := range h.Capacity {
		if amount > 0 {
			k.PerUnit[r] = 1 / float32(amount)
			has[r/64] |= 1 << (r % 64)
		}
	}
	k.Pool = f.poolOf(has)
	return i
}

func (f *fleet) poolOf(has resourceSet) int {
	pool, known := f.poolBySet[has]
	if !known {
		pool = len(f.pools)
		f.poolBySet[has] = pool
		f.pools = append(f.pools, make([]total, len(f.capacity)))
	}
	return pool
}

func (s *State) tooManyKinds() bool {
	const tolerated = 64
	return len(s.kinds) >= 2*(len(s.hosts)-len(s.vacant))+tolerated
}

// dropUnusedKinds sorts the hosts into kinds afresh once most kinds have none, so that a fleet whose hosts keep
// changing does not grow without bound.
func (s *State) dropUnusedKinds() {
	if !s.tooManyKinds() {
		return
	}
	s.resetFleet(len(s.Resources))
	s.active = 0
	for _, h := range s.order {
		s.outlines[h].kind = s.kindOf(&s.hosts[h])
		s.enrol(h, 1)
	}
}

// compareKinds works out all that sets one kind against the others.
func (s *State) compareKinds() {
	s.largest = zeroed(s.largest, len(s.Resources))
	s.rare = Resize(s.rare, len(s.Resources))
	if len(s.Resources) == 0 {
		return
	}
	for r, name := range s.Resources {
		s.rare[r] = strings.HasSuffix(name, "gpu")
	}
	bestPerWatt := math.SmallestNonzeroFloat64
	for i := range s.kinds {
		if k := &s.kinds[i]; k.hosts > 0 {
			bestPerWatt = max(bestPerWatt, k.perWatt(s.CPU))
			for r, amount := range k.offer.Capacity {
				s.largest[r] = max(s.largest[r], amount)
			}
		}
	}
	for i := range s.kinds {
		if k := &s.kinds[i]; k.hosts > 0 {
			k.Efficiency = float32(k.perWatt(s.CPU) / bestPerWatt)
			s.sizeUp(k)
		}
	}
}

func (k *kind) perWatt(cpu int) float64 {
	return float64(k.offer.Capacity[cpu]) / max(k.offer.Power.Watts(1), 1e-3)
}

// sizeUp sets a kind's Size, and marks the resources that it lacks as rare.
func (f *fleet) sizeUp(k *kind) {
	var sum, count float32
	for r, largest := range f.largest {
		if largest == 0 {
			continue
		}
		sum += float32(k.offer.Capacity[r]) / float32(largest)
		count++
		if k.offer.Capacity[r] == 0 {
			f.rare[r] = true
		}
	}
	k.Size = sum / max(count, 1)
}
