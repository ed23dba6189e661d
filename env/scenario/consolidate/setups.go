package consolidate

import (
	"fmt"
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/usage"
)

// Watts of the HP ProLiant ML110 G4 and G5 at each tenth of load, from their SPECpower_ssj2008
// results (http://www.spec.org).
var (
	proliantG4 = cluster.Power{86, 89.4, 92.6, 96, 99.5, 102, 106, 108, 112, 114, 117}
	proliantG5 = cluster.Power{93.7, 97, 101, 105, 110, 116, 121, 125, 129, 133, 135}
)

// Memory only sets migration time in the data centre, so each host has more than can be used.
const ampleMB = 1e9

// alternating is the fleet of Beloglazov and Buyya (2012). CPU is in MIPS.
func alternating(hosts int) *workload.Fleet {
	fleet := &workload.Fleet{Resources: []string{"cpu", "memory"}}
	fleet.Add(cluster.Host{ID: "host", Capacity: workload.Amounts(2*1860, ampleMB), Power: proliantG4}, hosts)
	for i := 1; i < hosts; i += 2 {
		fleet.Hosts[i].Capacity, fleet.Hosts[i].Power = workload.Amounts(2*2660, ampleMB), proliantG5
	}
	return fleet
}

// dataCentre runs each series as a VM for the whole episode. VMs come in four equal blocks of sizes.
func dataCentre(fleet *workload.Fleet, series []usage.Series) *episode {
	mips, memoryMB := [...]float32{2500, 2000, 1000, 500}, [...]float32{870, 1740, 1740, 613}
	e := &episode{fleet: fleet, maxLive: len(series), migrationPrice: 24, linkMBps: 1000.0 / 8 / 2} // half of a gigabit link
	none := &workload.Spec{Request: make(cluster.Vector, 2)}
	for i, s := range series {
		size := i / ((len(series) + 3) / 4)
		g := guest{declared: []float32{mips[size] * cluster.Unit}, use: [][]float32{make([]float32, len(s.CPU)), slices.Repeat([]float32{memoryMB[size] * cluster.Unit}, len(s.CPU))}}
		for t, percent := range s.CPU {
			g.use[0][t] = percent * mips[size] * (cluster.Unit / 100)
		}
		e.intervals = max(e.intervals, len(s.CPU))
		e.guests = append(e.guests, g)
		e.jobs = append(e.jobs, workload.Job{ID: fmt.Sprintf("vm%06d", i), Seconds: math.Inf(1), Spec: none})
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

// fleet is 50 hosts of three kinds, ten of the smallest in the fog.
func (f *Fog) fleet() (fleet *workload.Fleet, latency map[string]float64) {
	fleet, latency = &workload.Fleet{Resources: []string{"cpu", "disk", "memory", "network"}}, map[string]float64{}
	for _, kind := range []struct {
		name                    string
		count                   int
		ips, memory, idle, peak float64
	}{{"fog", 10, 4029, 4295, 75, 117}, {"small", 10, 4029, 4295, 75, 117}, {"medium", 20, 4029, 17180, 71, 126}, {"large", 10, 16111, 34360, 69, 137}} {
		coefficient, delay := f.CloudCoefficient, f.CloudLatency
		if kind.name == "fog" {
			coefficient, delay = f.FogCoefficient, f.FogLatency
		}
		fleet.Add(cluster.Host{ID: kind.name, Capacity: workload.Amounts(kind.ips, f.DiskMBps, kind.memory, f.LinkMBps),
			Power: cluster.Power{coefficient * kind.idle, coefficient * kind.peak}}, kind.count)
		for _, h := range fleet.Hosts[len(fleet.Hosts)-kind.count:] {
			latency[h.ID] = delay
		}
	}
	return fleet, latency
}

// episode draws containers that each replay a stretch of some series. A container never wants
// more than the smallest host has, so that it can run anywhere.
func (f *Fog) episode(r workload.Rand, series []usage.Series) *episode {
	e := &episode{intervals: f.Intervals, maxLive: f.MaxLive, linkMBps: f.LinkMBps, foreseen: true, migrationPrice: 0.1}
	e.fleet, e.latency = f.fleet()
	none, smallest := &workload.Spec{Request: make(cluster.Vector, 4)}, e.fleet.Hosts[0].Capacity
	for interval := range f.Intervals {
		for range int(math.Round(f.Arrivals + f.ArrivalsDeviation*r.NormFloat64())) {
			s, work := &series[r.IntN(len(series))], max(f.Work+f.WorkDeviation*r.NormFloat64(), 1)
			length := min(int(2*work), len(s.CPU))
			from := r.IntN(len(s.CPU) - length + 1)
			var g guest
			for resource, values := range [][]float32{s.CPU, s.DiskMBps, s.MemoryMB, s.NetworkMBps} {
				use := make([]float32, length)
				for t := range use {
					use[t] = float32(math.Floor(float64(min(values[from+t]*cluster.Unit, 0.999*float32(smallest[resource])))))
				}
				g.use = append(g.use, use)
			}
			e.guests = append(e.guests, g)
			e.jobs = append(e.jobs, workload.Job{ID: fmt.Sprintf("c%06d", len(e.jobs)), Arrival: float64(interval * usage.Seconds),
				Seconds: work * usage.Seconds, Spec: none})
		}
	}
	return e
}
