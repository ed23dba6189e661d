package plan

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// makeWhatFits makes moves, putting off those that have no room yet. It returns those that never found any.
func (d *draft) makeWhatFits(moves []Move) (blocked []Move) {
	for len(moves) > 0 {
		var later []Move
		for _, m := range moves {
			if d.hasRoom(m) {
				d.apply(m)
			} else {
				later = append(later, m)
			}
		}
		if len(later) == len(moves) {
			return later
		}
		moves = later
	}
	return nil
}

func (d *draft) hasRoom(m Move) bool {
	if d.stopped() {
		return false
	}
	// A task's second move must wait for its first.
	if !m.Task.Request.Within(d.state.Free(m.To)) || m.From != cluster.NoHost && !d.isOn(m.Task, m.From) {
		return false
	}
	d.aim(m.Task, m.From)
	return d.room(m.To)
}

func (d *draft) isOn(t *cluster.Task, h cluster.HostIndex) bool {
	return slices.ContainsFunc(d.state.Tasks(h), func(running cluster.Running) bool { return running.Task == t })
}

// reach makes one move for each of some tasks, in an order in which each fits. Where tasks block each other, it parks
// one on a third host for a while. It returns false if it finds no order within the move budget.
func (d *draft) reach(moves []Move) bool {
	isTarget := make([]bool, d.state.Slots())
	for _, m := range moves {
		isTarget[m.To] = true
	}
	var parking []cluster.HostIndex
	for _, h := range d.state.Hosts() {
		if isTarget[h] || !d.state.Empty(h) {
			parking = append(parking, h)
		}
	}
	// Moves that free room for others go first, while there is most room for them.
	frees := func(m Move) bool { return isTarget[m.From] }
	others := slices.DeleteFunc(slices.Clone(moves), frees)
	blocked := d.makeWhatFits(slices.DeleteFunc(slices.Clone(moves), func(m Move) bool { return !frees(m) }))
	// A few of the others may be what a rule waits for, but most would only take room that is still needed.
	for detours := 0; len(blocked) > 0 && detours < maxDetours && d.park(blocked, parking, len(others)); detours++ {
		blocked = d.makeWhatFits(blocked)
	}
	blocked = d.makeWhatFits(append(blocked, others...))
	return len(blocked) == 0 && d.movesLeft() >= 0
}

// maxDetours bounds the tasks that one plan parks.
const maxDetours = 64

// park moves a task whose room another is waiting for to any host that can take it, and has it go on from there.
// It leaves so many moves in the budget, besides those that are blocked.
func (d *draft) park(blocked []Move, hosts []cluster.HostIndex, reserved int) bool {
	if d.moved != nil || d.movesLeft() <= len(blocked)+reserved {
		return false
	}
	awaited := make([]bool, d.state.Slots())
	for _, m := range blocked {
		awaited[m.To] = awaited[m.To] || !m.Task.Request.Within(d.state.Free(m.To))
	}
	for i, m := range blocked {
		if !awaited[m.From] {
			continue
		}
		d.aim(m.Task, m.From)
		for _, h := range hosts {
			if !awaited[h] && h != m.To && d.room(h) {
				d.apply(Move{Task: m.Task, From: m.From, To: h})
				blocked[i].From = h
				return true
			}
		}
	}
	return false
}
