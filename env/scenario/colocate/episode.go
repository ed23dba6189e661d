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
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/usage"
)

// episode has every job in the backlog at time zero. Resources are CPU and memory.
type episode struct {
	Scenario
	fleet  *workload.Fleet
	jobs   []workload.Job
	curves [][]cluster.Vector // [server][tick] online use
	// ticks bounds the episode, and ahead is the length of a forecast.
	ticks, ahead int
	bound        float64
	// paper selects the paper's reward.
	paper bool
}

func (c *Scenario) episode(r workload.Rand, tasks []task, curves [][]float32) *episode {
	e := &episode{Scenario: *c, ahead: int(math.Ceil(c.Longest/c.Tick)) + 1, fleet: &workload.Fleet{Resources: []string{"cpu", "memory"}}}
	var work [2]float64 // with run times rounded up to whole ticks
	specs := make([]workload.Spec, len(tasks))
	for i, t := range tasks {
		specs[i].Request = workload.Amounts(t.cpus, min(t.memory, c.Memory/5))
		for r, amount := range specs[i].Request {
			work[r] += math.Ceil(t.seconds/c.Tick) * float64(amount) / cluster.Unit
		}
		e.jobs = append(e.jobs, workload.Job{Seconds: t.seconds, Spec: &specs[i]})
	}
	// Even a poor policy that starts what it can is done in a fraction of this.
	e.ticks = int(10*max(work[0]/c.CPUs, work[1]/c.Memory)/float64(c.Servers)) + 4*e.ahead
	e.fleet.Add(cluster.Host{ID: "server", Capacity: workload.Amounts(c.CPUs, c.Memory)}, c.Servers)
	left := make([][2]float64, e.ticks+e.ahead) // what online services leave in the fleet
	for server := range c.Servers {
		samples := online(r, curves, int(float64(len(left))*c.Tick/usage.Seconds)+2)
		curve, amounts := make([]cluster.Vector, len(left)), make(cluster.Vector, 2*len(left))
		for tick := range curve {
			whole, part := math.Modf(float64(tick) * c.Tick / usage.Seconds)
			share := samples[int(whole)]*(1-part) + samples[int(whole)+1]*part
			curve[tick] = amounts[2*tick:][:2:2]
			for i, use := range c.onlineUse(share) {
				curve[tick][i] = int64(use * cluster.Unit)
				left[tick][i] += float64(e.fleet.Hosts[server].Capacity[i]-curve[tick][i]) / cluster.Unit
			}
		}
		e.curves = append(e.curves, curve)
		e.fleet.Hosts[server].Online = new(e.forecast(server, 0))
	}
	for i, todo := range work {
		ticks := 0.0
		for tick := 0; todo > 0 && tick < len(left); tick++ {
			ticks, todo = ticks+min(1, todo/left[tick][i]), todo-left[tick][i]
		}
		e.bound = max(e.bound, (ticks-1)*c.Tick, 1)
	}
	return e
}

func (e *episode) forecast(server, tick int) cluster.Forecast {
	return cluster.Forecast{StepSeconds: e.Tick, Steps: e.curves[server][tick:][:e.ahead]}
}

type play struct {
	*episode
	sim            *sim.Sim
	backlog, queue []*cluster.Task
	// seenWork is the CPU-seconds of the tasks that have entered the queue, and seen their number.
	seenWork, seen       float64
	done, kills, choices int
	makespan, paid       float64
	used                 [2]float64 // resource-seconds, of online services and of tasks that finished
}

