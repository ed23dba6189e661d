package baselines

import (
	"math"
	"slices"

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
	addDefaultSpread(d, scores)
}

// addDefaultSpread adds the score of PodTopologySpread for a replica of a service that has no such rule of its own.
// kube-scheduler then spreads it by host and by zone, and that outweighs how full a host is.
func addDefaultSpread(d *decide.Decision, scores []float32) {
	const pluginWeight, fullScore = 2, 100
	const hostSkew, zoneSkew = 3, 5
	s, task := d.State, d.Actions[0].Task
	c := task.Constraints
	if c == nil || c.Service == "" || c.Floor == cluster.FloorOff || len(c.Spread) > 0 {
		return
	}
	zoneOf := func(h cluster.HostIndex) string {
		zone, _ := s.Host(h).Labels.Get(cluster.ZoneLabel)
		return zone
	}
	onHost, inZone, zones := map[cluster.HostIndex]float64{}, map[string]float64{}, map[string]bool{}
	for _, h := range s.Replicas(task) {
		onHost[h]++
		inZone[zoneOf(h)]++
	}
	for _, a := range d.Actions {
		zones[zoneOf(a.Host)] = true
	}
	// A replica counts for more, the more domains there are.
	perOnHost, perInZone := math.Log(float64(len(s.Hosts())+2)), math.Log(float64(len(zones)+2))
	crowding := make([]float64, len(d.Actions))
	for i, a := range d.Actions {
		crowding[i] = onHost[a.Host]*perOnHost + hostSkew - 1
		if zone := zoneOf(a.Host); zone != "" {
			crowding[i] += inZone[zone]*perInZone + zoneSkew - 1
		}
		crowding[i] = math.Round(crowding[i])
	}
	least, most := slices.Min(crowding), slices.Max(crowding)
	for i := range scores {
		scores[i] += float32(pluginWeight * math.Floor(fullScore*(most+least-crowding[i])/most))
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
