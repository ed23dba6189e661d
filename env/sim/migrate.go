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
	to          cluster.HostIndex
	lands       float64
}

const migrating = "is migrating"

// Migrate moves r to another host over so many seconds. Until then both hosts are charged for it.
func (s *Sim) Migrate(r *Run, to cluster.HostIndex, seconds float64) {
	s.release(r)
	reservation := cluster.Task{ID: r.Task.ID, Request: r.Task.Request, Pin: migrating}
	if r.Task.Usage != nil {
		use := slices.Clone(r.Task.Use())
		use[s.State.CPU] = int64(MigrationCost * float64(use[s.State.CPU]))
		reservation.Usage = &cluster.Usage{Now: use}
	}
	r.move = &migration{reservation: reservation, to: to, lands: s.State.Now + seconds}
	s.State.Apply(cluster.Start{Task: &r.move.reservation, Host: to})
	s.Meter(to)
	s.events.push(event{at: r.move.lands, run: r, lands: true})
}

// Move takes r to another host at once.
func (s *Sim) Move(r *Run, to cluster.HostIndex) {
	from := r.Host
	s.State.Apply(cluster.Move{Task: r.Task, From: from, To: to})
	r.Host = to
	s.Meter(from)
	s.Meter(to)
}

// land ends r's migration, unless it was given up.
func (s *Sim) land(r *Run) {
	if r.move == nil || r.move.lands != s.State.Now {
		return
	}
	to := r.move.to
	s.release(r)
	s.Move(r, to)
}

// release frees the target of r's migration, if it has one.
func (s *Sim) release(r *Run) {
	if r.move != nil {
		s.State.Apply(cluster.Stop{Task: &r.move.reservation, Host: r.move.to})
		s.Meter(r.move.to)
		r.move = nil
	}
}
