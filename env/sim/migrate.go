package sim

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// MigrationCost is the share of a task's CPU that its migration takes on the target.
const MigrationCost = 0.1

// migration is a live migration under way. Its reservation holds the task's request on the target.
type migration struct {
	reservation cluster.Task
	to          int
	lands       float64
}

// Migrate moves r to another host over so many seconds. Until then both hosts are charged for it.
func (s *Sim) Migrate(r *Run, to int, seconds float64) {
	s.release(r)
	r.move = &migration{to: to, lands: s.State.Now + seconds,
		reservation: cluster.Task{ID: r.ID, Request: r.Request, Usage: slices.Clone(r.Usage), Pinned: "is migrating", Owner: r}}
	if usage := r.move.reservation.Usage; usage != nil {
		usage[s.State.CPU] = int64(MigrationCost * float64(usage[s.State.CPU]))
	}
	s.State.Add(&r.move.reservation, to)
	s.Meter(to)
	s.events.push(event{at: r.move.lands, run: r, lands: true})
}

// land ends r's migration, unless it was given up.
func (s *Sim) land(r *Run) {
	if r.move == nil || r.move.lands != s.State.Now {
		return
	}
	from, to := r.Host, r.move.to
	s.release(r)
	s.State.Remove(&r.Task, from)
	s.State.Add(&r.Task, to)
	r.Host = to
	s.Meter(from)
	s.Meter(to)
}

// release frees the target of r's migration, if it has one.
func (s *Sim) release(r *Run) {
	if r.move != nil {
		s.State.Remove(&r.move.reservation, r.move.to)
		s.Meter(r.move.to)
		r.move = nil
	}
}
