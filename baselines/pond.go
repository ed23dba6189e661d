package baselines

import (
	"math"
	"sync"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// pond is pessimistic-optimistic online dispatching (Liu, Li, Shi and Ying, arXiv 2010.09995).
// It is optimistic about reward, by an upper confidence bound on the power that each class of task
// leaves unspent on each class of host. It is pessimistic about overload, by a virtual queue for each
// host of use above 80%. It takes the greatest weight: the bound less the queue.
func pond(uint64) scorer {
	const classes, tightness, tradeOff = 8, 0.8, 2.0
	type arm struct{ pulls, reward float64 }
	var arms [classes][2 * classes]arm
	var pulls float64
	var mu sync.Mutex
	armOf := func(s *cluster.State, a cluster.Action) *arm {
		shape := s.Shape(int(a.Host))
		size := float64(a.Task.Use()[s.CPU]) / float64(max(s.Largest(s.CPU), 1))
		host := int(shape.Efficiency * (classes - 1))
		if s.Hosts[a.Host].Empty() {
			host += classes
		}
		return &arms[int(math.Sqrt(min(size, 1))*(classes-1))][host]
	}
	queue := func(s *cluster.State, a cluster.Action) (length float64) {
		var buffer [cluster.HistoryLength]float64
		for _, load := range hostHistory(s, a, buffer[:]) {
			length = max(0, length+load-tightness)
		}
		return length
	}
	rules := steps{evict: leastMemory, drain: leastLoaded,
		keep: func(s *cluster.State, a cluster.Action) float32 { return float32(1 - tightness - queue(s, a)) },
		place: func(s *cluster.State, a cluster.Action) float32 {
			bound := 2.0
			if arm := armOf(s, a); arm.pulls > 0 {
				bound = arm.reward/arm.pulls + math.Sqrt(math.Log(pulls)/arm.pulls)/8
			}
			return float32(tradeOff*bound - queue(s, a))
		}}
	return func(d *decide.Decision, scores []float32) {
		if len(d.State.Resources) == 0 {
			clear(scores)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		rules.score(d, scores)
		if a := d.Actions[decide.Best(scores)]; a.Kind == cluster.Place {
			arm := armOf(d.State, a)
			arm.reward += 1 - addedWatts(d.State, a)/max(d.State.Hosts[a.Host].Power.Watts(1), 1)
			arm.pulls++
			pulls++
		}
	}
}
