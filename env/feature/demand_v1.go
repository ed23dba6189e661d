package feature

import "github.com/berth/berth/env/cluster"

// Demand is one task seen against the demand already in the fleet. It needs no resource names: the resource under
// most pressure is the one worth saving, be it GPUs, cores or memory.
type Demand struct {
	// Pressure is the share of the scarcest resource in use once the task is placed.
	Pressure float32
	// Rare is true if a rare resource is in use or asked for.
	Rare bool

	state     *cluster.State
	scarcest  int
	resources []resource
	// perMix is [pool][resource]: 1 over the pool's use. An amount times perMix says how much more of the pool's
	// present mix of demand that amount could hold.
	perMix []float32
}

type resource struct {
	request int64
	// weight grows with the fourth power of the resource's pressure. The weights sum to 1.
	weight     float32
	perLargest float32
	// idle is true if nothing uses the resource, and precious if it is the scarcest or a rare one.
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
	// Stranded is how much of the scarcest resource the host's other resources could not support at the present
	// mix, over the largest host's capacity. NewlyStranded is what the task adds to it.
	Stranded, NewlyStranded float32
	// Balance runs from -1, where only the scarcest resource is left, to 1, where only others are.
	Balance float32
}

// Reset prepares d to measure t on the hosts of s.
func (d *Demand) Reset(s *cluster.State, t *cluster.Task) {
	n := len(s.Resources)
	*d = Demand{state: s, resources: cluster.Resize(d.resources, n), perMix: cluster.Resize(d.perMix, n*s.Pools())}
	for r, request := range t.Request {
		pressure := float32(lesser((s.TotalUsed(r)+float64(request))*reciprocal(s.TotalCapacity(r)), 1))
		if pressure > d.Pressure {
			d.Pressure = pressure
			d.scarcest = r
		}
		d.resources[r] = resource{
			request:    request,
			weight:     pressure,
			perLargest: float32(reciprocal(float64(s.Largest(r)))),
			idle:       pressure == 0,
			precious:   s.Rare(r),
		}
		for pool := range s.Pools() {
			d.perMix[n*pool+r] = float32(reciprocal(s.PoolUsed(pool, r) + float64(request)))
		}
	}
	d.weigh()
}

// weigh turns each resource's pressure into its weight.
func (d *Demand) weigh() {
	var sum float32
	for r := range d.resources {
		res := &d.resources[r]
		relative := res.weight / greater(d.Pressure, tiny)
		d.Rare = d.Rare || res.precious && relative > 0
		res.weight = relative * relative * relative * relative
		res.precious = res.precious || r == d.scarcest
		sum += res.weight
	}
	for r := range d.resources {
		d.resources[r].weight /= greater(sum, tiny)
	}
}

// idleRareScale is how much more a rare resource counts in Unasked while nothing in the fleet uses it. There is then
// no mix of demand by which Stranded could protect it.
const idleRareScale = 12

// Measure describes a host that the task fits. A resource that is over capacity counts as having nothing left.
func (d *Demand) Measure(h cluster.HostIndex, f *Fit) {
	shape, n := d.state.Shape(h), len(d.resources)
	free, perUnit, perMix := d.state.Free(h)[:n], shape.PerUnit[:n], d.perMix[n*shape.Pool:][:n]
	var count, weights, leftSum, leftWeighted, tookSum, tookWeighted, addedSquares, unasked float32
	var leftMin, mixBefore, mixAfter float32 = 1, unbounded, unbounded
	for r := range d.resources {
		res := &d.resources[r]
		if perUnit[r] == 0 {
			continue
		}
		after := float32(max(free[r]-res.request, 0))
		left := after * perUnit[r]
		if res.request == 0 && res.precious {
			unasked = greater(unasked, left)
		}
		if res.idle {
			if res.precious && !d.state.Empty(h) {
				unasked = greater(unasked, idleRareScale*left)
			}
			continue
		}
		took := float32(res.request) * perUnit[r]
		count++
		weights += res.weight
		leftSum += left
		leftWeighted += res.weight * left
		leftMin = lesser(leftMin, left)
		tookSum += took
		tookWeighted += res.weight * took
		addedSquares += took * (2*left + took)
		if r != d.scarcest && perMix[r] > 0 {
			mixBefore = lesser(mixBefore, float32(max(free[r], 0))*perMix[r])
			mixAfter = lesser(mixAfter, after*perMix[r])
		}
	}
	perWeight, perCount := 1/greater(weights, tiny), 1/greater(count, 1)
	*f = Fit{
		LeftMean:     leftSum * perCount,
		LeftWeighted: leftWeighted * perWeight,
		LeftMin:      leftMin,
		NewlyUneven:  4 * (tookSum*(2*leftSum+tookSum)*perCount - addedSquares) * perCount,
		Share:        tookWeighted * perWeight,
		Unasked:      unasked,
	}
	if n == 0 || perUnit[d.scarcest] == 0 {
		return
	}
	scarcest := &d.resources[d.scarcest]
	f.Scarce = scarcest.perLargest / perUnit[d.scarcest]
	if mixAfter != unbounded {
		f.strand(scarcest, free[d.scarcest], perMix[d.scarcest], mixBefore, mixAfter)
	}
}

// strand compares how much more of the present mix the scarcest resource could hold with how much the others could,
// before and after the task.
func (f *Fit) strand(scarcest *resource, free int64, perMix, othersBefore, othersAfter float32) {
	if perMix == 0 {
		return
	}
	before := float32(max(free, 0)) * perMix
	after := float32(max(free-scarcest.request, 0)) * perMix
	scale := scarcest.perLargest / perMix
	f.Stranded = greater(after-othersAfter, 0) * scale
	f.NewlyStranded = f.Stranded - greater(before-othersBefore, 0)*scale
	f.Balance = (othersAfter - after) / greater(othersAfter+after, tiny)
}
