package workload

import (
	"fmt"
	"slices"

	"github.com/berth/berth/env/cluster"
)

// CheckUnits refuses a trace whose amounts seem to be in other units than its fleet's. Both have the same resources.
func (t *Trace) CheckUnits(f *Fleet) error {
	for r, name := range f.Resources {
		var capacity, largest int64
		for i := range f.Hosts {
			capacity = max(capacity, f.Hosts[i].Capacity[r])
		}
		asking, tooLarge := 0, 0
		for _, job := range t.Jobs {
			largest = max(largest, job.Request[r])
			if job.Request[r] > 0 {
				asking++
			}
			if job.Request[r] > capacity {
				tooLarge++
			}
		}
		describe := func(amount int64) string { return Describe([]string{name}, cluster.Vector{amount}) }
		switch {
		case capacity > 0 && 2*tooLarge > asking:
			return fmt.Errorf("most jobs ask for more than the largest host has, %s, and one for %s; "+
				"are the units the same?", describe(capacity), describe(largest))
		case largest > 0 && largest <= capacity/unitGap(name):
			return fmt.Errorf("no job asks for more than %s, and the largest host has %s; are the units the same? "+
				"Write them out, as in 32Gi or 500m, or give a unit in a mapping",
				describe(largest), describe(capacity))
		}
	}
	return nil
}

// unitGap is how many times the largest request a host must have of a resource for their units to be in doubt.
// Jobs may well ask for very little of anything but CPU and memory.
func unitGap(resource string) int64 {
	if slices.Contains([]string{"cpu", "memory"}, resource) {
		return 1000
	}
	return 1_000_000
}
