package cluster

import (
	"encoding/binary"
	"math"
	"slices"
)

// Shape is what hosts with the same capacity and power curve share.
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

// kind is the hosts of one Shape. While they are empty they differ only in ID and labels.
type kind struct {
	Shape
	first      *Host
	members    []int32 // ascending
	offered    uint64  // the last scan that offered an empty member
	firstEmpty int     // index in members; len(members) if none
	empty      int     // members that are
}

// fleet keeps a State's totals, and an index that lets a decision skip identical empty hosts.
type fleet struct {
	kinds    []kind
	pools    [][]total // [pool][resource] in use
	capacity []total
	used     []total
	spare    []total // free on hosts in use
	largest  Vector
	rare     []bool
	// distinct has a bit for each host in use and for the first empty host of each kind.
	distinct HostSet

	kindOf, poolOf map[string]int
	scans          uint64
	key            []byte
}

// Shape returns a host's shape. The caller must not change it.
func (s *State) Shape(host int) *Shape { return &s.kinds[s.Hosts[host].kind].Shape }

// TotalCapacity is the fleet's capacity of a resource, in thousandths.
func (s *State) TotalCapacity(resource int) float64 { return s.capacity[resource].value() }

// TotalUsed is the fleet's use of a resource, in thousandths.
func (s *State) TotalUsed(resource int) float64 { return s.used[resource].value() }

// FreeInUse is what is free of a resource on the hosts that are not empty, in thousandths.
func (s *State) FreeInUse(resource int) float64 { return s.spare[resource].value() }

// Largest is the most of a resource that any host has.
func (s *State) Largest(resource int) int64 { return s.largest[resource] }

// Rare reports whether a resource is GPUs, or one that some hosts lack.
func (s *State) Rare(resource int) bool { return s.rare[resource] }

// EmptyLike counts the empty hosts of a host's shape.
func (s *State) EmptyLike(host int) int { return s.kinds[s.Hosts[host].kind].empty }

// Pools counts the different sets of resources that hosts have.
func (s *State) Pools() int { return len(s.pools) }

// PoolUsed is the use of a resource on the hosts of one pool, in thousandths.
func (s *State) PoolUsed(pool, resource int) float64 { return s.pools[pool][resource].value() }

func zeroed[T any](s []T, n int) []T {
	s = Resize(s, n)
	clear(s)
	return s
}

func (f *fleet) reset(resources, hosts int) {
	f.kinds, f.pools = f.kinds[:0], f.pools[:0]
	f.capacity, f.used = zeroed(f.capacity, resources), zeroed(f.used, resources)
	f.spare = zeroed(f.spare, resources)
	f.largest, f.rare = zeroed(f.largest, resources), zeroed(f.rare, resources)
	f.distinct = zeroed(f.distinct, (hosts+63)/64)
	f.kindOf, f.poolOf = map[string]int{}, map[string]int{}
}

// join adds host i, which must follow every host added before.
func (f *fleet) join(i int, h *Host) {
	h.kind = int32(f.kindFor(h))
	k := &f.kinds[h.kind]
	h.rank = int32(len(k.members))
	noneEmpty := k.firstEmpty == len(k.members)
	k.members = append(k.members, int32(i))
	if noneEmpty || !h.Empty() {
		f.distinct.Add(i)
	}
	if h.Empty() {
		k.empty++
	} else if noneEmpty {
		k.firstEmpty++
	}
	for r, capacity := range h.Capacity {
		f.capacity[r].add(capacity, 1)
		f.used[r].add(h.Used[r], 1)
		if !h.Empty() {
			f.spare[r].add(max(capacity-h.Used[r], 0), 1)
		}
		f.pools[k.Pool][r].add(h.Used[r], 1)
	}
}

// fewKinds is how many kinds are compared one by one. Further ones are looked up.
const fewKinds = 8

func (f *fleet) kindFor(h *Host) int {
	for i := range f.kinds[:min(len(f.kinds), fewKinds)] {
		if first := f.kinds[i].first; slices.Equal(first.Capacity, h.Capacity) && slices.Equal(first.Power, h.Power) &&
			first.Unschedulable == h.Unschedulable && (first.Cards == nil) == (h.Cards == nil) {
			return i
		}
	}
	f.key = f.key[:0]
	for _, amount := range h.Capacity {
		f.key = binary.LittleEndian.AppendUint64(f.key, uint64(amount))
	}
	for _, watts := range h.Power {
		f.key = binary.LittleEndian.AppendUint64(f.key, math.Float64bits(watts))
	}
	if h.Unschedulable {
		f.key = append(f.key, 1)
	}
	if h.Cards != nil {
		f.key = append(f.key, 2, 2)
	}
	if i, ok := f.kindOf[string(f.key)]; ok {
		return i
	}
	i := len(f.kinds)
	f.kindOf[string(f.key)] = i
	f.kinds = slices.Grow(f.kinds, 1)[:i+1] // keeps the buffers of the kind that was here
	k := &f.kinds[i]
	*k = kind{first: h, members: k.members[:0],
		Shape: Shape{PerUnit: zeroed(k.PerUnit, len(h.Capacity))}}
	f.key = f.key[:0]
	for r, amount := range h.Capacity {
		if amount > 0 {
			k.PerUnit[r] = 1 / float32(amount)
			f.largest[r] = max(f.largest[r], amount)
			f.key = append(f.key, byte(r))
		}
	}
	pool, ok := f.poolOf[string(f.key)]
	if !ok {
		pool = len(f.pools)
		f.poolOf[string(f.key)] = pool
		f.pools = append(f.pools, make([]total, len(h.Capacity)))
	}
	k.Pool = pool
	return i
}

// finish fills in what depends on the whole fleet.
func (f *fleet) finish(cpu int) {
	if len(f.largest) == 0 {
		return
	}
	best := math.SmallestNonzeroFloat64
	perWatt := func(k *kind) float64 { return float64(k.first.Capacity[cpu]) / max(k.first.Power.Watts(1), 1e-3) }
	for i := range f.kinds {
		best = max(best, perWatt(&f.kinds[i]))
	}
	for i := range f.kinds {
		k := &f.kinds[i]
		k.Efficiency = float32(perWatt(k) / best)
		var sum, count float32
		for r, largest := range f.largest {
			if largest > 0 {
				sum, f.rare[r] = sum+float32(k.first.Capacity[r])/float32(largest), f.rare[r] || k.first.Capacity[r] == 0
				count++
			}
		}
		k.Size = sum / max(count, 1)
	}
}

// open records that an empty host is about to take a task.
func (f *fleet) open(hosts []Host, host int) {
	f.distinct.Add(host)
	for r, capacity := range hosts[host].Capacity {
		f.spare[r].add(capacity, 1)
	}
	k := &f.kinds[hosts[host].kind]
	if k.empty--; k.firstEmpty != int(hosts[host].rank) {
		return
	}
	for k.firstEmpty++; k.firstEmpty < len(k.members); k.firstEmpty++ {
		if next := int(k.members[k.firstEmpty]); hosts[next].Empty() {
			f.distinct.Add(next)
			return
		}
	}
}

// close records that a host has become empty.
func (f *fleet) close(h *Host, host int) {
	for r, capacity := range h.Capacity {
		f.spare[r].add(capacity, -1)
	}
	k := &f.kinds[h.kind]
	if k.empty++; int(h.rank) < k.firstEmpty {
		previous := k.firstEmpty
		k.firstEmpty = int(h.rank)
		if previous == len(k.members) {
			return
		}
		host = int(k.members[previous])
	}
	f.distinct[host/64] &^= 1 << (host % 64)
}
