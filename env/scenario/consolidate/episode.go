package consolidate

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/plan"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/sim"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/usage"
)

// episode is guests that arrive at the start of intervals. A job's Seconds is its work at full speed.
type episode struct {
	fleet *workload.Fleet
	jobs  []workload.Job
	// guests has one entry for each job.
	guests    []guest
	intervals int
	// maxLive bounds the guests that run; the rest wait.
	maxLive int
	// linkMBps is the bandwidth that a migration gets, and latency each host's, by id, in seconds.
	linkMBps float64
	latency  map[string]float64
	// foreseen shows the policy each interval's demand. Otherwise it plans on the last interval's.
	foreseen bool
	// migrationPrice is what Berth's model pays, in shares of the least possible energy, for moving every guest in
	// every interval.
	migrationPrice float64
	// paperAlpha, if set, selects DR-CI's reward, with this weight on energy.
	paperAlpha cluster.Optional
}

// simulated is the limits of every plan in this scenario.
var simulated = plan.Limits{MaxMoves: plan.Unlimited, Overload: 1}

// play is one run through an episode.
type play struct {
	*episode
	options scenario.Options
	sim     *sim.Sim
	planner plan.Planner
	goal    *cost.Objective
	// interval counts the intervals that have begun.
	interval         int
	waiting, running []*live
	byID             map[string]*live
	tally
}

// Play implements scenario.Episode.
func (e *episode) Play(ctx context.Context, policy decide.Policy, options scenario.Options) (*scenario.Result, error) {
	s, err := sim.New(e.fleet)
	if err != nil {
		return nil, err
	}
	p := &play{
		episode: e, options: options, sim: s, planner: plan.For(policy), goal: cost.Of(s.State),
		byID: map[string]*live{}, tally: newTally(e.fleet, s.State.CPU),
	}
	err = s.Play(ctx, sim.Script{
		Jobs:   e.jobs,
		Arrive: p.arrive,
		Finish: p.finish,
		Ticks:  []sim.Tick{{Seconds: usage.Seconds, Do: func() error { return p.tick(ctx) }}},
		Done:   func() bool { return p.interval > e.intervals },
	})
	if err != nil {
		return nil, err
	}
	return p.result(), nil
}

func (p *play) arrive(r *sim.Run) error {
	l := &live{Run: r, guest: &p.guests[r.Index], work: r.Job.Seconds}
	p.byID[r.Job.ID] = l
	p.waiting = append(p.waiting, l)
	return nil
}

func (p *play) finish(r *sim.Run) error {
	delete(p.byID, r.Job.ID)
	p.running = slices.DeleteFunc(p.running, func(l *live) bool { return l.Run == r })
	p.waits = append(p.waits, r.Started-r.Job.Arrival)
	p.responses = append(p.responses, p.sim.State.Now-r.Started)
	p.unhindered = append(p.unhindered, r.Job.Seconds)
	p.rebound(p.sim.State.Now, p.running)
	return nil
}

// tick closes one interval and begins the next: it plans, reads the interval's use, and starts the plan's moves.
func (p *play) tick(ctx context.Context) error {
	p.interval++
	if p.interval > 1 {
		p.options.Pay(p.closeInterval())
	}
	if p.interval > p.intervals {
		return nil
	}
	if p.foreseen {
		p.measureRunning()
	}
	moves, err := p.makePlan(ctx)
	if err != nil {
		return err
	}
	p.adopt(moves)
	if !p.foreseen {
		p.measureRunning()
	}
	p.runInterval()
	p.sim.MeterAll()
	p.rebound(p.sim.State.Now, p.running)
	return nil
}

func (p *play) measureRunning() {
	for _, l := range p.running {
		age := int((p.sim.State.Now - l.Started) / usage.Seconds)
		p.sim.Describe(l.Run, l.measured(age, p.cpu))
	}
}

func (p *play) makePlan(ctx context.Context) ([]plan.Move, error) {
	arrivals := make([]*cluster.Task, min(len(p.waiting), p.maxLive-len(p.running)))
	for i, l := range p.waiting[:len(arrivals)] {
		p.sim.Describe(l.Run, l.announced(p.cpu))
		arrivals[i] = l.Task
	}
	request := plan.Request{Limits: simulated, Goal: p.goal, Arrivals: arrivals, Foreseen: p.foreseen}
	began := time.Now()
	made, err := p.planner.Plan(ctx, p.sim.State, request)
	if err != nil {
		return nil, err
	}
	p.deciding += time.Since(began)
	p.decisions += len(p.running) + len(arrivals)
	return made.Moves, nil
}

// adopt starts the plan's arrivals, and notes where each running guest is to be.
func (p *play) adopt(moves []plan.Move) {
	for _, m := range moves {
		l := p.byID[m.Task.ID]
		l.target = m.To
		if m.From == cluster.NoHost {
			p.sim.Start(l.Run, m.To, 0, math.Inf(1))
			p.running = append(p.running, l)
		}
	}
	p.waiting = slices.DeleteFunc(p.waiting, func(l *live) bool { return l.Host != cluster.NoHost })
}

// runInterval starts the migrations, and works out how far each guest gets.
func (p *play) runInterval() {
	s := p.sim
	wanted := make([]float64, s.State.Slots()) // CPU on each host, once the moves have landed
	pauses := make([]float64, len(p.running))
	for i, l := range p.running {
		use := float64(l.Task.Use()[p.cpu])
		if l.target != l.Host {
			pauses[i] = p.migrationSeconds(l)
			s.Migrate(l.Run, l.target, pauses[i])
			p.migrations++
			p.lostCPU += sim.MigrationCost * use * pauses[i]
		}
		wanted[l.target] += use
		p.wantedCPU += use * usage.Seconds
	}
	for i, l := range p.running {
		// An overloaded host shares its CPU in proportion, and a migration delays its guest.
		speed := min(1, float64(s.State.Host(l.target).Capacity[p.cpu])/max(wanted[l.target], 1))
		if left := pauses[i] + l.work/speed; left <= usage.Seconds {
			s.EndIn(l.Run, left)
		}
		l.work -= speed * (usage.Seconds - pauses[i])
	}
}

// migrationSeconds is memory over bandwidth, plus the difference in latency (DR-CI's equation 6, which prints the
// ratio upside down). It is cut short to end within the interval.
func (p *play) migrationSeconds(l *live) float64 {
	s := p.sim.State
	megabytes := float64(l.Task.Use()[slices.Index(s.Resources, "memory")]) / cluster.Unit
	delay := math.Abs(p.latency[s.Host(l.target).ID] - p.latency[s.Host(l.Host).ID])
	return min(megabytes/p.linkMBps+delay, usage.Seconds-1)
}
