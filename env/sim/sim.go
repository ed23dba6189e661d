// Package sim is the event loop that every scenario runs on, with its ledger of time and energy.
package sim

import (
	"context"
	"fmt"
	"math"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
)

// Run is a job inside the simulator. Policies see only its Task.
type Run struct {
	cluster.Task
	Job *workload.Job
	// Host is where it runs, or -1.
	Host int
	// Started is when it last started.
	Started float64

	epoch  uint32 // ends scheduled in earlier epochs are void
	move   *migration
	queued bool // it takes turns on its host, and holds no resources
}

// Of returns the Run that a task in the simulator belongs to.
func Of(t *cluster.Task) *Run { return t.Owner.(*Run) }

// Script is what a scenario does at each event. At one instant, ends come first, then arrivals,
// then the tick.
type Script struct {
	// Jobs is sorted by arrival.
	Jobs []workload.Job
	// Arrive is called with each new job, which it starts, keeps for later, or drops.
	Arrive func(r *Run) error
	// Finish, if set, is called when a job has ended and left its host. It must not keep r.
	Finish func(r *Run) error
	// Tick, if set, is called at time zero and every TickSeconds.
	Tick        func() error
	TickSeconds float64
	// Done is asked after each event whether the episode is over.
	Done func() bool
}

// Sim is one episode's clock, state and ledger.
type Sim struct {
	State *cluster.State
	Ledger
	// Watts, if set, replaces the power curves of hosts that are on.
	Watts func(host int) float64
	// Arrived counts the jobs that have arrived.
	Arrived int

	events events
	spare  []*Run
}

// New returns a simulator of a fleet at time zero.
func New(fleet *workload.Fleet) (*Sim, error) {
	state, err := cluster.NewState(fleet.Resources, fleet.Hosts)
	if err != nil {
		return nil, err
	}
	s := &Sim{State: state}
	s.meters = make([]meter, len(state.Hosts))
	for host := range state.Hosts {
		s.Meter(host)
	}
	return s, nil
}

// Play runs the script until it is done. Running out of events before that is an error.
func (s *Sim) Play(ctx context.Context, script Script) error {
	ticks := 0.0
	for n := 0; !script.Done(); n++ {
		if n%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		event, arrival, tick := s.events.next(), math.Inf(1), math.Inf(1)
		if s.Arrived < len(script.Jobs) {
			arrival = script.Jobs[s.Arrived].Arrival
		}
		if script.Tick != nil {
			tick = ticks * script.TickSeconds
		}
		var err error
		switch {
		case event <= arrival && event <= tick && !math.IsInf(event, 1):
			s.advance(event)
			err = s.fire(s.events.pop(), &script)
		case arrival <= tick && !math.IsInf(arrival, 1):
			s.advance(arrival)
			s.Arrived++
			err = script.Arrive(s.admit(&script.Jobs[s.Arrived-1]))
		case script.Tick != nil:
			s.advance(tick)
			ticks++
			err = script.Tick()
		default:
			return fmt.Errorf("the run ended early: nothing is left to happen after %g s", s.State.Now)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Sim) advance(to float64) {
	s.accrue(to - s.State.Now)
	s.State.Now = to
}

func (s *Sim) admit(job *workload.Job) *Run {
	var r *Run
	if last := len(s.spare) - 1; last >= 0 {
		r, s.spare = s.spare[last], s.spare[:last]
	} else {
		r = new(Run)
	}
	*r = Run{Job: job, Host: -1, epoch: r.epoch}
	r.ID, r.Request, r.Workload, r.Born, r.Owner = job.ID, job.Request, job.Workload, cluster.Some(s.State.Now), r
	r.MaxPerHost, r.Selector = job.MaxPerHost, job.Selector
	return r
}

func (s *Sim) fire(e event, script *Script) error {
	r := e.run
	if e.lands {
		s.land(r)
		return nil
	}
	if e.epoch != r.epoch {
		return nil
	}
	host := r.Host
	s.Stop(r)
	s.spare = append(s.spare, r)
	if script.Finish == nil {
		return nil
	}
	r.Host = host
	return script.Finish(r)
}

// Start runs r on a host for so many seconds, which may be infinite.
func (s *Sim) Start(r *Run, host int, seconds float64) {
	r.Host, r.Started = host, s.State.Now
	s.State.Add(&r.Task, host)
	s.Meter(host)
	s.EndIn(r, seconds)
}

// Enqueue runs r for so many seconds, once the host has finished all that it was given before.
func (s *Sim) Enqueue(r *Run, host int, seconds float64) {
	h := &s.State.Hosts[host]
	r.Host, r.Started, r.queued = host, max(s.State.Now, h.BusyUntil.Value), true
	h.BusyUntil = cluster.Some(r.Started + seconds)
	s.Meter(host)
	s.events.push(event{at: h.BusyUntil.Value, run: r, epoch: r.epoch})
}

// EndIn sets, or changes, how long r still runs.
func (s *Sim) EndIn(r *Run, seconds float64) {
	if r.epoch++; !math.IsInf(seconds, 1) {
		s.events.push(event{at: s.State.Now + seconds, run: r, epoch: r.epoch})
	}
}

// Stop takes r off its host now. It can be started again.
func (s *Sim) Stop(r *Run) {
	if s.release(r); !r.queued {
		s.State.Remove(&r.Task, r.Host)
	}
	s.Meter(r.Host)
	r.Host = -1
	r.epoch++
}
