package feature

import (
	"math"

	"github.com/berth/berth/env/cluster"
)

// hostKind is what the hosts of one offer have in common, for one task.
type hostKind struct {
	*cluster.Shape
	example cluster.HostIndex
	// row has the columns that are the same for them all.
	row packV2Row
	// rate is what one costs while it is on. holds is the share of the fleet's load that one could hold, and taken the
	// highest share of any of its resources that the task takes.
	rate, holds, taken float32
	// spends has the columns that only an empty host has, by role.
	spends [roleCount]float32
}

// describeKinds fills in the kind of each host on offer.
func (p *placement) describeKinds(in *Input, shared *packV2Row) {
	s := in.State
	p.kinds = cluster.Resize(p.kinds, max(s.Kinds(), cap(p.kinds)))
	for _, k := range p.offered {
		p.kinds[k].Shape = nil
	}
	p.offered = p.offered[:0]
	for _, a := range in.Actions {
		if k := s.Kind(a.Host); p.kinds[k].Shape == nil {
			p.offered = append(p.offered, k)
			p.kinds[k] = hostKind{Shape: s.Shape(a.Host), example: a.Host, row: *shared}
			p.measureKind(&p.kinds[k])
		}
	}
	if len(p.offered) > 1 {
		p.rateKinds()
		p.compareKinds()
		for role, r := range p.resource {
			if r != noResource {
				p.measureReserve(role, r)
			}
		}
	}
}

func (p *placement) measureKind(kind *hostKind) {
	s := p.state
	kind.holds = unbounded
	for r, amount := range p.task.Request {
		kind.taken = greater(kind.taken, float32(amount)*kind.PerUnit[r])
		if load := s.TotalUsed(r) + float64(amount); load > 0 && kind.PerUnit[r] > 0 {
			kind.holds = lesser(kind.holds, 1/(kind.PerUnit[r]*float32(load)))
		}
	}
	for role, r := range p.resource {
		if r != noResource {
			kind.row[colTakesFirst+role] = root(float32(p.task.Request[r]) * kind.PerUnit[r])
		}
	}
	kind.row[colSize] = kind.Size
	kind.row[colHoldsLoad] = root(lesser(kind.holds, 1))
}

// rateKinds takes the hosts' prices or else their watts. A kind that lacks what others have gets an estimate from its
// size. Where none has either, every host counts as one.
func (p *placement) rateKinds() {
	for _, stated := range []func(*cluster.Host) cluster.Optional{priceOf, wattsOf} {
		var rates, sizes float32
		for _, k := range p.offered {
			if rate := stated(p.state.Host(p.kinds[k].example)); rate.Known {
				rates += float32(rate.Value)
				sizes += p.kinds[k].Size
			}
		}
		if sizes == 0 {
			continue
		}
		for _, k := range p.offered {
			kind := &p.kinds[k]
			estimate := float64(kind.Size * rates / sizes)
			kind.rate = float32(stated(p.state.Host(kind.example)).Or(estimate))
		}
		return
	}
	for _, k := range p.offered {
		p.kinds[k].rate = 1
	}
}

func priceOf(host *cluster.Host) cluster.Optional { return host.Price }

// wattsOf is a host's draw at half load.
func wattsOf(host *cluster.Host) cluster.Optional {
	return cluster.Optional{Value: host.Power.Watts(0.5), Known: host.Power != nil}
}

// compareKinds writes each cost as a multiple of the lowest on offer.
func (p *placement) compareKinds() {
	const costColumns = 3
	lowest := [costColumns]float32{unbounded, unbounded, unbounded}
	for _, k := range p.offered {
		kind := &p.kinds[k]
		rate := Log2(greater(kind.rate, tiny))
		kind.row[colCost] = rate
		kind.row[colCostOfLoad] = rate - Log2(greater(kind.holds, tiny))
		kind.row[colCostOfTask] = rate + Log2(greater(kind.taken, tiny))
		for i := range lowest {
			lowest[i] = lesser(lowest[i], kind.row[colCost+i])
		}
	}
	for _, k := range p.offered {
		kind := &p.kinds[k]
		for i := range lowest {
			kind.row[colCost+i] = withinOctaves(kind.row[colCost+i] - lowest[i])
		}
	}
}

// measureReserve says how few empty hosts remain that have as much of a resource as each kind: the logarithm of the
// room on all the empty hosts on offer, over that on such hosts.
func (p *placement) measureReserve(role, r int) {
	const sizes = 16
	s := p.state
	sizeOf := func(kind *hostKind) int {
		return int(math.Round(sizes * float64(s.Host(kind.example).Capacity[r]) / float64(s.Largest(r))))
	}
	var roomFrom [sizes + 1]int // on hosts of each size or more
	for _, k := range p.offered {
		size := sizeOf(&p.kinds[k])
		roomFrom[size] += size * s.EmptyLike(p.kinds[k].example)
	}
	for size := sizes - 1; size >= 0; size-- {
		roomFrom[size] += roomFrom[size+1]
	}
	for _, k := range p.offered {
		kind := &p.kinds[k]
		kind.spends[role] = withinOctaves(Log2(float32(1+roomFrom[0]) / float32(1+roomFrom[sizeOf(kind)])))
	}
}
