package consolidate

import (
	"fmt"
	"math"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/usage"
)

// Watts of the HP ProLiant ML110 G4 and G5 at each tenth of load, from their SPECpower_ssj2008 results
// (http://www.spec.org).
var (
	proliantG4 = cluster.Power{86, 89.4, 92.6, 96, 99.5, 102, 106, 108, 112, 114, 117}
	proliantG5 = cluster.Power{93.7, 97, 101, 105, 110, 116, 121, 125, 129, 133, 135}
)

// Memory only sets migration time in the data centre, so each host has more than can be used.
const ampleMB = 1e9

// measuredHost returns an empty host whose use is measured.
func measuredHost(id string, power cluster.Power, capacity ...float64) cluster.Host {
	offer := cluster.Offer{Capacity: workload.Amounts(capacity...), Power: power}
	return cluster.Host{ID: id, Offer: offer, Usage: make(cluster.Vector, len(capacity))}
}

// alternating is the fleet of Beloglazov and Buyya (2012). CPU is in MIPS.
func alternating(hosts int) *workload.Fleet {
	fleet := &workload.Fleet{Resources: []string{"cpu", "memory"}}
	fleet.Add(measuredHost("host", proliantG4, 2*1860, ampleMB), hosts)
	faster := cluster.Offer{Capacity: workload.Amounts(2*2660, ampleMB), Power: proliantG5}
	for i := 1; i < hosts; i += 2 {
		fleet.Hosts[i].Offer = faster
	}
	return fleet
}

// vmSizes is the data centre's VMs, which come in four equal blocks.
var vmSizes = [...]struct{ mips, memoryMB float32 }{{2500, 870}, {2000, 1740}, {1000, 1740}, {500, 613}}

// dataCentre runs each series as a VM for the whole episode.
func dataCentre(fleet *workload.Fleet, series []usage.Series) *episode {
	const halfOfAGigabitMBps = 1000.0 / 8 / 2
	e := &episode{fleet: fleet, maxLive: len(series), migrationPrice: 24, linkMBps: halfOfAGigabitMBps}
	noRequest := &workload.Spec{Request: make(cluster.Vector, len(fleet.Resources))}
	perBlock := (len(series) + len(vmSizes) - 1) / len(vmSizes)
	for i, s := range series {
		size := vmSizes[i/perBlock]
		cpu := make([]float32, len(s.CPU))
		for t, percent := range s.CPU {
			cpu[t] = percent * size.mips * (cluster.Unit / 100)
		}
		memory := []float32{size.memoryMB * cluster.Unit}
		e.intervals = max(e.intervals, len(s.CPU))
		e.guests = append(e.guests, guest{use: [][]float32{cpu, memory}, declared: []float32{size.mips * cluster.Unit}})
		e.jobs = append(e.jobs, workload.Job{ID: fmt.Sprintf("vm%06d", i), Seconds: math.Inf(1), Spec: noRequest})
	}
	return e
}

// Fog is the settings of DR-CI's fog set-up.
type Fog struct {
	Intervals, MaxLive               int
	Arrivals, ArrivalsDeviation      float64
	Work, WorkDeviation              float64
	LinkMBps, DiskMBps               float64
	FogLatency, CloudLatency         float64
	FogCoefficient, CloudCoefficient float64
	Alpha                            float64
}

// fogKinds is DR-CI's 50 hosts. The first kind is in the fog, and the rest are in the cloud.
var fogKinds = []struct {
	name                                string
	count                               int
	ips, memoryMB, idleWatts, peakWatts float64
}{
	{"fog", 10, 4029, 4295, 75, 117},
	{"small", 10, 4029, 4295, 75, 117},
	{"medium", 20, 4029, 17180, 71, 126},
	{"large", 10, 16111, 34360, 69, 137},
}

func (f *Fog) fleet() (fleet *workload.Fleet, latency map[string]float64) {
	fleet = &workload.Fleet{Resources: []string{"cpu", "disk", "memory", "network"}}
	latency = map[string]float64{}
	for i, kind := range fogKinds {
		coefficient, delay := f.CloudCoefficient, f.CloudLatency
		if i == 0 {
			coefficient = f.FogCoefficient
			delay = f.FogLatency
		}
		power := cluster.Power{coefficient * kind.idleWatts, coefficient * kind.peakWatts}
		fleet.Add(measuredHost(kind.name, power, kind.ips, f.DiskMBps, kind.memoryMB, f.LinkMBps), kind.count)
		for _, h := range fleet.Hosts[len(fleet.Hosts)-kind.count:] {
			latency[h.ID] = delay
		}
	}
	return fleet, latency
}

// episode draws containers that each replay a stretch of some series.
func (f *Fog) episode(r workload.Rand, series []usage.Series) *episode {
	e := &episode{intervals: f.Intervals, maxLive: f.MaxLive, linkMBps: f.LinkMBps, foreseen: true, migrationPrice: 0.1}
	e.fleet, e.latency = f.fleet()
	noRequest := &workload.Spec{Request: make(cluster.Vector, len(e.fleet.Resources))}
	for interval := range f.Intervals {
		for range int(math.Round(f.Arrivals + f.ArrivalsDeviation*r.NormFloat64())) {
			s := &series[r.IntN(len(series))]
			work := max(f.Work+f.WorkDeviation*r.NormFloat64(), 1)
			e.guests = append(e.guests, container(r, s, int(2*work), e.fleet.Hosts[0].Capacity))
			e.jobs = append(e.jobs, workload.Job{
				ID:      fmt.Sprintf("c%06d", len(e.jobs)),
				Arrival: float64(interval * usage.Seconds),
				Seconds: work * usage.Seconds,
				Spec:    noRequest,
			})
		}
	}
	return e
}

// container replays up to so many intervals of a series. It never wants all that the smallest host has, so that it
// can run anywhere.
func container(r workload.Rand, s *usage.Series, intervals int, smallest cluster.Vector) (g guest) {
	intervals = min(intervals, len(s.CPU))
	from := r.IntN(len(s.CPU) - intervals + 1)
	for resource, values := range [][]float32{s.CPU, s.DiskMBps, s.MemoryMB, s.NetworkMBps} {
		use := make([]float32, intervals)
		for t := range use {
			use[t] = float32(math.Floor(float64(min(values[from+t]*cluster.Unit, 0.999*float32(smallest[resource])))))
		}
		g.use = append(g.use, use)
	}
	return g
}
