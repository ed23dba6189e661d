package feature

import (
	"math"

	"github.com/berth/berth/env/cluster"
)

// Demand is one task seen against the demand already in the fleet. It needs no resource names:
// the resource under most pressure is the one worth saving, be it GPUs, cores or memory.
type Demand struct {
	state *cluster.State
	task  *cluster.Task
	// Pressure is the share of the scarcest resource in use once the task is placed.
	Pressure float32
	// Rare is true if a rare resource is in use or asked for.
	Rare bool

	scarce    int
	resources []resource
	// perMix is [pool][resource]: 1 over the pool's use. Amounts times perMix count how much more
	// of the pool's present mix of demand they could hold.
	perMix []float32
}

type resource struct {
	request int64
	weight  float32 // pressure to the fourth; the weights sum to 1

	perLargest float32
	// idle is true if nothing uses it, and precious if it is the scarcest or a rare one.
	idle, precious bool
}

// Fit describes a host once the task is on it. Shares are of the host's own capacity.
type Fit struct {
	// LeftMean, LeftWeighted and LeftMin sum up the shares left of the host's resources.
	LeftMean, LeftWeighted, LeftMin float32
	// NewlyUneven is what the task adds to the variance of those shares, times four.
	NewlyUneven float32
	// Share is the weighted share that the task takes.
	Share float32

	// Unasked is the highest share left of a precious resource of which the task needs none.
	Unasked float32
	// Scarce is the host's capacity of the scarcest resource, over the largest host's.
	Scarce float32
	// Stranded is the scarcest resource that the host's other resources could not support at the
	// present mix, over the largest host's capacity. NewlyStranded is what the task adds to it.
	Stranded, NewlyStranded float32
	// Balance runs from -1, where only the scarcest resource is left, to 1, where only others are.
	Balance float32
}

// Reset prepares d to measure t on the hosts of s.
func (d *Demand) Reset(s *cluster.State, t *cluster.Task) {
	n := len(s.Resources)
	d.state, d.task, d.Pressure, d.Rare, d.scarce = s, t, 0, false, 0
	d.resources = cluster.Resize(d.resources, n)
	var sum float32
	for r, request := range t.Request {
		pressure := float32(lesser((s.TotalUsed(r)+float64(request))*reciprocal(s.TotalCapacity(r)), 1))
		if pressure > d.Pressure {
			d.Pressure, d.scarce = pressure, r
		}
		d.resources[r] = resource{request, pressure, float32(reciprocal(float64(s.Largest(r)))), pressure == 0, s.Rare(r)}
	}
	for r := range d.resources {
		relative := d.resources[r].weight / greater(d.Pressure, tiny)
		d.Rare = d.Rare || s.Rare(r) && relative > 0
		d.resources[r].weight = relative * relative * relative * relative
		sum += d.resources[r].weight
	}
	for r := range d.resources {
		d.resources[r].weight /= greater(sum, tiny)
		d.resources[r].precious = d.resources[r].precious || r == d.scarce
	}
	d.perMix = cluster.Resize(d.perMix, n*s.Pools())
	for pool := range s.Pools() {
		for r, request := range t.Request {
			d.perMix[n*pool+r] = float32(reciprocal(s.PoolUsed(pool, r) + float64(request)))
		}
	}
}

const (
	tiny      = 1e-30
	unbounded = math.MaxFloat32 / 4
)

func reciprocal(x float64) float64 {
	if x <= 0 {
		return 0
	}
	return 1 / x
}

// Measure describes a host that the task fits.
func (d *Demand) Measure(host int, f *Fit) {
	shape, resources := d.state.Shape(host), d.resources
	n := len(resources)
	free, perUnit, perMix := d.state.Free(host)[:n], shape.PerUnit[:n], d.perMix[n*shape.Pool:][:n]
	var sum, takes, squares, weighted, share, count, weights, unasked float32
	var least, othersBefore, othersAfter float32 = 1, unbounded, unbounded
	for r := range resources {
		res := &resources[r]
		if perUnit[r] == 0 {
			continue
		}
		after := float32(free[r] - res.request)
		left := after * perUnit[r]
		if res.request == 0 && res.precious {
			unasked = greater(unasked, left)
		}
		if res.idle {
			// GPUs that nothing uses yet have no mix of demand by which Stranded could protect them.
			if res.precious && !d.state.Hosts[host].Empty() {
				unasked = greater(unasked, 12*left)
			}
			continue
		}
		count++
		weights += res.weight
		took := float32(res.request) * perUnit[r]
		sum, takes, squares = sum+left, takes+took, squares+took*(2*left+took)
		weighted += res.weight * left
		least = lesser(least, left)
		share += res.weight * took
		if r != d.scarce && perMix[r] > 0 {
			othersBefore = lesser(othersBefore, float32(free[r])*perMix[r])
			othersAfter = lesser(othersAfter, after*perMix[r])
		}
	}
	perWeight, perCount := 1/greater(weights, tiny), 1/greater(count, 1)
	*f = Fit{LeftMean: sum * perCount, LeftWeighted: weighted * perWeight, LeftMin: least,
		NewlyUneven: 4 * (takes*(2*sum+takes)*perCount - squares) * perCount, Share: share * perWeight, Unasked: unasked}
	if n == 0 || perUnit[d.scarce] == 0 {
		return
	}
	res, mix := &resources[d.scarce], perMix[d.scarce]
	before, after := float32(free[d.scarce]), float32(free[d.scarce]-res.request)
	f.Scarce = res.perLargest / perUnit[d.scarce]

	if mix == 0 || othersAfter == unbounded {
		return
	}
	scale := res.perLargest / mix
	f.Stranded = greater(after*mix-othersAfter, 0) * scale
	f.NewlyStranded = f.Stranded - greater(before*mix-othersBefore, 0)*scale
	f.Balance = (othersAfter - after*mix) / greater(othersAfter+after*mix, tiny)
}
