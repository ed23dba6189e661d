package pack

import (
	"slices"

	"github.com/berth/berth/env/workload"
)

// mostFilled is the most hosts that are filled to measure what a replay's policy strands. The time that a fill takes
// grows with the square of its hosts, however few jobs the trace has.
const mostFilled = 2000

// sample returns a fleet of at most so many hosts, in their order. Each size keeps its share, to within one host.
func sample(fleet *workload.Fleet, most int) *workload.Fleet {
	if len(fleet.Hosts) <= most {
		return fleet
	}
	bySize := make([]int, len(fleet.Hosts))
	for i := range bySize {
		bySize[i] = i
	}
	slices.SortStableFunc(bySize, func(a, b int) int {
		return slices.Compare(fleet.Hosts[a].Capacity, fleet.Hosts[b].Capacity)
	})
	chosen := make([]int, most)
	for i := range chosen {
		chosen[i] = bySize[i*len(bySize)/most]
	}
	slices.Sort(chosen)
	part := &workload.Fleet{Resources: fleet.Resources}
	for _, h := range chosen {
		part.Hosts = append(part.Hosts, fleet.Hosts[h])
	}
	return part
}
