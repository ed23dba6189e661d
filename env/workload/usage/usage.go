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
	const maxBase, maxLevel, maxUse, meanSpike = 70, 90, 99, 25 // in percent
	typical := r.LogBetween(4, 12)
	shiftChance := r.LogBetween(0.003, 0.03)
	spikeChance := r.LogBetween(0.002, 0.015)
	all := make([]Series, vms)
	for i := range all {
		base := min(typical*r.LogNormal(1.05), maxBase)
		level := base
		noise := r.Between(0.6, 2.2)
		all[i].CPU = make([]float32, samples)
		for t := range samples {
			if r.Chance(shiftChance) {
				level = min(base*r.LogNormal(0.6), maxLevel)
			}
			use := level + noise*math.Sqrt(level)*r.NormFloat64()
			if r.Chance(spikeChance) {
				use += meanSpike * r.ExpFloat64()
			}
			all[i].CPU[t] = float32(math.Round(max(0, min(use, maxUse))))
		}
	}
	return all
}

// Business draws use like Bitbrains': most VMs nearly idle, and some that switch to long busy spells.
func Business(r workload.Rand, vms, samples int) []Series {
	all := make([]Series, vms)
	for i := range all {
		all[i] = businessVM(r, samples)
	}
	return all
}

func businessVM(r workload.Rand, samples int) Series {
	const mhzPerDiskMBps, mhzPerNetworkMBps, busyMemoryFactor = 2000, 5000, 3
	idleMHz := 50 * r.LogNormal(1.1)
	busyMHz := 2500 * r.LogNormal(1)
	memoryMB := 250 * r.LogNormal(1.1)
	wakeChance := workload.Pick(r, 0.001, 0.002, 0.01, 0.02)
	restChance := r.LogBetween(0.02, 0.6)
	working := r.Chance(wakeChance / (wakeChance + restChance))
	s := Series{
		CPU:         make([]float32, samples),
		MemoryMB:    make([]float32, samples),
		DiskMBps:    make([]float32, samples),
		NetworkMBps: make([]float32, samples),
	}
	for t := range samples {
		if working {
			working = !r.Chance(restChance)
		} else {
			working = r.Chance(wakeChance)
		}
		if working {
			s.CPU[t] = float32(busyMHz * r.LogNormal(0.1))
			s.MemoryMB[t] = float32(busyMemoryFactor * memoryMB)
		} else {
			s.CPU[t] = float32(idleMHz * r.LogNormal(0.25))
			s.MemoryMB[t] = float32(memoryMB * r.LogNormal(0.3))
		}
		s.DiskMBps[t] = s.CPU[t] / mhzPerDiskMBps
		s.NetworkMBps[t] = s.CPU[t] / mhzPerNetworkMBps
	}
	return s
}
