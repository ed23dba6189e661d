package repack

import (
	"math"
	"slices"
)

// Relax chooses which hosts stay on as if tasks could be cut up and had no rules. It returns the least that the hosts
// can cost, which no packing beats, and what closing each host is worth, in mean hosts. Every task must be at home.
func (p *Problem) Relax() (least float64, reliefs []float64) {
	x := newRelaxation(p)
	prices, least := x.solve()
	reliefs = make([]float64, len(x.hosts))
	for h := range x.hosts {
		reliefs[h] = x.relief(&x.hosts[h], prices) * float64(x.inUse)
	}
	return p.roundUp(least * x.unit), reliefs
}

// roundUp raises a lower bound to a whole number of hosts, if they all cost the same.
func (p *Problem) roundUp(least float64) float64 {
	const rounding = 1e-6
	if len(p.Hosts) == 0 || p.Hosts[0].Cost <= 0 {
		return least
	}
	each := p.Hosts[0].Cost
	if slices.ContainsFunc(p.Hosts, func(host Host) bool { return host.Cost != each }) {
		return least
	}
	return each * math.Ceil(least/each-rounding)
}

// relaxation is a linear program. The hosts that are on must have enough of each of the totals, and those that are
// emptied must not have more tasks than may be away. Its dual gives each of those needs a price, and any such prices
// give a lower bound on the cost. Every need is scaled to 1, and so is the present cost.
type relaxation struct {
	hosts []relaxedHost
	// needs counts the totals that are above zero. The price of a move follows their prices.
	needs int
	// inUse counts the hosts that are on now, and unit is their cost.
	inUse int
	unit  float64
}

type relaxedHost struct {
	cost float64
	// supply is its share of each need, and moves the share of the move budget that emptying it takes.
	supply []float64
	moves  float64
	// fixed is true if it cannot be emptied.
	fixed bool
}

func newRelaxation(p *Problem) *relaxation {
	totals, tasks := p.totals(), make([]int, len(p.Hosts))
	for _, task := range p.Tasks {
		tasks[task.Host]++
	}
	var needed []int
	for r, amount := range totals.demand {
		if amount > 0 {
			needed = append(needed, r)
		}
	}
	x := &relaxation{needs: len(needed), hosts: make([]relaxedHost, len(p.Hosts)), unit: math.SmallestNonzeroFloat32}
	supplies := make([]float64, len(x.hosts)*x.needs)
	for h, host := range p.Hosts {
		x.hosts[h] = relaxedHost{
			cost:   host.Cost,
			supply: supplies[h*x.needs:][:x.needs],
			moves:  float64(tasks[h]) / float64(max(p.MaxAway, 1)),
			fixed:  host.Fixed || tasks[h] > p.MaxAway,
		}
		for need, r := range needed {
			// More than all that is needed is of no use.
			x.hosts[h].supply[need] = min(totals.supply[h][r]/totals.demand[r], 1)
		}
		if host.Fixed || tasks[h] > 0 {
			x.inUse++
			x.unit += host.Cost
		}
	}
	return x
}

// relief is what emptying a host is worth at some prices: its cost, less the price of its room and of its moves.
func (x *relaxation) relief(host *relaxedHost, prices []float64) float64 {
	relief := host.cost/x.unit - prices[x.needs]*host.moves
	for need, supply := range host.supply {
		relief -= prices[need] * supply
	}
	return relief
}

// dual returns the lower bound that some prices give, and writes how it would change with each of them.
func (x *relaxation) dual(prices, slope []float64) (bound float64) {
	for need := range x.needs {
		slope[need] = 1
	}
	slope[x.needs] = -1
	for i := range x.hosts {
		host := &x.hosts[i]
		if !host.fixed && x.relief(host, prices) > 0 {
			slope[x.needs] += host.moves
			continue
		}
		bound += host.cost / x.unit
		for need, supply := range host.supply {
			slope[need] -= supply
		}
	}
	for i, price := range prices {
		bound += price * slope[i]
	}
	return bound
}

// solve returns the best prices that it finds, and the least that the hosts can cost.
func (x *relaxation) solve() (prices []float64, least float64) {
	const radius, stepsPerSquare, fewestSteps, work = 4, 30, 600, 5_000_000
	size := x.needs + 1
	steps := min(stepsPerSquare*size*size, max(work/(size*(len(x.hosts)+size)), fewestSteps))
	within := newEllipsoid(size, radius)
	prices, slope := make([]float64, size), make([]float64, size)
	least = x.dual(prices, slope)
	for range steps {
		if negative := slices.IndexFunc(within.centre, func(price float64) bool { return price < 0 }); negative >= 0 {
			clear(slope)
			slope[negative] = 1
		} else if bound := x.dual(within.centre, slope); bound > least {
			least = bound
			copy(prices, within.centre)
		}
		if !within.keepSide(slope) {
			break
		}
	}
	return prices, least
}
