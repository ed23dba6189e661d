package plan

import "github.com/berth/berth/env/cluster"

// doWithoutDetours finishes a plan in which no task may move twice, when some could not go straight to where the
// planner's work had put them. The draft has the moves of those that could. They are pinned, and the work goes on from
// there. The fleet cost costBefore at the start, and would have cost aimedAt with the detours.
func (d *draft) doWithoutDetours(work func(), costBefore, aimedAt float64) {
	const mostLost = 0.05
	d.moved = make(map[*cluster.Task]bool, len(d.moves))
	for _, m := range d.moves {
		d.moved[m.Task] = true
	}
	work()
	// If much of the saving is lost, many moves are now for nothing. Work that pins from the start makes no such move.
	if lost := d.Goal.Fleet(d.state) - aimedAt; lost > mostLost*(costBefore-aimedAt) {
		d.rewind(d.origin)
		work()
	}
}
