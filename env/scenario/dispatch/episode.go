package dispatch

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/sim"
	"github.com/berth/berth/env/workload"
)

type facts struct {
	length, deadline float64
	io               bool
}

type episode struct {
	Scenario
	fleet *workload.Fleet
	jobs  []workload.Job
	facts []facts // of each job
	// paper selects the paper's reward.
	paper bool
}

type play struct {
	*episode
	sim                    *sim.Sim
	reward                 func(float64)
	busy                   []float64 // seconds given to each VM
	done, refused, missed  int
	responses, waits, cost float64
}

// Play implements scenario.Episode. It ends when the last task has.
func (e *episode) Play(ctx context.Context, policy decide.Policy, options scenario.Options) (*scenario.Result, error) {
	s, err := sim.New(e.fleet)
	if err != nil {
		return nil, err
	}
	p := &play{episode: e, sim: s, reward: options.Reward, busy: make([]float64, e.VMs)}
	placer, act := decide.Placer{Rules: e.Rules(), Policy: policy}, p.act
	seesUtilisation := decide.TraitsOf(policy).Waits // only the paper's networks do
	var window []*cluster.Task
	flush := func() error {
		for host := 0; seesUtilisation && host < e.VMs; host++ {
			s.State.Hosts[host].Utilisation.Value = (p.busy[host] - s.State.Backlog(host)) / max(s.State.Now, 1e-9)
		}
		err := placer.Round(ctx, s.State, window, act)
		window = window[:0]
		return err
	}
	script := sim.Script{
		Jobs: e.jobs, Done: func() bool { return p.done+p.refused == len(e.jobs) },
		Finish: func(*sim.Run) error { p.done++; return nil },
		Arrive: func(r *sim.Run) error {
			f := &e.facts[s.Arrived-1]
			if r.Length, r.Deadline, r.Type = cluster.Some(f.length), cluster.Some(f.deadline), types[0]; f.io {
				r.Type = types[1]
			}
			if window = append(window, &r.Task); e.Window > 0 {
				return nil
			}
			return flush()
		},
	}
	if e.Window > 0 {
		script.Tick, script.TickSeconds = flush, e.Window
	}
	if err := s.Play(ctx, script); err != nil {
		return nil, err
	}
	served, now := float64(max(p.done, 1)), max(s.State.Now, 1e-9)
	return &scenario.Result{Cost: p.cost / float64(len(e.jobs)), Decisions: len(e.jobs), Metrics: []scenario.Metric{
		{Name: "mean_response_seconds", Value: p.responses / served},
		{Name: "mean_wait_seconds", Value: p.waits / served},
		{Name: "energy_kwh", Value: s.Joules / sim.JoulesPerKWh},
		{Name: "utilisation_percent", Value: 100 * stat.Mean(p.busy, nil) / now},
		{Name: "utilisation_deviation_percent", Value: 100 * stat.PopStdDev(p.busy, nil) / now},
		{Name: "refusals", Value: float64(p.refused)},
		{Name: "missed_deadlines", Value: float64(p.missed)},
	}}, nil
}

// act queues a task. Its response is known at once, since nothing can overtake it.
func (p *play) act(o decide.Outcome) bool {
	s, r := p.sim, sim.Of(o.Task)
	if o.Status != decide.Placed {
		p.refused++
		return true
	}
	service := s.State.Service(o.Task, o.Host)
	s.Enqueue(r, o.Host, service)
	wait := r.Started - r.Job.Arrival
	response := p.Transfer + wait + service
	p.busy[o.Host] += service
	p.waits += wait
	p.responses += response
	if r.Job.Arrival+response > r.Deadline.Value {
		p.missed++
	}
	// Berth's model pays for response, in mean run times.
	cost := response * (p.SlowestMIPS + p.FastestMIPS) / 2 / p.Length
	if p.paper { // energy is in units of a mean task's on a VM of its type, which only shifts the reward
		energy := s.State.Hosts[o.Host].Power.Watts(1) * service / ((p.StaticWatts + p.BusyWatts) * p.Length)
		cost = p.Delta*math.Log(response) + (1-p.Delta)*math.Log(energy)
	}
	if p.cost += cost; p.reward != nil {
		p.reward(-cost)
	}
	return true
}
