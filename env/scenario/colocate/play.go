package colocate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/sim"
)

// play is one run through an episode.
type play struct {
	*episode
	options scenario.Options
	sim     *sim.Sim
	placer  decide.Placer
	tick    int
	// Policies see the queue, and only the size of the backlog.
	backlog, queue []*sim.Run
	queueTasks     []*cluster.Task
	running        map[*cluster.Task]*sim.Run
	// seenWork is the CPU-seconds of the tasks that have entered the queue, and seen is their number.
	seenWork, seen float64

	done, kills, choices int
	makespan, paid       float64
	// used is resource-seconds, of online services and of tasks that finished.
	used amounts
}

// Play implements scenario.Episode.
func (e *episode) Play(ctx context.Context, policy decide.Policy, options scenario.Options) (*scenario.Result, error) {
	s, err := sim.New(e.fleet)
	if err != nil {
		return nil, err
	}
	p := &play{episode: e, options: options, sim: s, running: map[*cluster.Task]*sim.Run{}}
	p.placer = decide.Placer{Rules: e.Rules().Placing, Policy: policy}
	if e.paper {
		p.placer.Rules = unmasked{p.placer.Rules}
	}
	err = s.Play(ctx, sim.Script{
		Jobs:   e.jobs,
		Arrive: p.arrive,
		Finish: p.finish,
		Ticks:  []sim.Tick{{Seconds: e.Tick, Do: func() error { return p.round(ctx) }}},
		Done:   func() bool { return p.done == len(e.jobs) || p.tick == e.ticks },
	})
	if err != nil {
		return nil, err
	}
	result := p.result()
	if !e.paper {
		p.pay(result.Cost - p.paid)
	}
	return result, nil
}

func (p *play) arrive(r *sim.Run) error {
	p.backlog = append(p.backlog, r)
	return nil
}

func (p *play) finish(r *sim.Run) error {
	delete(p.running, r.Task)
	p.done++
	p.makespan = p.sim.State.Now
	for resource, amount := range r.Job.Request {
		p.used[resource] += float64(amount) * r.Job.Seconds
	}
	return nil
}

func (p *play) pay(cost float64) {
	p.paid += cost
	p.options.Pay(-cost)
}

// round offers each queued task to the policy.
func (p *play) round(ctx context.Context) error {
	p.moveOnline()
	p.refill()
	p.tick++
	p.queueTasks = p.queueTasks[:0]
	for _, r := range p.queue {
		p.queueTasks = append(p.queueTasks, r.Task)
	}
	err := p.placer.Round(ctx, p.sim.State, p.queueTasks, func(o decide.Outcome) bool {
		if o.Placed() && o.Task.Request.Within(p.sim.State.Free(o.Host)) {
			p.start(p.queue[o.Index], o.Host)
		} else if p.paper {
			p.pay(0) // so that a reward which is put off is discounted
		}
		return true
	})
	p.queue = slices.DeleteFunc(p.queue, func(r *sim.Run) bool { return r.Host != cluster.NoHost })
	if !p.paper && p.options.Reward != nil { // the outlook takes time, so it is not worked out for nobody
		p.payOutlook()
	}
	return err
}

func (p *play) start(r *sim.Run, h cluster.HostIndex) {
	p.sim.Start(r, h, 0, r.Job.Seconds)
	p.running[r.Task] = r
	p.choices++
	if p.paper {
		p.pay(-p.paperReward(r))
	}
}

// moveOnline moves the online services on by a tick, and kills the youngest tasks that are in their way.
func (p *play) moveOnline() {
	s := p.sim.State
	byStart := func(a, b cluster.Running) int { return cmp.Compare(a.Since, b.Since) }
	for server, h := range s.Hosts() {
		host := *s.Host(h)
		host.Online = p.forecast(server, p.tick)
		s.Apply(cluster.SetHost{At: h, Host: host})
		for slices.Min(s.Free(h)) < 0 && len(s.Tasks(h)) > 0 {
			youngest := p.running[slices.MaxFunc(s.Tasks(h), byStart).Task]
			p.sim.Stop(youngest)
			p.queue = append(p.queue, youngest)
			p.kills++
		}
		p.sim.Meter(h)
	}
}

// refill tops the queue up from the backlog. A task's wait counts from then.
func (p *play) refill() {
	for len(p.queue) < p.Queue && len(p.backlog) > 0 {
		r := p.backlog[0]
		p.backlog = p.backlog[1:]
		r.Task.Born = cluster.Some(p.sim.State.Now)
		r.Task.Lifetime = cluster.Lasting(r.Job.Seconds)
		p.queue = append(p.queue, r)
		p.seenWork += float64(r.Job.Request[cpu]) * r.Job.Seconds
		p.seen++
	}
	// Only the backlog's size is known, so its work is estimated from the tasks seen.
	p.placer.Hints.BacklogCPUSeconds = cluster.Some(math.Round(float64(len(p.backlog)) * p.seenWork / max(p.seen, 1)))
}

func (p *play) result() *scenario.Result {
	unfinished, jobs := len(p.jobs)-p.done, float64(len(p.jobs))
	if unfinished > 0 {
		p.makespan = float64(p.ticks) * p.Tick
	}
	for _, curve := range p.curves {
		for tick := 0; float64(tick)*p.Tick < p.makespan; tick++ {
			for resource := range p.used {
				p.used[resource] += float64(curve[tick][resource]) * min(p.Tick, p.makespan-float64(tick)*p.Tick)
			}
		}
	}
	cost := p.makespan/p.bound + float64(unfinished+p.kills)/jobs
	if p.paper {
		cost = p.paid / jobs
	}
	capacity := p.fleet.Capacity()
	return &scenario.Result{Cost: cost, Decisions: p.choices, Finished: true, Metrics: []scenario.Metric{
		MakespanSeconds.Of(p.makespan),
		LowerBoundMakespanSeconds.Of(p.bound),
		CPUUtilisationPercent.Of(100 * p.used[cpu] / capacity[cpu] / p.makespan),
		MemoryUtilisationPercent.Of(100 * p.used[memory] / capacity[memory] / p.makespan),
		Kills.Of(float64(p.kills)),
		UnfinishedTasks.Of(float64(unfinished)),
	}}
}
