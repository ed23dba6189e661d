package baselines

import (
	"math"
	"time"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// ExpectedTime names the heuristic that stands in for a model when moves have a cost.
const ExpectedTime = "expected-time"

// trader is a baseline of pack that also chooses hosts to empty. Its trade scores one above zero to have it emptied.
func trader(name string, place scorer, trade func() scorer) Baseline {
	return Baseline{"pack", name, func(uint64) decide.Policy {
		empty := trade()
		score := func(d *decide.Decision, scores []float32) {
			if len(d.Trades) == 0 {
				place(d, scores)
				return
			}
			scores[len(d.Trades)] = 0 // waiting
			empty(d, scores[:len(d.Trades)])
		}
		return &heuristic{name: name, score: score, shortlist: feature.HostsOnly, trades: true}
	}}
}

// secondsOn is how long a host is expected to stay on if it gets no more tasks. A task that states no end is expected
// to run for as long again as it has.
func secondsOn(s *cluster.State, h cluster.HostIndex) float64 {
	stated := s.LastEnd(h).Or(s.Now) - s.Now
	if s.AllTimed(h) {
		return stated
	}
	return max(stated, s.Now-s.Oldest(h).Or(s.Now))
}

// leastExtension puts a task where it least extends the time that a host is expected to stay on. A task of unknown
// length does so on the host that will stay on longest. Best-fit settles close calls.
func leastExtension(d *decide.Decision, scores []float32) {
	bestFit(d, scores)
	for i, a := range d.Actions {
		if d.State.Empty(a.Host) {
			continue
		}
		on := feature.LogSeconds(secondsOn(d.State, a.Host))
		if a.Task.Lifetime.Source == cluster.Stated {
			scores[i] -= max(0, feature.LogSeconds(a.Task.Lifetime.Seconds)-on)
		} else {
			scores[i] += on
		}
	}
}

// outlastsMoves empties a host that is expected to stay on for longer than its moves take to pay, and an hour more for
// each move. The best ratio goes first. It looks only so far ahead, since demand may soon need the host again.
func outlastsMoves() scorer {
	const horizon = 6 * 3600 // seconds; the best of those tried on the earlier halves of the public traces
	return func(d *decide.Decision, scores []float32) {
		for i, trade := range d.Trades {
			needed := trade.PaybackSeconds + float64(trade.Moves)*time.Hour.Seconds()
			expected := min(max(secondsOn(d.State, d.Actions[i].Host), 1), horizon)
			scores[i] = float32(math.Log(expected / needed))
		}
	}
}
