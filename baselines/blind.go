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
	rng := rand.New(rand.NewPCG(seed, baselineStream))
	return func(d *decide.Decision, scores []float32) {
		clear(scores)
		mu.Lock()
		defer mu.Unlock()
		if d.State.HasCards() {
			scores[drawHost(d, rng)] = 1
		} else {
			scores[rng.IntN(len(scores))] = 1
		}
	}
}

// drawHost returns the first action of a random host, where a host may be on offer once for each of its cards.
func drawHost(d *decide.Decision, rng *rand.Rand) (chosen int) {
	hosts := 0
	for i, a := range d.Actions {
		if i > 0 && a.Host == d.Actions[i-1].Host {
			continue
		}
		hosts++
		if rng.IntN(hosts) == 0 {
			chosen = i
		}
	}
	return chosen
}

// roundRobin takes the next feasible host after the one that it chose last.
func roundRobin(uint64) scorer {
	var next atomic.Int64
	return func(d *decide.Decision, scores []float32) {
		s, hosts := d.State, len(d.State.Hosts())
		from := int(next.Load()) % hosts
		for i, a := range d.Actions {
			scores[i] = -float32((s.Rank(a.Host) - from + hosts) % hosts)
		}
		next.Store(int64(s.Rank(d.Actions[decide.Best(scores)].Host) + 1))
	}
}
