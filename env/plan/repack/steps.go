package repack

import (
	"math"
	"slices"
)

// step takes a task to another host. Unless other is noTask, that task of the other host takes its place.
type step struct {
	task, to, other int
	// change is what the step does to the penalty.
	change float64
}

// noStep is what any step must beat. One that gains less than this is only an error of rounding.
var noStep = step{task: noTask, change: -1e-12}

func (r *repairer) resting(t int) bool { return r.restsUntil[t] > r.turn }

// bestRelief returns the best step that lowers the penalty by taking a task off an overloaded host.
func (r *repairer) bestRelief(from int) step {
	best, tasks := noStep, r.tasksToShed(from)
	if len(tasks) == 0 {
		return best
	}
	for to := range r.view(hostsInView) {
		for _, t := range tasks {
			r.tryMove(t, to, &best)
		}
	}
	if best.task != noTask { // swaps take longer to find, and are two moves
		return best
	}
	swaps := 0
	for to := range r.view(hostsInView) {
		for _, t := range tasks {
			r.trySwaps(t, to, &best)
		}
		swaps += len(tasks) * len(r.on[to])
		if swaps > swapsInView {
			break
		}
	}
	return best
}

// tasksToShed returns some of a host's tasks that may move and would ease it.
func (r *repairer) tasksToShed(h int) []int {
	tasks, on := r.shed[:0], r.on[h]
	start := r.random.IntN(len(on))
	for i := 0; i < len(on) && len(tasks) < tasksInView; i++ {
		t := on[(start+i)%len(on)]
		if size := r.Tasks[t].Size; !r.resting(t) && r.penalty(h, size, -1) < r.penalty(h, size, 0) {
			tasks = append(tasks, t)
		}
	}
	r.shed = tasks
	return tasks
}

// bestWayHome returns the step that lowers the penalty most by taking a task home.
func (r *repairer) bestWayHome() step {
	best, away := noStep, r.away.members
	start := r.random.IntN(len(away))
	for i := range min(len(away), hostsInView) {
		t := away[(start+i)%len(away)]
		r.work++
		if home := r.Tasks[t].Home; r.open.has(home) && !r.resting(t) {
			r.tryMove(t, home, &best)
			r.trySwaps(t, home, &best)
		}
	}
	return best
}

// tryMove replaces best with the move of a task to a host, if that is better and allowed.
func (r *repairer) tryMove(t, to int, best *step) {
	from, size := r.hostOf[t], r.Tasks[t].Size
	if from == to {
		return
	}
	r.work += 3
	change := r.penalty(to, size, 1) - r.penalty(to, size, 0) + r.penalty(from, size, -1) - r.penalty(from, size, 0) +
		r.awayPenalty(r.straying(t, to))
	if change < best.change && r.allows(t, to) {
		*best = step{task: t, to: to, other: noTask, change: change}
	}
}

// trySwaps is tryMove for the swap of a task with each task of a host.
func (r *repairer) trySwaps(t, to int, best *step) {
	from, size := r.hostOf[t], r.Tasks[t].Size
	if from == to {
		return
	}
	r.work += 2 + len(r.on[to])
	before := r.penalty(from, size, 0) + r.penalty(to, size, 0)
	bestForAway, straying := r.awayPenalty(-2), r.straying(t, to)
	for _, other := range r.on[to] {
		change := r.penaltyAfterSwap(from, to, size, r.Tasks[other].Size) - before
		if change+bestForAway >= best.change || r.resting(other) {
			continue
		}
		change += r.awayPenalty(straying + r.straying(other, from))
		if change >= best.change {
			continue
		}
		if !r.allows(t, to) {
			return
		}
		if r.allows(other, from) {
			*best = step{task: t, to: to, other: other, change: change}
		}
	}
}

// penaltyAfterSwap is the penalty of two hosts once the first has given the second one size and taken another.
// Most of a search's time is spent here.
func (r *repairer) penaltyAfterSwap(first, second int, given, taken []float64) (sum float64) {
	n := len(given)
	excess1, weights1 := r.excess[first][:n], r.weights[first][:n]
	excess2, weights2 := r.excess[second][:n], r.weights[second][:n]
	taken, toll := taken[:n], r.toll[:n]
	for i, amount := range given {
		shift := amount - taken[i]
		sum += weights1[i]*tolled(excess1[i]-shift, toll[i]) + weights2[i]*tolled(excess2[i]+shift, toll[i])
	}
	return sum
}

// tolled is excess + toll if the excess is above 0, and otherwise 0. It has no branch for the processor to guess.
func tolled(excess, toll float64) float64 {
	mask := uint64(int64(math.Float64bits(0-excess)) >> 63)
	return math.Float64frombits(math.Float64bits(excess+toll) & mask)
}

// take makes a step, and returns false if there is none or the rules do not allow its second half.
func (r *repairer) take(s step) bool {
	if s.task == noTask {
		return false
	}
	from, before := r.hostOf[s.task], len(r.journal)
	r.rest(s.task)
	r.move(s.task, s.to)
	if s.other == noTask {
		return true
	}
	r.rest(s.other)
	if !r.allows(s.other, from) {
		r.rewind(before)
		return false
	}
	r.move(s.other, from)
	return true
}

// rest keeps a task in place for a few turns, so that a step is not undone at once.
func (r *repairer) rest(t int) {
	const longestRest = 4
	r.restsUntil[t] = r.turn + 2 + r.random.IntN(longestRest)
}

// goHome takes back the moves that turned out not to be needed. No host is overloaded, before or after.
func (r *repairer) goHome() {
	for before := math.MaxInt; len(r.away.members) < before; {
		before = len(r.away.members)
		for _, t := range slices.Clone(r.away.members) {
			if home := r.Tasks[t].Home; r.away.has(t) && r.open.has(home) {
				r.tryHome(t, home)
			}
		}
	}
}

// tryHome takes a task home if there is room, or if it can change places with another task that is away.
func (r *repairer) tryHome(t, home int) {
	if !r.allows(t, home) {
		return
	}
	if r.fits(t, home) {
		r.move(t, home)
		return
	}
	from := r.hostOf[t]
	r.work += len(r.on[home])
	for _, other := range slices.Clone(r.on[home]) {
		fit := r.penaltyAfterSwap(from, home, r.Tasks[t].Size, r.Tasks[other].Size) == 0
		if fit && r.away.has(other) && r.take(step{task: t, to: home, other: other}) {
			return
		}
	}
}
