package baselines

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/berth/berth/env/decide"
)

// firstFit takes the feasible host with the smallest id: equal scores leave it to the tie-break.
func firstFit(_ *decide.Decision, scores []float32) { clear(scores) }

// random takes any feasible host with equal chance.
func random(seed uint64) scorer {
	var mu sync.Mutex
	rng := rand.New(rand.NewPCG(seed, 0xba5e))
	return func(d *decide.Decision, scores []float32) {
		clear(scores)
		mu.Lock()
		defer mu.Unlock()
		chosen, hosts := 0, 0
		for i := 0; d.State.HasCards() && i < len(scores); i++ { // a host may be on offer once for each card
			if i == 0 || d.Actions[i].Host != d.Actions[i-1].Host {
				if hosts++; rng.IntN(hosts) == 0 {
					chosen = i
				}
			}
		}
		if hosts == 0 {
			chosen = rng.IntN(len(scores))
		}
		scores[chosen] = 1
	}
}

// roundRobin takes the next feasible host after the one that it chose last.
func roundRobin(uint64) scorer {
	var next atomic.Int32
	return func(d *decide.Decision, scores []float32) {
		hosts := int32(len(d.State.Hosts))
		from := next.Load() % hosts
		for i, a := range d.Actions {
			scores[i] = -float32((a.Host - from + hosts) % hosts)
		}
		next.Store(d.Actions[decide.Best(scores)].Host + 1)
	}
}
