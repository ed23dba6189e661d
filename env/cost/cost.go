// Package cost says what it costs to keep hosts on: by their prices, by their power, or by an estimate from size.
package cost

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
)

// Basis says what a cost counts. Every cost is for one hour.
type Basis string

// The bases, in the order of preference.
const (
	// Price is in the currency of the hosts' prices.
	Price Basis = "price"
	// Watts is the hosts' draw at their present load.
	Watts Basis = "watts"
	// Estimate counts hosts of average size. Every output must call it an estimate.
	Estimate Basis = "estimate"
)

// Objective is what one fleet's hosts cost. It is valid for any state that has the same hosts and resources.
type Objective struct {
	Basis Basis
	// weights turns each resource's capacity into a size, in average hosts.
	weights []float64
	// perSize is the cost of an average host. It gives an estimate for each host that lacks what the others have.
	perSize float64
	// lacking counts the hosts that need that estimate, and example is the ID of the first.
	lacking int
	example string
}

// Of returns the objective of a fleet: price if any host has one, else watts if any host has those, else an estimate.
func Of(s *cluster.State) *Objective {
	o := &Objective{Basis: Estimate, weights: sizeWeights(s), perSize: 1}
	for _, h := range s.Hosts() {
		host := s.Host(h)
		if host.Price.Known {
			o.Basis = Price
			break
		}
		if host.Power != nil {
			o.Basis = Watts
		}
	}
	if o.Basis != Estimate {
		o.calibrate(s)
	}
	return o
}

const typicalLoad = 0.5

// calibrate takes the cost of an average host from the hosts that state theirs.
func (o *Objective) calibrate(s *cluster.State) {
	var cost, size float64
	for _, h := range s.Hosts() {
		host := s.Host(h)
		if stated := o.stated(host, typicalLoad); stated.Known {
			cost += stated.Value
			size += o.Size(host.Capacity)
			continue
		}
		if o.lacking == 0 {
			o.example = host.ID
		}
		o.lacking++
	}
	o.perSize = cost / max(size, 1e-9)
}

// stated is a host's own price or watts, whichever is the basis, if it has that.
func (o *Objective) stated(host *cluster.Host, load float64) cluster.Optional {
	switch {
	case o.Basis == Price:
		return host.Price
	case o.Basis == Watts && host.Power != nil:
		return cluster.Some(host.Power.Watts(load))
	}
	return cluster.Optional{}
}

// Host is what a host costs for an hour in which it is on.
func (o *Objective) Host(s *cluster.State, h cluster.HostIndex) float64 {
	return o.at(s.Host(h), s.Load(h))
}

// at is what a host costs at a load.
func (o *Objective) at(host *cluster.Host, load float64) float64 {
	if stated := o.stated(host, load); stated.Known {
		return stated.Value
	}
	return o.perSize * o.Size(host.Capacity)
}

// Fleet is what the hosts in use cost for an hour.
func (o *Objective) Fleet(s *cluster.State) (sum float64) {
	for _, h := range s.Hosts() {
		if !s.Empty(h) {
			sum += o.Host(s, h)
		}
	}
	return sum
}

// Warning says which hosts lack what the others have, or is "" if none does.
func (o *Objective) Warning() string {
	if o.lacking == 0 {
		return ""
	}
	field := "power"
	if o.Basis == Price {
		field = "price_per_hour"
	}
	if o.lacking == 1 {
		return fmt.Sprintf("the host %q has no %s; its cost is an estimate from its size", o.example, field)
	}
	return fmt.Sprintf("%d hosts, such as %q, have no %s; their cost is an estimate from their size",
		o.lacking, o.example, field)
}

// Size is what some amounts come to, in hosts of the fleet's average size.
func (o *Objective) Size(amounts cluster.Vector) (size float64) {
	for r, amount := range amounts {
		size += o.weights[r] * float64(amount)
	}
	return size
}

// An average host's cost is taken to be split like this between its cores and its memory, much as public clouds
// split it. Each GPU is taken to cost as much as one such host.
const cpuShare, memoryShare, gpuHosts = 0.7, 0.3, 1

// isGPU knows the names under which GPUs are counted, such as "gpu", "nvidia.com/gpu" and "gpu.nvidia.com".
// A name such as "gpu.intel.com/memory.max" counts something that a GPU has, and not the GPUs.
func isGPU(name string) bool {
	switch name {
	case cluster.CardResource, "gpu.intel.com/i915", "gpu.intel.com/xe":
		return true
	}
	isDeviceClass := strings.HasPrefix(name, "gpu.") && !strings.Contains(name, "/")
	return isDeviceClass || strings.HasSuffix(name, "/gpu")
}

// sizeWeights returns what a thousandth of each resource adds to a host's size. Cores and memory are measured against
// the fleet's mean, so they may be in any unit. In a fleet that has neither, every resource counts equally.
func sizeWeights(s *cluster.State) []float64 {
	shares := make([]float64, len(s.Resources))
	for r, name := range s.Resources {
		switch {
		case s.TotalCapacity(r) == 0:
		case strings.EqualFold(name, "cpu"):
			shares[r] = cpuShare
		case strings.EqualFold(name, "memory"):
			shares[r] = memoryShare
		}
	}
	usual := slices.ContainsFunc(shares, func(share float64) bool { return share > 0 })
	var sum float64
	for r, name := range s.Resources {
		if !usual && !isGPU(name) && s.TotalCapacity(r) > 0 {
			shares[r] = 1
		}
		sum += shares[r]
	}
	weights := make([]float64, len(shares))
	for r, name := range s.Resources {
		if isGPU(name) {
			weights[r] = float64(gpuHosts) / cluster.Unit
		} else if shares[r] > 0 {
			weights[r] = shares[r] / sum * float64(len(s.Hosts())) / s.TotalCapacity(r)
		}
	}
	return weights
}
