package plan

import (
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
)

// relaxation is the choice of which hosts stay on, as if tasks could be cut up and had no rules. What is left is that
// the hosts that are on must have enough of each resource in all, and that those that are emptied must not have more
// tasks than there are moves. That is a linear program. Its dual gives each of those needs a price, and any such
// prices give a lower bound on the cost.
//
// Every need is scaled to 1, and so is the present cost.
type relaxation struct {
	hosts []relaxedHost
	// needs counts the resources that are in use. The price of a move follows their prices.
	needs int
	// unit is the present cost.
	unit float64
}

type relaxedHost struct {
	index cluster.HostIndex
	cost  float64
	// supply is its share of each need, and moves the share of the move budget that emptying it takes.
	supply []float64
	moves  float64
	// fixed is true if it cannot be emptied.
	fixed bool
}

// relax returns the relaxation of the draft as it is now, with a cost for each host.
func (d *draft) relax(cost func(cluster.HostIndex) float64) *relaxation {
	s, budget := d.state, d.movesLeft()
	var inUse []int
	for r := range s.Resources {
		if s.TotalUsed(r) > 0 {
			inUse = append(inUse, r)
		}
	}
	x := &relaxation{needs: len(inUse), hosts: make([]relaxedHost, len(s.Hosts()))}
	supplies := make([]float64, len(x.hosts)*x.needs)
	for i, h := range s.Hosts() {
		tasks := len(s.Tasks(h))
		host := &x.hosts[i]
		*host = relaxedHost{index: h, cost: cost(h), supply: supplies[i*x.needs:][:x.needs]}
		host.fixed = !d.freeable(h) || tasks > budget
		host.moves = float64(tasks) / float64(max(budget, 1))
		for need, r := range inUse {
			amount := s.Used(h, r)
			if !d.closed[h] && !s.Host(h).Unschedulable {
				amount = max(amount, s.Host(h).Capacity[r])
			}
			host.supply[need] = float64(amount) / s.TotalUsed(r)
		}
		if !s.Empty(h) {
			x.unit += host.cost
		}
	}
	x.unit = max(x.unit, math.SmallestNonzeroFloat32)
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
	const radius, stepsPerSquare, mostSteps = 4, 20, 600
	size := x.needs + 1
	within := newEllipsoid(size, radius)
	prices, slope := make([]float64, size), make([]float64, size)
	least = x.dual(prices, slope)
	for range min(stepsPerSquare*size*size, mostSteps) {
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
	return prices, least * x.unit
}

// ellipsoid holds the best prices. The dual is concave but has corners, which the ellipsoid method does not mind.
type ellipsoid struct {
	centre []float64
	// shape is the matrix P of the points p with (p − centre)ᵀ P⁻¹ (p − centre) ≤ 1.
	shape [][]float64
}

func newEllipsoid(size int, radius float64) *ellipsoid {
	e := &ellipsoid{centre: make([]float64, size), shape: make([][]float64, size)}
	for i := range e.shape {
		e.shape[i] = make([]float64, size)
		e.shape[i][i] = radius * radius
	}
	return e
}

// keepSide shrinks the ellipsoid to the least one round the half that lies in a direction from its centre.
// It returns false if the ellipsoid is already flat in that direction.
func (e *ellipsoid) keepSide(direction []float64) bool {
	const flat = 1e-14
	reach := make([]float64, len(e.centre))
	var square float64
	for i, row := range e.shape {
		for j, entry := range row {
			reach[i] += entry * direction[j]
		}
		square += reach[i] * direction[i]
	}
	n := float64(len(e.centre))
	if square < flat || n < 2 {
		return false
	}
	for i, row := range e.shape {
		e.centre[i] += reach[i] / math.Sqrt(square) / (n + 1)
		for j := range row {
			row[j] = n * n / (n*n - 1) * (row[j] - 2/(n+1)*reach[i]*reach[j]/square)
		}
	}
	return true
}

// bound returns the most that any plan could save from here, within the moves that are left.
func (d *draft) bound() float64 {
	s := d.state
	if len(s.Resources) == 0 {
		return d.Goal.Fleet(s)
	}
	standing, perCPU := d.Goal.Floor(s)
	x := d.relax(func(h cluster.HostIndex) float64 { return standing[h] })
	_, least := x.solve()
	least = x.roundUp(least)
	for _, h := range s.Hosts() {
		least += perCPU * min(s.Load(h), 1) * float64(s.Host(h).Capacity[s.CPU])
	}
	return max(d.Goal.Fleet(s)-least, 0)
}

// roundUp raises a lower bound to a whole number of hosts, if they all cost the same.
func (x *relaxation) roundUp(least float64) float64 {
	const rounding = 1e-6
	if len(x.hosts) == 0 || x.hosts[0].cost <= 0 {
		return least
	}
	each := x.hosts[0].cost
	if slices.ContainsFunc(x.hosts, func(host relaxedHost) bool { return host.cost != each }) {
		return least
	}
	return each * math.Ceil(least/each-rounding)
}

// reliefs returns, by HostIndex, what emptying each host is worth. It is in coarse steps, so that the policy orders
// the hosts that are worth about the same.
func (d *draft) reliefs() []int {
	const stepsInAMeanHost = 32
	x := d.relax(func(h cluster.HostIndex) float64 { return d.Goal.Typical(d.state.Host(h)) })
	prices, _ := x.solve()
	steps := make([]int, d.state.Slots())
	for i := range x.hosts {
		host := &x.hosts[i]
		steps[host.index] = int(math.Round(x.relief(host, prices) * float64(d.state.Active()) * stepsInAMeanHost))
	}
	return steps
}
