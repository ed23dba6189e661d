package repack

import (
	"cmp"
	"math"
	"slices"
)

// CountBulky adds a resource for each of a few bulky shapes: a task takes 1 of it if it is at least that large, and
// a host has as many as would fit. That changes no packing, but sums over hosts then show that bulky tasks cannot use
// room that is in small pieces.
func (p *Problem) CountBulky() {
	const mostAdded = 3
	type bulky struct {
		shape []float64
		// tightness is how many tasks are that large, over the places for them.
		tightness float64
	}
	usual := slices.Max(append(p.tightness(), 0))
	var found []bulky
	for _, shape := range p.largestShapes() {
		var tasks, places float64
		for _, task := range p.Tasks {
			tasks += min(timesWithin(shape, task.Size), 1)
		}
		for _, host := range p.Hosts {
			places += timesWithin(shape, host.Room)
		}
		if tightness := tasks / max(places, 1); tightness > usual/2 {
			found = append(found, bulky{shape, tightness})
		}
	}
	slices.SortStableFunc(found, func(a, b bulky) int { return cmp.Compare(b.tightness, a.tightness) })
	p.bulky = min(len(found), mostAdded)
	for _, b := range found[:p.bulky] {
		for t := range p.Tasks {
			task := &p.Tasks[t]
			task.Size = append(slices.Clip(task.Size), min(timesWithin(b.shape, task.Size), 1))
		}
		for h := range p.Hosts {
			host := &p.Hosts[h]
			host.Room = append(slices.Clip(host.Room), timesWithin(b.shape, host.Room))
		}
	}
}

// timesWithin is how many whole times a shape, which is not zero, fits in some amounts.
func timesWithin(shape, amounts []float64) float64 {
	times := math.Inf(1)
	for r, size := range shape {
		if size > 0 {
			times = min(times, math.Floor(amounts[r]/size))
		}
	}
	return times
}

// largestShapes returns the largest different sizes, of those that take a good part of a mean host.
func (p *Problem) largestShapes() (shapes [][]float64) {
	const mostShapes, leastShare = 24, 0.125
	scale := p.scale()
	share := func(size []float64) (dominant float64) {
		for r, amount := range size {
			dominant = max(dominant, amount*scale[r])
		}
		return dominant
	}
	for _, task := range p.Tasks {
		if share(task.Size) >= leastShare {
			shapes = append(shapes, task.Size)
		}
	}
	slices.SortFunc(shapes, func(a, b []float64) int {
		return cmp.Or(cmp.Compare(share(b), share(a)), slices.Compare(b, a))
	})
	shapes = slices.CompactFunc(shapes, slices.Equal)
	return shapes[:min(len(shapes), mostShapes)]
}