// Play implements scenario.Episode.
func (e *episode) Play(ctx context.Context, policy decide.Policy, options scenario.Options) (*scenario.Result, error) {
	s, err := sim.New(e.fleet)
	if err != nil {
		return nil, err
	}
	p, placer, tick := &play{episode: e, sim: s}, decide.Placer{Rules: e.Rules(), Policy: policy}, 0
	pay := func(cost float64) {
		if p.paid += cost; options.Reward != nil {
			options.Reward(-cost)
		}
	}
	err = s.Play(ctx, sim.Script{
		Jobs: e.jobs, TickSeconds: e.Tick, Done: func() bool { return p.done == len(e.jobs) || tick == e.ticks },
		Arrive: func(r *sim.Run) error {
			r.Duration, p.backlog = cluster.Some(r.Job.Seconds), append(p.backlog, &r.Task)
			return nil
		},
		Finish: func(r *sim.Run) error {
			p.done, p.makespan = p.done+1, s.State.Now
			for i := range p.used {
				p.used[i] += float64(r.Request[i]) * r.Job.Seconds
			}
			return nil
		},
		Tick: func() error {
			p.prepare(tick)
			if tick++; !e.paper {
				defer pay(e.Tick / e.bound)
			}
			err := placer.Round(ctx, s.State, p.queue, func(o decide.Outcome) bool {
				if r := sim.Of(o.Task); o.Status == decide.Placed {
					if s.Start(r, o.Host, r.Job.Seconds); e.paper { // AC-TS's equation 12
						pay(-float64(r.Request[0]) * float64(r.Request[1]) / (cluster.Unit * cluster.Unit) * math.Log(r.Job.Seconds/max(s.State.Now-r.Born.Value, 1)))
					}
					p.choices++
				}
				return true
			})
			p.queue = slices.DeleteFunc(p.queue, func(t *cluster.Task) bool { return sim.Of(t).Host >= 0 })
			return err
		},
	})
	if err != nil {
		return nil, err
	}
	return p.result(), nil
}

// prepare moves the online services on, kills the youngest tasks that are in their way, and refills the queue.
func (p *play) prepare(tick int) {
	s := p.sim
	for server := range s.State.Hosts {
		s.State.SetOnline(server, p.forecast(server, tick))
		for h := &s.State.Hosts[server]; !h.Used.Within(h.Capacity) && len(h.Tasks) > 0; p.kills++ {
			youngest := slices.MaxFunc(h.Tasks, func(a, b *cluster.Task) int { return cmp.Compare(sim.Of(a).Started, sim.Of(b).Started) })
			s.Stop(sim.Of(youngest))
			youngest.End, p.queue = cluster.Optional{}, append(p.queue, youngest)
		}
		s.Meter(server)
	}
	for ; len(p.queue) < p.Queue && len(p.backlog) > 0; p.backlog = p.backlog[1:] {
		t := p.backlog[0]
		t.Born, p.queue = cluster.Some(s.State.Now), append(p.queue, t)
		p.seenWork, p.seen = p.seenWork+float64(t.Request[0])*t.Duration.Value, p.seen+1
	}
	// Only the backlog's size is known, so its work is estimated from the tasks seen.
	s.State.BacklogCPUSeconds = cluster.Some(math.Round(float64(len(p.backlog)) * p.seenWork / max(p.seen, 1)))
}

func (p *play) result() *scenario.Result {
	unfinished := len(p.jobs) - p.done
	if unfinished > 0 {
		p.makespan = float64(p.ticks) * p.Tick
	}
	for _, curve := range p.curves {
		for tick := 0; float64(tick)*p.Tick < p.makespan; tick++ {
			for i := range p.used {
				p.used[i] += float64(curve[tick][i]) * min(p.Tick, p.makespan-float64(tick)*p.Tick)
			}
		}
	}
	capacity := p.fleet.Capacity()
	result := &scenario.Result{Cost: p.makespan/p.bound + float64(unfinished+p.kills)/float64(len(p.jobs)), Decisions: p.choices, Finished: true, Metrics: []scenario.Metric{
		{Name: "makespan_seconds", Value: p.makespan},
		{Name: "lower_bound_makespan_seconds", Value: p.bound},
		{Name: "cpu_utilisation_percent", Value: 100 * p.used[0] / capacity[0] / p.makespan},
		{Name: "memory_utilisation_percent", Value: 100 * p.used[1] / capacity[1] / p.makespan},
		{Name: "kills", Value: float64(p.kills)},
		{Name: "unfinished_tasks", Value: float64(unfinished)},
	}}
	if p.paper { // the reward alone would favour never starting a late task
		result.Cost = (p.paid + float64(unfinished)) / float64(len(p.jobs))
	}
	return result
}
