package workload

import (
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
)

// family is one kind of data centre: its host shapes, and a way to draw an application's request.
// The ranges are set around the statistics of public Azure, Google, Alibaba and HPC traces.
type family struct {
	resources []string
	shapes    []cluster.Vector
	request   func() cluster.Vector
}

// families lists each family as many times as it is likely.
var families = []func(Rand) family{
	virtualMachines,
	publicCloud, publicCloud, publicCloud,
	containers, containers,
	gpuPods, gpuPods, gpuPods, gpuPods,
	batchJobs,
}

// Family names what to draw a data centre from.
type Family int

// GPUPods is one of the usual families, and InferencePods is not.
const (
	Usual Family = iota
	GPUPods
	InferencePods
)

func (name Family) draw(r Rand) (f family) {
	const podLimitChance = 0.15
	switch name {
	case GPUPods:
		f = gpuPods(r)
	case InferencePods:
		f = inferencePods(r)
	default:
		f = Pick(r, families...)(r)
	}
	if r.Chance(podLimitChance) {
		f.limitPods()
	}
	return f
}

// limitPods adds a resource that seldom runs out, like Kubernetes' limit on a node's pods.
func (f *family) limitPods() {
	const podsPerHost = 110
	withoutPod := f.request
	f.request = func() cluster.Vector { return append(withoutPod(), cluster.Unit) }
	f.resources = append(f.resources, "pods")
	for i := range f.shapes {
		f.shapes[i] = append(f.shapes[i], podsPerHost*cluster.Unit)
	}
}

// fits reports whether an empty host of some shape holds a request.
func (f *family) fits(request cluster.Vector) bool {
	return slices.ContainsFunc(f.shapes, func(shape cluster.Vector) bool { return request.Within(shape) })
}

// fittingRequest draws requests until one fits.
func (f *family) fittingRequest() cluster.Vector {
	request := f.request()
	for !f.fits(request) {
		request = f.request()
	}
	return request
}

// giantRequest asks for most of a host, in whole units.
func giantRequest(r Rand, shape cluster.Vector) cluster.Vector {
	share := r.Between(0.7, 1)
	request := make(cluster.Vector, len(shape))
	for res, capacity := range shape {
		units := math.Ceil(share * float64(capacity) / cluster.Unit)
		request[res] = min(capacity, cluster.Unit*int64(units))
	}
	return request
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
	doublingChance := r.Between(0.3, 0.65)
	largest := cores / Pick(r, 2.0, 4, 4, 8)
	usualMemoryPerCore := Pick(r, 1.75, 2, 3.5, 4)
	unusualChance := r.Between(0, 0.6)
	f.request = func() cluster.Vector {
		c := 1.0
		for 2*c <= largest && r.Chance(doublingChance) {
			c *= 2
		}
		memoryPerCore := usualMemoryPerCore
		if r.Chance(unusualChance) {
			memoryPerCore *= Pick(r, 0.5, 2, 2, 4)
		}
		return Amounts(c, min(c*memoryPerCore, cores))
	}
	return f
}

// publicCloud has small VMs that use half of the memory beside their cores, and a few large ones
// that would fill a host's memory and leave its cores idle.
func publicCloud(r Rand) family {
	cores := Pick(r, 32.0, 48, 64)
	f := cpuAndMemory(r, cores, 4)
	smallMemoryPerCore := r.Between(1.5, 2.5)
	largeChance := r.Between(0.06, 0.22)
	f.request = func() cluster.Vector {
		if r.Chance(largeChance) {
			c := cores / Pick(r, 8.0, 8, 16)
			return Amounts(c, c*Pick(r, 7.0, 8))
		}
		c := Pick(r, 1.0, 1, 1, 2, 2, 4, 8)
		return Amounts(c, c*smallMemoryPerCore)
	}
	return f
}

// containers ask for any amount, with CPU and memory loosely related.
func containers(r Rand) family {
	cores := Pick(r, 8.0, 16, 32, 64)
	f := cpuAndMemory(r, cores, 4)
	medianCores := cores * r.LogBetween(0.025, 0.15)
	coreSpread := r.Between(0.5, 1.1)
	memoryPerCore := 4 * r.LogNormal(0.35)
	memorySpread := r.Between(0.2, 0.9)
	f.request = func() cluster.Vector {
		// No request is above 60% of the base host.
		c := min(medianCores*r.LogNormal(coreSpread), 0.6*cores)
		memory := min(c*memoryPerCore*r.LogNormal(memorySpread), 2.4*cores)
		return Amounts(c, memory)
	}
	return f
}

