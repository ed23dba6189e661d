package plan

import (
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/plan/repack"
)

// world is the repack.World of one round. The search moves tasks in the world's own state, and may overload hosts
// there. The draft stays at the start of the round, and judges each packing by whether a plan can reach it.
type world struct {
	*problem
	draft *draft
	state *cluster.State
	// best is the moves to the best packing so far. A better one costs less than toBeat, or as much in fewer moves.
	best   []Move
	toBeat float64

	// filters are ready for the two tasks that were last asked about, since a swap is asked about in turns.
	filters [2]cluster.Filter
	aimed   [2]int
	oldest  int
}

const noTask = -1

// newWorld starts from the draft as it is, which some moves have led to.
func newWorld(d *draft, hosts []cluster.HostIndex, moves []Move) *world {
	w := &world{problem: d.problem(hosts, moves), draft: d, state: d.state.Clone(), best: moves}
	w.World = w
	w.toBeat = w.Cost()
	w.aimed = [2]int{noTask, noTask}
	return w
}

// Allows implements repack.World.
func (w *world) Allows(task, host int) (ok bool, work int) {
	if w.draft.stopped() {
		return false, 1
	}
	for _, r := range w.full[host] {
		if w.Tasks[task].Size[r] > 0 {
			return false, 1
		}
	}
	filter, work := w.filterFor(task)
	h, m := w.hosts[host], w.tasks[task]
	// A task that has gained by an earlier step may give that up again, since the plan moves it straight from home.
	return filter.Admits(h) && (filter.NoWorse(h) || m.From != m.To && filter.NoWorseThan(h, m.From)), work
}

func (w *world) filterFor(task int) (_ *cluster.Filter, work int) {
	const workToCheck, workToPrepare, hostsInAUnitOfWork = 3, 100, 32
	at := slices.Index(w.aimed[:], task)
	work = workToCheck
	if at < 0 {
		at = w.oldest
		m := w.tasks[task]
		w.aimed[at] = task
		w.filters[at].Reset(w.state, m.Task, m.To)
		if m.Task.Constraints != nil {
			work += workToPrepare + len(w.hosts)/hostsInAUnitOfWork
		}
	}
	w.oldest = 1 - at
	return &w.filters[at], work
}

// Move implements repack.World.
func (w *world) Move(task, host int) {
	m := &w.tasks[task]
	w.state.Apply(Move{Task: m.Task, From: m.To, To: w.hosts[host]})
	m.To = w.hosts[host]
	w.aimed = [2]int{noTask, noTask}
}

// Cost implements repack.World.
func (w *world) Cost() float64 { return w.draft.Goal.Fleet(w.state) }

// Keep implements repack.World.
func (w *world) Keep() bool {
	d, start := w.draft, w.draft.mark()
	defer d.rewind(start)
	wattsBefore, inUse := d.fleetWatts(), d.state.Active()
	var wanted []Move
	for _, m := range w.tasks {
		if m.From != m.To {
			wanted = append(wanted, m)
		}
	}
	if !d.reach(wanted) {
		return false
	}
	if d.MinGainWatts > 0 && wattsBefore-d.fleetWatts() < d.MinGainWatts*float64(max(inUse-d.state.Active(), 1)) {
		return false
	}
	cost, moves := w.Cost(), d.moves[start.moves:]
	if repack.Better(cost, len(moves), w.toBeat, len(w.best)) {
		w.best = slices.Clone(moves)
		w.toBeat = cost
	}
	return true
}
