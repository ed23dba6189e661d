package baselines

import (
	"math"
	"sync"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

const (
	// pondClasses is how many classes of size a task falls in, and of efficiency a host.
	pondClasses = 8
	// pondTightness is the load above which a host's virtual queue grows.
	pondTightness = 0.8
	// pondTradeOff weighs reward against that queue.
	pondTradeOff = 2.0
)

// arm is what has been seen of one class of task on one class of host.
type arm struct{ pulls, reward float64 }

// bandit is pessimistic-optimistic online dispatching (Liu, Li, Shi and Ying, arXiv 2010.09995). It is optimistic
// about reward, by an upper confidence bound on the power that each class of task leaves unspent on each class of
// host. It is pessimistic about overload, by a virtual queue for each host. It takes the greatest bound less queue.
type bandit struct {
	mu sync.Mutex
	// arms is [task][host]. Empty hosts have classes of their own, after the others.
	arms  [pondClasses][2 * pondClasses]arm
	pulls float64
}

func pond(uint64) scorer { return new(bandit).score }

func (b *bandit) score(d *decide.Decision, scores []float32) {
	s := d.State
	if len(s.Resources) == 0 {
		clear(scores)
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	steps{keep: shortQueue, place: b.weight, evict: leastMemory, drain: leastLoaded}.score(d, scores)
	if a := d.Actions[decide.Best(scores)]; a.Verb == cluster.Place {
		pulled := b.armOf(s, a)
		pulled.reward += 1 - addedWatts(s, a)/max(s.Host(a.Host).Power.Watts(1), 1)
		pulled.pulls++
		b.pulls++
	}
}

func (b *bandit) armOf(s *cluster.State, a cluster.Action) *arm {
	size := float64(a.Task.Use()[s.CPU]) / float64(max(s.Largest(s.CPU), 1))
	hostClass := int(s.Shape(a.Host).Efficiency * (pondClasses - 1))
	if s.Empty(a.Host) {
		hostClass += pondClasses
	}
	return &b.arms[int(math.Sqrt(min(size, 1))*(pondClasses-1))][hostClass]
}

func (b *bandit) weight(d *decide.Decision, a cluster.Action) float32 {
	bound := 2.0 // above any reward, so that every arm is tried
	if seen := b.armOf(d.State, a); seen.pulls > 0 {
		bound = seen.reward/seen.pulls + math.Sqrt(math.Log(b.pulls)/seen.pulls)/8
	}
	return float32(pondTradeOff*bound - virtualQueue(d.State, a))
}

func shortQueue(d *decide.Decision, a cluster.Action) float32 {
	return float32(1 - pondTightness - virtualQueue(d.State, a))
}

func virtualQueue(s *cluster.State, a cluster.Action) (length float64) {
	var buffer historyBuffer
	for _, load := range hostHistory(s, a, &buffer) {
		length = max(0, length+load-pondTightness)
	}
	return length
}