// gpuPods mostly ask for one GPU with some CPU, on a fleet of GPU hosts and perhaps others.
func gpuPods(r Rand) family {
	shapes, hostCoresPerGPU := drawGPUShapes(r)
	coresPerGPU := hostCoresPerGPU * r.Between(0.35, 0.85)
	coreSpread := r.Between(0.3, 0.7)
	noGPUChance := Pick(r, 0.05, 0.15, 0.15, 0.3, 0.6)
	severalChance := Pick(r, 0, 0.02, 0.02, 0.1, 0.25)
	sharedChance := Pick(r, 0, 0, 0.3, 0.5)
	shares := make([]float64, 3+r.IntN(8)) // the parts of one GPU that pods ask for
	for i := range shares {
		shares[i] = math.Round(r.Between(5, 85)) / 100
	}
	request := func() cluster.Vector {
		cores := coresPerGPU * r.LogNormal(coreSpread)
		gpus := 1.0
		if r.Chance(noGPUChance) {
			gpus = 0
			cores *= Pick(r, 1.0, 2)
		} else if r.Chance(severalChance) {
			gpus = Pick(r, 2.0, 2, 4, 8)
			cores *= gpus
		}
		if gpus == 1 && r.Chance(sharedChance) {
			gpus = Pick(r, shares...)
			cores *= 0.3 + 0.5*gpus
		}
		cores = math.Ceil(cores)
		return Amounts(cores, gpus, math.Ceil(cores*3.5*r.LogNormal(0.4)))
	}
	return family{resources: []string{"cpu", "gpu", "memory"}, shapes: shapes, request: request}
}

// inferencePods are mostly large and need no GPU. Those that do need one take few cores.
func inferencePods(r Rand) family {
	cores := Pick(r, 64.0, 96, 128, 192)
	f := family{resources: []string{"cpu", "gpu", "memory"}}
	for _, gpus := range []float64{Pick(r, 2.0, 4), 0, 8}[:Pick(r, 1, 2, 3, 3)] {
		c := cores * Pick(r, 0.5, 0.75, 1, 1, 2)
		f.shapes = append(f.shapes, Amounts(c, gpus, c*Pick(r, 4.0, 5, 6, 8)))
	}
	gpuChance := Pick(r, 0, 1.0, 1) * r.Between(0.15, 0.5) // on some fleets the GPUs are idle for now
	largeCores := cores * r.LogBetween(0.08, 0.3)
	f.request = func() cluster.Vector {
		c, gpus := largeCores, 0.0
		if r.Chance(gpuChance) {
			c, gpus = cores/16, 1
		}
		c = math.Ceil(c * r.LogNormal(0.4))
		return Amounts(c, gpus, math.Ceil(c*4.5*r.LogNormal(0.3)))
	}
	return f
}

// drawGPUShapes draws one to five shapes with GPUs, and perhaps one without, which coresPerGPU leaves out.
func drawGPUShapes(r Rand) (shapes []cluster.Vector, coresPerGPU float64) {
	const maxCores, plainHostChance = 128, 0.6
	var totalCores, totalGPUs float64
	for i := range Pick(r, 1, 2, 3, 4, 5) {
		gpus := Pick(r, 1.0, 2, 2, 4, 8, 8)
		if i == 0 { // every fleet has a large shape
			gpus = Pick(r, 4.0, 8, 8)
		}
		cores := min(gpus*Pick(r, 8.0, 12, 12, 16, 16, 24, 48), maxCores)
		shapes = append(shapes, Amounts(cores, gpus, cores*Pick(r, 4.0, 4, 5, 6, 8)))
		totalCores += cores
		totalGPUs += gpus
	}
	if r.Chance(plainHostChance) {
		cores := Pick(r, 32.0, 64, 96)
		shapes = append(shapes, Amounts(cores, 0, cores*Pick(r, 4.0, 8)))
	}
	return shapes, totalCores / totalGPUs
}

// batchJobs ask only for processors, most often a power of two.
func batchJobs(r Rand) family {
	cores := Pick(r, 16.0, 32, 64, 100, 128)
	largest := cores / Pick(r, 1.0, 2, 8)
	anySizeChance := r.Between(0, 0.4)
	shapes := []cluster.Vector{Amounts(cores), Amounts(cores / 2), Amounts(cores / 4)}
	shapes = shapes[:Pick(r, 1, 1, 2, 3)]
	return family{resources: []string{"cpu"}, shapes: shapes, request: func() cluster.Vector {
		c := r.LogBetween(1, 1.5*largest)
		if !r.Chance(anySizeChance) {
			c = math.Exp2(math.Floor(math.Log2(c)))
		}
		return Amounts(min(math.Floor(c), largest))
	}}
}
