package workload

import (
	"math"

	"github.com/berth/berth/env/cluster"
)

// family is one kind of data centre: its host shapes, and a way to draw an application's request.
// The ranges are set around the statistics of public Azure, Google, Alibaba and HPC traces.
type family struct {
	resources []string
	shapes    []cluster.Vector
	request   func() cluster.Vector
}

func drawFamily(r Rand) family {
	f := Pick(r, virtualMachines, publicCloud, publicCloud, publicCloud, containers, containers, gpuPods, gpuPods, gpuPods, gpuPods, batchJobs)(r)
	if r.Chance(0.15) { // a resource that seldom binds, like Kubernetes' limit on pods
		request := f.request
		f.resources, f.request = append(f.resources, "pods"), func() cluster.Vector { return append(request(), cluster.Unit) }
		for i := range f.shapes {
			f.shapes[i] = append(f.shapes[i], 110*cluster.Unit)
		}
	}
	return f
}

// cpuAndMemory draws one to four host shapes around a base.
func cpuAndMemory(r Rand, cores, memoryPerCore float64) family {
	f := family{resources: []string{"cpu", "memory"}, shapes: []cluster.Vector{Amounts(cores, cores*memoryPerCore)}}
	for range Pick(r, 0, 0, 0, 1, 2, 3) {
		c := cores * Pick(r, 0.5, 0.5, 0.75, 1, 1.5, 2)
		f.shapes = append(f.shapes, Amounts(c, c*memoryPerCore*Pick(r, 0.5, 1, 1, 1, 1.5, 2)))
	}
	return f
}

// virtualMachines come from a catalogue: powers of two in cores, and a few ratios of memory.
func virtualMachines(r Rand) family {
	cores := Pick(r, 16.0, 24, 32, 40, 48, 64, 64, 96)
	f := cpuAndMemory(r, cores, Pick(r, 2.0, 3, 4, 4, 4, 6))
	doubling, largest := r.Between(0.3, 0.65), cores/Pick(r, 2.0, 4, 4, 8)
	usual, unusual := Pick(r, 1.75, 2, 3.5, 4), r.Between(0, 0.6)
	f.request = func() cluster.Vector {
		c, ratio := 1.0, usual
		for 2*c <= largest && r.Chance(doubling) {
			c *= 2
		}
		if r.Chance(unusual) {
			ratio *= Pick(r, 0.5, 2, 2, 4)
		}
		return Amounts(c, min(c*ratio, cores))
	}
	return f
}

// publicCloud has small VMs that use half of the memory beside their cores, and a few large ones
// that would fill a host's memory and leave its cores idle.
func publicCloud(r Rand) family {
	cores := Pick(r, 32.0, 48, 64)
	f, lean, heavy := cpuAndMemory(r, cores, 4), r.Between(1.5, 2.5), r.Between(0.06, 0.22)
	f.request = func() cluster.Vector {
		if r.Chance(heavy) {
			c := cores / Pick(r, 8.0, 8, 16)
			return Amounts(c, c*Pick(r, 7.0, 8))
		}
		c := Pick(r, 1.0, 1, 1, 2, 2, 4, 8)
		return Amounts(c, c*lean)
	}
	return f
}

// containers ask for any amount, with CPU and memory loosely related.
func containers(r Rand) family {
	cores := Pick(r, 8.0, 16, 32, 64)
	f := cpuAndMemory(r, cores, 4)
	median, spread := cores*r.LogBetween(0.025, 0.15), r.Between(0.5, 1.1)
	ratio, scatter := 4*r.LogNormal(0.35), r.Between(0.2, 0.9)
	f.request = func() cluster.Vector {
		c := min(median*r.LogNormal(spread), 0.6*cores)
		return Amounts(c, min(c*ratio*r.LogNormal(scatter), 2.4*cores))
	}
	return f
}

// gpuPods mostly ask for one GPU with some CPU, on a fleet of GPU hosts and perhaps others.
func gpuPods(r Rand) family {
	f := family{resources: []string{"cpu", "gpu", "memory"}}
	var cores, gpus float64
	for i := range Pick(r, 1, 2, 3, 4, 5) {
		g := Pick(r, 1.0, 2, 2, 4, 8, 8)
		if i == 0 {
			g = Pick(r, 4.0, 8, 8)
		}
		c := min(g*Pick(r, 8.0, 12, 12, 16, 16, 24, 48), 128)
		f.shapes = append(f.shapes, Amounts(c, g, c*Pick(r, 4.0, 4, 5, 6, 8)))
		cores, gpus = cores+c, gpus+g
	}
	if r.Chance(0.6) {
		c := Pick(r, 32.0, 64, 96)
		f.shapes = append(f.shapes, Amounts(c, 0, c*Pick(r, 4.0, 8)))
	}
	perGPU, spread := cores/gpus*r.Between(0.35, 0.85), r.Between(0.3, 0.7)
	none, several := Pick(r, 0.05, 0.15, 0.15, 0.3, 0.6), Pick(r, 0, 0.02, 0.02, 0.1, 0.25)
	shared, shares := Pick(r, 0, 0, 0.3, 0.5), make([]float64, 3+r.IntN(8))
	for i := range shares {
		shares[i] = math.Round(r.Between(5, 85)) / 100
	}
	f.request = func() cluster.Vector {
		c, g := perGPU*r.LogNormal(spread), 1.0
		if r.Chance(none) {
			c, g = c*Pick(r, 1.0, 2), 0
		} else if r.Chance(several) {
			g = Pick(r, 2.0, 2, 4, 8)
			c *= g
		}
		if g == 1 && r.Chance(shared) {
			g = Pick(r, shares...)
			c *= 0.3 + 0.5*g
		}
		c = math.Ceil(c)
		return Amounts(c, g, math.Ceil(c*3.5*r.LogNormal(0.4)))
	}
	return f
}

// batchJobs ask only for processors, most often a power of two.
func batchJobs(r Rand) family {
	cores := Pick(r, 16.0, 32, 64, 100, 128)
	largest, odd := cores/Pick(r, 1.0, 2, 8), r.Between(0, 0.4)
	shapes := []cluster.Vector{Amounts(cores), Amounts(cores / 2), Amounts(cores / 4)}[:Pick(r, 1, 1, 2, 3)]
	return family{resources: []string{"cpu"}, shapes: shapes, request: func() cluster.Vector {
		c := r.LogBetween(1, 1.5*largest)
		if !r.Chance(odd) {
			c = math.Exp2(math.Floor(math.Log2(c)))
		}
		return Amounts(min(math.Floor(c), largest))
	}}
}
