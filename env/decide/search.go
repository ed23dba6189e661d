package decide

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/feature"
)

// searchWork bounds the candidates that a search scores in all, about 30 ms of work. It counts work
// and not time, so that the same request always gets the same reply.
const searchWork = 600_000

// maxRollouts bounds the orders that a search tries.
const maxRollouts = 24

// rollout is one order of a batch and what came of it.
type rollout struct {
	order    []*cluster.Task
	unplaced map[*cluster.Task]bool
	opened   int
}

// beats is true if r places every task that other does, and either more of them or on fewer hosts.
func (r *rollout) beats(other *rollout) bool {
	for t := range r.unplaced {
		if !other.unplaced[t] {
			return false
		}
	}
	return len(r.unplaced) < len(other.unplaced) || r.opened < other.opened
}

// Search is Batch in the best of several orders, so it is never worse than Batch. Watch sees the
// order given, and then the best if that is another.
func (p *Placer) Search(ctx context.Context, s *cluster.State, tasks []*cluster.Task) error {
	watch, work := p.Watch, 0
	defer func() { p.Watch = watch }()
	play := func(order []*cluster.Task, watched bool) (*rollout, error) {
		r := &rollout{order: order}
		p.Watch = func(d *Decision, o Outcome) error {
			if work += 16 + len(d.Actions) + len(s.Hosts)/16; o.Status != Placed {
				if r.unplaced == nil {
					r.unplaced = map[*cluster.Task]bool{}
				}
				r.unplaced[o.Task] = true
			} else if s.Hosts[o.Host].Empty() {
				r.opened++
			}
			if watched && watch != nil {
				return watch(d, o)
			}
			return nil
		}
		_, err := p.Batch(ctx, s, order)
		return r, err
	}
	given, err := play(tasks, true)
	best, each := given, work
	for try := 0; err == nil && len(tasks) > 1 && try < maxRollouts && best.opened+len(best.unplaced) > 0 && work+2*each <= searchWork; try++ {
		var next *rollout
		if next, err = play(reorder(s, tasks, try), false); err == nil && next.beats(best) {
			best = next
		}
	}
	if err == nil && best != given {
		_, err = play(best.order, true)
	}
	return err
}

// reorder returns the largest tasks first; on the second try the longest; and after that the largest
// by sizes that are blurred in another way each time.
func reorder(s *cluster.State, tasks []*cluster.Task, try int) []*cluster.Task {
	rng := rand.New(rand.NewPCG(uint64(try), 1))
	keys := make(map[*cluster.Task]float64, len(tasks))
	for _, t := range tasks {
		cpu, other := feature.Shares(s, t)
		switch keys[t] = float64(cpu + other); {
		case try == 1:
			keys[t] += 4 * float64(feature.LogSeconds(t.Duration.Value))
		case try > 1:
			keys[t] *= 1 + rng.Float64()*float64(try)/8
		}
	}
	order := slices.Clone(tasks)
	slices.SortStableFunc(order, func(a, b *cluster.Task) int { return cmp.Compare(keys[b], keys[a]) })
	return order
}
