package baselines

import (
	"math"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// leastAllocated is kube-scheduler's default: NodeResourcesFit's LeastAllocated plus
// NodeResourcesBalancedAllocation, each a whole number from 0 to 100.
func leastAllocated(d *decide.Decision, scores []float32) {
	kubeScores(d, scores, func(used, capacity []float64) float64 {
		var free, mean, squares float64
		n := float64(len(used))
		for r := range used {
			free += math.Floor(100 * (capacity[r] - used[r]) / capacity[r])
			mean += used[r] / capacity[r] / n
		}
		for r := range used {
			squares += (used[r]/capacity[r] - mean) * (used[r]/capacity[r] - mean)
		}
		return math.Floor(free/n) + math.Floor(100*(1-math.Sqrt(squares/n)))
	})
}

// mostAllocated is NodeResourcesFit's MostAllocated.
func mostAllocated(d *decide.Decision, scores []float32) {
	kubeScores(d, scores, func(used, capacity []float64) float64 {
		var sum float64
		for r := range used {
			sum += math.Floor(100 * used[r] / capacity[r])
		}
		return math.Floor(sum / float64(len(used)))
	})
}

// kubeScores calls score with each host's use after the placement and its capacity.
func kubeScores(d *decide.Decision, scores []float32, score func(used, capacity []float64) float64) {
	scored := kubeResources(d.State)
	used, capacity := make([]float64, 0, len(scored)), make([]float64, 0, len(scored))
	for i, a := range d.Actions {
		has, free := d.State.Host(a.Host).Capacity, d.State.Free(a.Host)
		used = used[:0]
		capacity = capacity[:0]
		for _, r := range scored {
			if has[r] > 0 {
				used = append(used, float64(has[r]-free[r]+a.Task.Request[r]))
				capacity = append(capacity, float64(has[r]))
			}
		}
		scores[i] = 0
		if len(used) > 0 {
			scores[i] = float32(score(used, capacity))
		}
	}
}

// kubeResources is cpu and memory, which kube-scheduler scores by default, or else every resource.
func kubeResources(s *cluster.State) []int {
	var usual, all []int
	for r, name := range s.Resources {
		all = append(all, r)
		if name == "cpu" || name == "memory" {
			usual = append(usual, r)
		}
	}
	if usual == nil {
		return all
	}
	return usual
}
