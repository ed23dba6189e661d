package decide

import (
	"context"
	"math/rand/v2"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/feature"
)

const (
	// searchWork bounds the candidates that a search scores in all, about 30 ms of work. It counts work and not
	// time, so that the same request always gets the same reply.
	searchWork = 600_000
	// maxRollouts bounds the other orders that a search tries.
	maxRollouts = 24
	// givenOrder is the number of the rollout that keeps the caller's order. The others count from 0.
	givenOrder = -1
)

// rollout is one order of a batch and what came of it.
type rollout struct {
	number   int
	outcomes []Outcome
	// unplaced has the indexes of the tasks that found no host, and opened counts the hosts that were empty.
	unplaced map[int]bool
	opened   int
	work     int
}

// beats is true if r places every task that other does, and either more of them or on fewer hosts.
func (r *rollout) beats(other *rollout) bool {
	for index := range r.unplaced {
		if !other.unplaced[index] {
			return false
		}
	}
	return len(r.unplaced) < len(other.unplaced) || r.opened < other.opened
}

func (r *rollout) perfect() bool { return r.opened == 0 && len(r.unplaced) == 0 }

// Search is Batch in the best of several orders, so it is never worse than Batch. Only a Model searches, since a
// heuristic should decide as its namesake does. Watch sees the order given, and then the best if that is another.
func (p *Placer) Search(ctx context.Context, s *cluster.State, tasks []*cluster.Task) ([]Outcome, error) {
	if _, isModel := As[*Model](p.Policy); !isModel || len(tasks) < 2 {
		return p.Batch(ctx, s, tasks)
	}
	watch := p.Watch
	defer func() { p.Watch = watch }()
	best, err := p.roll(ctx, s, tasks, givenOrder, watch)
	// Each try leaves enough work for the last rollout, which shows the best to Watch.
	each, work := best.work, best.work
	for try := 0; err == nil && try < maxRollouts && !best.perfect() && work+2*each <= searchWork; try++ {
		var next *rollout
		next, err = p.roll(ctx, s, tasks, try, nil)
		work += next.work
		if next.beats(best) {
			best = next
		}
	}
	if err == nil && best.number != givenOrder && watch != nil {
		best, err = p.roll(ctx, s, tasks, best.number, watch)
	}
	return best.outcomes, err
}

// roll plays one order. watch may be nil.
func (p *Placer) roll(
	ctx context.Context, s *cluster.State, tasks []*cluster.Task, number int, watch func(*Decision, Outcome) error,
) (r *rollout, err error) {
	r = &rollout{number: number, unplaced: map[int]bool{}}
	p.Watch = func(d *Decision, o Outcome) error {
		r.work += 16 + len(d.Actions) + len(s.Hosts())/16
		if !o.Placed() {
			r.unplaced[o.Index] = true
		} else if s.Empty(o.Host) {
			r.opened++
		}
		if watch != nil {
			return watch(d, o)
		}
		return nil
	}
	p.prepare()
	p.reorder(s, tasks, number)
	r.outcomes, err = p.rehearse(ctx, s, tasks)
	return r, err
}

// reorder sets the turns of a rollout. The first try takes the largest tasks first, and the second the longest.
// Later ones take the largest by sizes that are blurred in another way each time.
func (p *Placer) reorder(s *cluster.State, tasks []*cluster.Task, try int) {
	rng := rand.New(rand.NewPCG(uint64(try), 1))
	p.keys = cluster.Resize(p.keys, len(tasks))
	for i, t := range tasks {
		cpu, other := feature.Shares(s, t.Request)
		size := float64(cpu + other)
		switch {
		case try == givenOrder:
			size = 0
		case try == 1:
			size += 4 * float64(feature.LogSeconds(t.Lifetime.Seconds))
		case try > 1:
			size *= 1 + rng.Float64()*float64(try)/8
		}
		p.keys[i] = -size
	}
	p.sortTurns()
}
