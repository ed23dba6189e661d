package consolidate

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/plan"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/sim"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/usage"
)

// guest is a VM or container: what it uses in each interval of its life, in thousandths.
type guest struct {
	use [][]float32 // [resource][interval]; the last value holds on
	// declared, if set, is its full CPU size, which is all that is known before it runs.
	declared []float32
}

// episode is guests that arrive at the start of intervals. A job's Seconds is its work at full speed.
type episode struct {
	fleet     *workload.Fleet
	jobs      []workload.Job
	guests    []guest // of each job
	intervals int
	// maxLive bounds the guests that run; the rest wait.
	maxLive int
	// linkMBps is the bandwidth that a migration gets, and latency each host's, by id, in seconds.
	linkMBps float64
	latency  map[string]float64
	// foreseen shows the policy each interval's demand. Otherwise it plans on the last interval's.
	foreseen bool
	// migrationPrice is what Berth's model pays, in shares of the least possible energy, for moving
	// every guest in every interval.
	migrationPrice float64
	// paperAlpha, if set, selects DR-CI's reward, with this weight on energy.
	paperAlpha cluster.Optional
}

// live is a guest in one play.
type live struct {
	*sim.Run
	*guest
	age  int     // intervals since it started
	work float64 // seconds left at full speed
}

type play struct {
	*episode
	sim     *sim.Sim
	planner plan.Planner
	waiting []*live
	running []*live
	of      map[*sim.Run]*live
	tally
}

// Play implements scenario.Episode.
func (e *episode) Play(ctx context.Context, policy decide.Policy, options scenario.Options) (*scenario.Result, error) {
	s, err := sim.New(e.fleet)
	if err != nil {
		return nil, err
	}
	s.State.Foreseen = e.foreseen
	for i := range s.State.Hosts {
		s.State.Hosts[i].Usage = make(cluster.Vector, len(e.fleet.Resources))
	}
	p := &play{episode: e, sim: s, of: map[*sim.Run]*live{}, tally: newTally(e.fleet, s.State.CPU),
		planner: plan.Planner{Policy: policy, Options: plan.Options{MaxMoves: math.MaxInt32, Overload: 1}}}
	interval := 0
	err = s.Play(ctx, sim.Script{
		Jobs: e.jobs, TickSeconds: usage.Seconds, Done: func() bool { return interval > e.intervals },
		Arrive: func(r *sim.Run) error {
			l := &live{Run: r, guest: &e.guests[s.Arrived-1], work: r.Job.Seconds}
			r.Usage, p.of[r], p.waiting = make(cluster.Vector, len(r.Request)), l, append(p.waiting, l)
			return nil
		},
		Finish: func(r *sim.Run) error {
			p.running = slices.DeleteFunc(p.running, func(l *live) bool { return l.Run == r })
			p.finished(r.Started-r.Job.Arrival, s.State.Now-r.Started)
			p.rebound(s.State.Now, p.running)
			return nil
		},
		Tick: func() error {
			if interval++; interval > 1 {
				if reward := p.closeInterval(); options.Reward != nil {
					options.Reward(reward)
				}
			}
			if interval > e.intervals {
				return nil
			}
			return p.step(ctx)
		},
	})
	if err != nil {
		return nil, err
	}
	return p.result(), nil
}

// step starts an interval: it plans, reads the interval's use, and starts the plan's moves.
func (p *play) step(ctx context.Context) error {
	s := p.sim
	if p.foreseen {
		p.advance()
	}
	arrivals := make([]*cluster.Task, min(len(p.waiting), p.maxLive-len(p.running)))
	for i, l := range p.waiting[:len(arrivals)] {
		p.sample(l, func(r int, amount int64) { l.Usage[r] = amount })
		if arrivals[i] = &l.Task; l.declared != nil {
			l.Usage[p.cpu], l.History = int64(l.declared[0]), l.declared
		}
	}
	began := time.Now()
	made, err := p.planner.Plan(ctx, s.State, arrivals)
	if err != nil {
		return err
	}
	p.deciding += time.Since(began)
	p.decisions += len(p.running) + len(arrivals)

	final := make([]float64, len(s.State.Hosts)) // CPU wanted on each host once the moves have landed
	targets := map[*live]int{}
	for _, m := range made.Moves {
		l := p.of[sim.Of(m.Task)]
		if m.From < 0 {
			s.Start(l.Run, m.To, math.Inf(1))
			p.running = append(p.running, l)
		} else {
			targets[l] = m.To
		}
	}
	p.waiting = slices.DeleteFunc(p.waiting, func(l *live) bool { return l.Host >= 0 })
	if !p.foreseen {
		p.advance()
	}
	hosts, pauses := make([]int, len(p.running)), make([]float64, len(p.running))
	for i, l := range p.running {
		hosts[i] = l.Host
		if to, moves := targets[l]; moves && to != l.Host {
			hosts[i], pauses[i] = to, p.migrationSeconds(l, to)
			s.Migrate(l.Run, to, pauses[i])
			p.migrations++
			p.lostCPU += sim.MigrationCost * float64(l.Usage[p.cpu]) * pauses[i]
		}
		final[hosts[i]] += float64(l.Usage[p.cpu])
		p.wantedCPU += float64(l.Usage[p.cpu]) * usage.Seconds
	}
	for i, l := range p.running {
		// An overloaded host shares its CPU in proportion, and a migration delays its guest.
		speed := min(1, float64(s.State.Hosts[hosts[i]].Capacity[p.cpu])/max(final[hosts[i]], 1))
		if left := pauses[i] + l.work/speed; left <= usage.Seconds {
			s.EndIn(l.Run, left)
		}
		l.work -= speed * (usage.Seconds - pauses[i])
	}
	for host := range s.State.Hosts {
		s.Meter(host)
	}
	p.rebound(s.State.Now, p.running)
	return nil
}

// advance gives each running guest its use in this interval.
func (p *play) advance() {
	for _, l := range p.running {
		l.age = int((p.sim.State.Now - l.Started) / usage.Seconds)
		p.sample(l, func(r int, amount int64) { p.sim.State.SetUse(&l.Task, l.Host, r, amount) })
	}
}

// sample sets a guest's history, and calls set with its use of each resource in this interval.
func (p *play) sample(l *live, set func(resource int, amount int64)) {
	now := min(l.age, len(l.use[p.cpu])-1)
	for r, series := range l.use {
		set(r, int64(series[now]))
	}
	l.History = l.use[p.cpu][max(0, now+1-cluster.HistoryLength) : now+1]
}

// migrationSeconds is memory over bandwidth, plus the difference in latency (DR-CI's equation 6,
// which prints the ratio upside down). It is cut short to end within the interval.
func (p *play) migrationSeconds(l *live, to int) float64 {
	s := p.sim.State
	memory := float64(l.Usage[slices.Index(s.Resources, "memory")]) / cluster.Unit
	return min(memory/p.linkMBps+math.Abs(p.latency[s.Hosts[to].ID]-p.latency[s.Hosts[l.Host].ID]), usage.Seconds-1)
}
