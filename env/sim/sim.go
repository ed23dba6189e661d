// Package sim is the event loop that every scenario runs on, with its ledger of time, energy and money.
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
	// Task is what policies are told of the job. A scenario may complete it until it first hands it to a policy.
	// From then on it changes only through Sim.Describe.
	Task *cluster.Task
	Job  *workload.Job
	// Index is the job's place among the script's.
	Index int
	// Host is where it runs, or NoHost.
	Host cluster.HostIndex
	// Started is when it last started.
	Started float64

	// first is the memory of the Task that the run begins with, and work that of its Work.
	first cluster.Task
	work  cluster.Work
	// epoch rises whenever the run's end is changed. Ends that were scheduled in earlier epochs are void.
	epoch uint32
	move  *migration
	// queued is true if the run takes turns on its host, and holds no resources.
	queued bool
}

// SetWork completes the task of a run that takes its turn on a host.
func (r *Run) SetWork(work cluster.Work) {
	r.work = work
	r.Task.Work = &r.work
}

// Script is what a scenario does at each event. At one instant, ends come first, then arrivals, then the ticks.
type Script struct {
	// Jobs is sorted by arrival.
	Jobs []workload.Job
	// Arrive is called with each new job, which it starts, keeps for later, or drops.
	Arrive func(r *Run) error
	// Finish, if set, is called when a job has ended and left its host, which r still names. It must not keep r.
	Finish func(r *Run) error
	Ticks  []Tick
	// Done is asked after each event whether the episode is over.
	Done func() bool
}

// Tick is something that is done at time zero, and then every so many seconds.
type Tick struct {
	Seconds float64
	Do      func() error
	// Early puts it before the arrivals of the same instant.
	Early bool
	// done counts the times so far.
	done float64
}

func (t *Tick) due() float64 { return t.done * t.Seconds }

// Sim is one episode's clock, state and ledger.
type Sim struct {
	State *cluster.State
	Ledger
	// Watts, if set, replaces the power curves of hosts that are on.
	Watts func(cluster.HostIndex) float64
	// Arrived counts the jobs that have arrived.
	Arrived int

	events events
	// spare is runs that have ended, whose memory is used again.
	spare []*Run
}

// New returns a simulator of a fleet at time zero. The hosts are indexed in the order of their IDs.
func New(fleet *workload.Fleet) (*Sim, error) {
	state, err := cluster.NewState(fleet.Resources, fleet.Hosts)
	if err != nil {
		return nil, err
	}
	state.Measure(nil)
	s := &Sim{State: state, Ledger: newLedger(state)}
	s.MeterAll()
	return s, nil
}

// Play runs the script until it is done. Running out of events before that is an error.
func (s *Sim) Play(ctx context.Context, script Script) error {
	const checkEvery = 1024 // events between looks at the context
	for n := 0; !script.Done(); n++ {
		if n%checkEvery == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if err := s.step(&script); err != nil {
			return err
		}
	}
	return nil
}

// step handles the next event.
func (s *Sim) step(script *Script) error {
	event, arrival, tick := s.events.next(), math.Inf(1), math.Inf(1)
	if s.Arrived < len(script.Jobs) {
		arrival = script.Jobs[s.Arrived].Arrival
	}
	var next *Tick
	for i := range script.Ticks {
		if t := &script.Ticks[i]; t.due() < tick {
			next = t
			tick = t.due()
		}
	}
	switch {
	case event <= arrival && event <= tick && !math.IsInf(event, 1):
		s.advance(event)
		return s.fire(s.events.pop(), script)
	case !math.IsInf(arrival, 1) && (arrival < tick || arrival == tick && !next.Early):
		s.advance(arrival)
		return script.Arrive(s.admit(&script.Jobs[s.Arrived]))
	case next != nil:
		s.advance(tick)
		next.done++
		return next.Do()
	}
	return fmt.Errorf("the run ended early: nothing is left to happen after %g s", s.State.Now)
}

func (s *Sim) advance(to float64) {
	s.accrue(to - s.State.Now)
	s.State.Now = to
}

func (s *Sim) admit(job *workload.Job) *Run {
	var r *Run
	if last := len(s.spare) - 1; last >= 0 {
		r = s.spare[last]
		s.spare = s.spare[:last]
	} else {
		r = new(Run)
	}
	*r = Run{Task: &r.first, Job: job, Index: s.Arrived, Host: cluster.NoHost, epoch: r.epoch}
	r.first.ID = job.ID
	r.first.Workload = job.Workload
	r.first.Request = job.Request
	r.first.Constraints = job.Constraints
	r.first.Born = cluster.Some(s.State.Now)
	s.Arrived++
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

// Start runs r on a host, and on some of its cards, for so many seconds. They may be infinite.
func (s *Sim) Start(r *Run, h cluster.HostIndex, cards cluster.Cards, seconds float64) {
	r.Host = h
	r.Started = s.State.Now
	s.State.Apply(cluster.Start{Task: r.Task, Host: h, Cards: cards})
	s.Meter(h)
	s.EndIn(r, seconds)
}

// Describe gives r another Task, such as one with a newer measurement. It does not meter r's host.
func (s *Sim) Describe(r *Run, t *cluster.Task) {
	if r.Host != cluster.NoHost {
		s.State.Apply(cluster.Replace{Old: r.Task, New: t, Host: r.Host})
	}
	r.Task = t
}

// Enqueue runs r for so many seconds, once the host has finished all that it was given before.
func (s *Sim) Enqueue(r *Run, h cluster.HostIndex, seconds float64) {
	r.Host = h
	r.Started = max(s.State.Now, s.State.BusyUntil(h))
	r.queued = true
	s.State.Apply(cluster.Enqueue{Host: h, Seconds: seconds})
	s.Meter(h)
	s.events.push(event{at: s.State.BusyUntil(h), run: r, epoch: r.epoch})
}

// EndIn sets, or changes, how long r still runs.
func (s *Sim) EndIn(r *Run, seconds float64) {
	r.epoch++
	if !math.IsInf(seconds, 1) {
		s.events.push(event{at: s.State.Now + seconds, run: r, epoch: r.epoch})
	}
}

// Stop takes r off its host now. It can be started again.
func (s *Sim) Stop(r *Run) {
	s.release(r)
	if !r.queued {
		s.State.Apply(cluster.Stop{Task: r.Task, Host: r.Host})
	}
	s.Meter(r.Host)
	r.Host = cluster.NoHost
	r.epoch++
}
