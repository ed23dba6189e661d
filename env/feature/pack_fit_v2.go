package feature

import "github.com/berth/berth/env/cluster"

// The roles of resources. The columns that there is one of for each role are in this order.
const (
	first = iota
	second
	rare
	roleCount
)

// noResource stands for a role that no resource has.
const noResource = -1

// roles is the resource of each role, and the share of the fleet's capacity of it that is in use.
type roles struct {
	resource [roleCount]int
	pressure [roleCount]float32
}

// rolesOf casts the roles as they are once a request, which may be nil, has been added to the fleet's load.
func rolesOf(s *cluster.State, request cluster.Vector) roles {
	cast := roles{resource: [roleCount]int{noResource, noResource, noResource}}
	for r := range s.Resources {
		if s.TotalCapacity(r) == 0 {
			continue
		}
		pressure := float32(lesser((s.TotalUsed(r)+float64(request.At(r)))/s.TotalCapacity(r), 1))
		switch {
		case s.Rare(r):
			cast.audition(rare, r, pressure)
		case pressure > cast.pressure[first]:
			cast.resource[second] = cast.resource[first]
			cast.pressure[second] = cast.pressure[first]
			cast.audition(first, r, pressure)
		case pressure > 0:
			cast.audition(second, r, pressure)
		}
	}
	return cast
}

// audition gives a role to a resource, unless one under as much pressure has it.
func (cast *roles) audition(role, resource int, pressure float32) {
	if cast.resource[role] == noResource || pressure > cast.pressure[role] {
		cast.resource[role] = resource
		cast.pressure[role] = pressure
	}
}

// placement is what the rows of one placement share.
type placement struct {
	state *cluster.State
	task  *cluster.Task
	roles
	// kinds is by the State's Kind, and offered lists those of the hosts on offer.
	kinds   []hostKind
	offered []int
	// mixes is [pool][resource]: the pool's load with the task. perMix is 1 over that, or 0.
	mixes, perMix []float32
	// perLarge is by resource: 1 over the State's LargeRequest, or 0.
	perLarge []float32
	// unasked lists the rare resources of which the task needs none.
	unasked []int
	clock   clock
}

func (p *placement) fill(m *Matrix, in *Input) {
	s := in.State
	p.reset(in)
	if s.HasCards() {
		m.fragments.Reset(in)
	}
	perAction := 1 / float32(len(in.Actions))
	for i, a := range in.Actions {
		row, kind := (*packV2Row)(m.Row(i)), &p.kinds[s.Kind(a.Host)]
		*row = kind.row
		p.fillRoom(row, a.Host, kind)
		p.fillLarge(row, a.Host, kind)
		if s.Empty(a.Host) {
			row[colOpens] = 1
			copy(row[colSpendsFirst:], kind.spends[:])
		} else {
			row[colOrder] = float32(i) * perAction
			p.clock.fillHost(row, a.Host)
		}
		if s.CardUse(a.Host) != nil {
			fillCardUse(row, a, &m.fragments)
		}
	}
}

func (p *placement) reset(in *Input) {
	s, t := in.State, in.Actions[0].Task
	p.state = s
	p.task = t
	p.roles = rolesOf(s, t.Request)
	p.measureMixes()
	p.perLarge = p.perLarge[:0]
	p.unasked = p.unasked[:0]
	for r, amount := range t.Request {
		p.perLarge = append(p.perLarge, float32(reciprocal(s.LargeRequest(r))))
		if amount == 0 && s.Rare(r) {
			p.unasked = append(p.unasked, r)
		}
	}
	var shared packV2Row
	copy(shared[colFleetFirst:], p.pressure[:])
	shared[colHasRare] = flag(p.resource[rare] != noResource)
	shared[colHasCards] = flag(s.HasCards())
	shared[colRunsFull] = flag(in.RunsFull)
	if r := p.resource[first]; r != noResource {
		shared[colSpareHosts] = Log2(1 + float32(s.FreeInUse(r)/float64(s.Largest(r))))
	}
	p.clock.reset(in, &shared)
	p.describeKinds(in, &shared)
}

func (p *placement) measureMixes() {
	s := p.state
	p.mixes = p.mixes[:0]
	p.perMix = p.perMix[:0]
	for pool := range s.Pools() {
		for r, amount := range p.task.Request {
			load := s.PoolUsed(pool, r) + float64(amount)
			p.mixes = append(p.mixes, float32(load))
			p.perMix = append(p.perMix, float32(reciprocal(load)))
		}
	}
}

// fillRoom writes what is left on a host. What is stranded is what would be left over if the host were filled with
// more of its pool's present mix of demand. A resource that is over capacity counts as having nothing left.
func (p *placement) fillRoom(row *packV2Row, h cluster.HostIndex, kind *hostKind) {
	free, request, perUnit := p.state.Free(h), p.task.Request, kind.PerUnit
	mix, perMix := p.mixes[kind.Pool*len(free):], p.perMix[kind.Pool*len(free):]
	var least, holdsBefore, holdsAfter float32 = 1, unbounded, unbounded
	for r, amount := range request {
		if perUnit[r] == 0 || perMix[r] == 0 {
			continue
		}
		left := float32(max(free[r]-amount, 0))
		least = lesser(least, left*perUnit[r])
		holdsBefore = lesser(holdsBefore, float32(max(free[r], 0))*perMix[r])
		holdsAfter = lesser(holdsAfter, left*perMix[r])
	}
	row[colLeftLeast] = root(least)
	for role, r := range p.resource {
		if r == noResource {
			continue
		}
		left := float32(max(free[r]-request[r], 0))
		before := greater(float32(free[r])-holdsBefore*mix[r], 0) * perUnit[r]
		after := greater(left-holdsAfter*mix[r], 0) * perUnit[r]
		row[colLeftFirst+role] = root(left * perUnit[r])
		row[colStrandedFirst+role] = after
		row[colStrandsFirst+role] = signedRoot(after - before)
	}
	for _, r := range p.unasked {
		row[colUnaskedRare] = greater(row[colUnaskedRare], root(float32(max(free[r], 0))*perUnit[r]))
	}
}

// fillLarge writes how many of the fleet's large tasks a host has room for, before and after the task.
func (p *placement) fillLarge(row *packV2Row, h cluster.HostIndex, kind *hostKind) {
	var before, after float32 = unbounded, unbounded
	for r, free := range p.state.Free(h) {
		if p.perLarge[r] > 0 && kind.PerUnit[r] > 0 {
			before = lesser(before, float32(max(free, 0))*p.perLarge[r])
			after = lesser(after, float32(max(free-p.task.Request[r], 0))*p.perLarge[r])
		}
	}
	if before < unbounded {
		row[colLargeBefore] = roomFor(before)
		row[colLargeAfter] = roomFor(after)
	}
}

// roomFor turns a count into a number under 1, which is a half for one and changes most below that.
func roomFor(count float32) float32 { return count / (1 + count) }

func fillCardUse(row *packV2Row, a cluster.Action, fragments *Fragments) {
	before, after, left := fragments.Measure(a)
	row[colCardLeft] = root(left / cluster.Unit)
	row[colSharesCard] = flag(a.Card > 0 && fragments.state.CardUse(a.Host)[a.Card-1] > 0)
	row[colFragments] = root(after / cluster.Unit)
	row[colAddsFragments] = signedRoot((after - before) / cluster.Unit)
}
