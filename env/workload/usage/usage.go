// Package usage reads and generates what VMs use over time.
package usage

import (
	"math"

	"github.com/berth/berth/env/workload"
)

// Seconds is the time between samples.
const Seconds = 300

// Series is one VM's use. PlanetLab gives only CPU.
type Series struct {
	// Name is its file's path, whose folder is PlanetLab's day.
	Name string
	// CPU is in percent for PlanetLab, and in MHz for Bitbrains.
	CPU []float32
	// MemoryMB, DiskMBps and NetworkMBps are as long as CPU, or nil.
	MemoryMB, DiskMBps, NetworkMBps []float32
}

// Percent draws CPU use like PlanetLab's: a low level that now and then shifts, with noise from
// sample to sample and rare spikes. The VMs of one call share how noisy they are.
func Percent(r workload.Rand, vms, samples int) []Series {
	typical, shifts, spikes := r.LogBetween(4, 12), r.LogBetween(0.003, 0.03), r.LogBetween(0.002, 0.015)
	all := make([]Series, vms)
	for i := range all {
		base := min(typical*r.LogNormal(1.05), 70)
		level, noise := base, r.Between(0.6, 2.2)
		all[i].CPU = make([]float32, samples)
		for t := range samples {
			if r.Chance(shifts) {
				level = min(base*r.LogNormal(0.6), 90)
			}
			use := level + noise*math.Sqrt(level)*r.NormFloat64()
			if r.Chance(spikes) {
				use += 25 * r.ExpFloat64()
			}
			all[i].CPU[t] = float32(math.Round(max(0, min(use, 99))))
		}
	}
	return all
}

// Business draws use like Bitbrains': most VMs nearly idle, and some that switch to long busy spells.
func Business(r workload.Rand, vms, samples int) []Series {
	all := make([]Series, vms)
	for i := range all {
		idle, busy, memory := 50*r.LogNormal(1.1), 2500*r.LogNormal(1), 250*r.LogNormal(1.1)
		wakes, rests := workload.Pick(r, 0.001, 0.002, 0.01, 0.02), r.LogBetween(0.02, 0.6)
		working := r.Chance(wakes / (wakes + rests))
		s := Series{CPU: make([]float32, samples), MemoryMB: make([]float32, samples), DiskMBps: make([]float32, samples), NetworkMBps: make([]float32, samples)}
		for t := range samples {
			if working = working && !r.Chance(rests) || !working && r.Chance(wakes); working {
				s.CPU[t], s.MemoryMB[t] = float32(busy*r.LogNormal(0.1)), float32(3*memory)
			} else {
				s.CPU[t], s.MemoryMB[t] = float32(idle*r.LogNormal(0.25)), float32(memory*r.LogNormal(0.3))
			}
			s.DiskMBps[t], s.NetworkMBps[t] = s.CPU[t]/2000, s.CPU[t]/5000
		}
		all[i] = s
	}
	return all
}
