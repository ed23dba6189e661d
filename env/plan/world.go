package plan

import (
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/plan/repack"
)

// world is the repack.World of one round. The search moves tasks in the world's own state, and may overload hosts
// there. The draft stays at the start of the round, and judges each packing by whether a plan can reach it.
type world struct {
	draft *draft
	state *cluster.State
	// best is the moves to the best packing so far. A better one must also cost no more than mustCost.
	best     []Move
	mustCost float64

	// hosts and tasks are by the search's indexes. Each task's From is its home, and its To is where it is now.
	hosts []cluster.HostIndex
	tasks []Move
	// full is by host: the resources in which it was already past its room, so that it takes no more of them.
	full  [][]int
	sizes [][]float64

	// filters are ready for the two tasks that were last asked about, since a swap is asked about in turns.
	filters [2]cluster.Filter
	aimed   [2]int
	oldest  int
}

const noTask = -1

// newWorld starts from the draft as it is, which some moves have led to.
func newWorld(d *draft, moves []Move) *world {
	return &world{draft: d, state: d.state.Clone(), best: moves, mustCost: math.Inf(1), aimed: [2]int{noTask, noTask}}
}

// problem states the search's problem, for hosts in the order given. The draft must be at the start of the round.
func (w *world) problem(order []cluster.HostIndex) *repack.Problem {
	d := w.draft
	w.hosts = order
	placeOf := make([]int, w.state.Slots())
	for i, h := range order {
		placeOf[h] = i
	}
	homes := map[*cluster.Task]cluster.HostIndex{}
	for _, m := range slices.Backward(w.best) {
		homes[m.Task] = m.From
	}
	problem := &repack.Problem{MaxAway: d.movesLeft(), World: w}
	for i, h := range order {
		first := len(w.tasks)
		w.addTasks(h, homes)
		load := make([]float64, w.dimensions())
		for _, m := range w.tasks[first:] {
			size := w.sizeOf(m.Task)
			for r, amount := range size {
				load[r] += amount
			}
			w.sizes = append(w.sizes, size)
			problem.Tasks = append(problem.Tasks, repack.Task{Size: size, Host: i, Home: placeOf[m.From]})
		}
		problem.Hosts = append(problem.Hosts, w.describe(h, load, len(w.tasks)-first))
	}
	return problem
}

// addTasks lists a host's tasks that may move, in the order of their IDs.
func (w *world) addTasks(h cluster.HostIndex, homes map[*cluster.Task]cluster.HostIndex) {
	first := len(w.tasks)
	for _, running := range w.state.Tasks(h) {
		home, moved := homes[running.Task]
		if !moved {
			home = h
		}
		if w.draft.pin(running, w.state.Host(h)) == "" {
			w.tasks = append(w.tasks, Move{Task: running.Task, From: home, To: h})
		}
	}
	slices.SortFunc(w.tasks[first:], func(a, b Move) int { return strings.Compare(a.Task.ID, b.Task.ID) })
}

// dimensions counts the search's resources: the requests, and then the measured uses if there are any.
func (w *world) dimensions() int {
	if w.state.Measured() {
		return 2 * len(w.state.Resources)
	}
	return len(w.state.Resources)
}

func (w *world) sizeOf(t *cluster.Task) []float64 {
	size := make([]float64, w.dimensions())
	for r, amount := range t.Request {
		size[r] = float64(amount)
		if w.state.Measured() {
			size[len(t.Request)+r] = float64(t.Use()[r])
		}
	}
	return size
}

// describe returns a host as the search sees it. load is that of its tasks that may move, which are so many.
func (w *world) describe(h cluster.HostIndex, load []float64, movable int) repack.Host {
	d, s, host := w.draft, w.state, w.state.Host(h)
	described := repack.Host{
		Room:   load,
		Cost:   d.Goal.Typical(host),
		Fixed:  s.HasUnlisted(h) || movable < len(s.Tasks(h)),
		Sealed: d.closed[h] || host.Unschedulable,
	}
	var full []int
	for i := 0; i < len(load) && !described.Sealed; i++ {
		r := i % len(s.Resources)
		spare := float64(s.Free(h)[r]) - d.headroom(host, r)
		if i != r {
			spare = math.Floor(d.Overload*float64(host.Capacity[r])) - float64(s.Usage(h)[r])
		}
		if spare < 0 {
			full = append(full, i)
		}
		described.Room[i] += max(spare, 0)
	}
	w.full = append(w.full, full)
	return described
}

// Allows implements repack.World.
func (w *world) Allows(task, host int) (ok bool, work int) {
	for _, r := range w.full[host] {
		if w.sizes[task][r] > 0 {
			return false, 1
		}
	}
	filter, work := w.filterFor(task)
	return filter.Admits(w.hosts[host]) && filter.NoWorse(w.hosts[host]), work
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
	if w.Cost() <= w.mustCost {
		w.best = slices.Clone(d.moves[start.moves:])
	}
	return true
}
