package plan

import "github.com/berth/berth/env/cluster"

// doWithoutDetours ends a plan in which no task may move twice, and some cannot go straight to where the planner's work
// had put them. The draft has the moves that can be made so. The work goes on from there, with those tasks pinned.
// aimedAt is what the fleet would have cost with the detours.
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
