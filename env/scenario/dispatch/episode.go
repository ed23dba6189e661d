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

// facts is what a job has besides its request.
type facts struct {
	length, deadline float64
	io               bool
}

func (f facts) work() cluster.Work {
	work := cluster.Work{Length: cluster.Some(f.length), Deadline: cluster.Some(f.deadline), Type: computeType}
	if f.io {
		work.Type = ioType
	}
	return work
}

type episode struct {
	Scenario
	fleet *workload.Fleet
	jobs  []workload.Job
	// facts has one entry for each job.
	facts []facts
	// paper selects the paper's reward.
	paper bool
}

// play is one run through an episode.
type play struct {
	*episode
	options scenario.Options
	sim     *sim.Sim
	placer  decide.Placer
	// window is the jobs that have been collected and not yet sent, and tasks is theirs.
	window []*sim.Run
	tasks  []*cluster.Task
	// busy is the seconds of work given to each VM.
	busy []float64

	done, refused, missed  int
	responses, waits, cost float64
}

// Play implements scenario.Episode. It ends when the last task has.
func (e *episode) Play(ctx context.Context, policy decide.Policy, options scenario.Options) (*scenario.Result, error) {
	s, err := sim.New(e.fleet)
	if err != nil {
		return nil, err
	}
	p := &play{episode: e, options: options, sim: s, busy: make([]float64, e.VMs)}
	p.placer = decide.Placer{Rules: e.Rules().Placing, Policy: policy}
	script := sim.Script{
		Jobs:   e.jobs,
		Arrive: func(r *sim.Run) error { return p.arrive(ctx, r) },
		Finish: p.finish,
		Done:   func() bool { return p.done+p.refused == len(e.jobs) },
	}
	if e.Window > 0 {
		script.Ticks = []sim.Tick{{Seconds: e.Window, Do: func() error { return p.send(ctx) }}}
	}
	if err := s.Play(ctx, script); err != nil {
		return nil, err
	}
	return p.result(), nil
}

func (p *play) arrive(ctx context.Context, r *sim.Run) error {
	r.SetWork(p.facts[r.Index].work())
	p.window = append(p.window, r)
	p.tasks = append(p.tasks, r.Task)
	if p.Window > 0 {
		return nil
	}
	return p.send(ctx)
}

func (p *play) finish(*sim.Run) error {
	p.done++
	return nil
}

// send decides the tasks that have been collected.
func (p *play) send(ctx context.Context) error {
	// Only the paper's networks read utilisation, and keeping it current would slow every other policy.
	if _, flat := decide.As[*decide.FlatModel](p.placer.Policy); flat {
		p.showUtilisation()
	}
	err := p.placer.Round(ctx, p.sim.State, p.tasks, p.act)
	p.window = p.window[:0]
	p.tasks = p.tasks[:0]
	return err
}

func (p *play) showUtilisation() {
	s := p.sim.State
	for _, h := range s.Hosts() {
		host := *s.Host(h)
		host.Queue = new(*host.Queue)
		host.Queue.BusyUntil = cluster.Some(s.BusyUntil(h))
		host.Queue.Utilisation = cluster.Some((p.busy[h] - s.Backlog(h)) / max(s.Now, 1e-9))
		s.Apply(cluster.SetHost{At: h, Host: host})
	}
}

// act queues a task. Its response is known at once, since nothing can overtake it.
func (p *play) act(o decide.Outcome) bool {
	if !o.Placed() {
		p.refused++
		return true
	}
	r, service := p.window[o.Index], p.sim.State.Service(o.Task, o.Host)
	p.sim.Enqueue(r, o.Host, service)
	wait := r.Started - r.Job.Arrival
	response := p.Transfer + wait + service
	p.busy[o.Host] += service
	p.waits += wait
	p.responses += response
	if r.Job.Arrival+response > o.Task.Work.Deadline.Value {
		p.missed++
	}
	// Berth's model pays for response, in mean run times.
	cost := response * (p.SlowestMIPS + p.FastestMIPS) / 2 / p.Length
	if p.paper { // energy is in units of a mean task's on a VM of its type, which only shifts the reward
		energy := p.sim.State.Host(o.Host).Power.Watts(1) * service / ((p.StaticWatts + p.BusyWatts) * p.Length)
		cost = p.Delta*math.Log(response) + (1-p.Delta)*math.Log(energy)
	}
	p.cost += cost
	p.options.Pay(-cost)
	return true
}

func (p *play) result() *scenario.Result {
	served, now := float64(max(p.done, 1)), max(p.sim.State.Now, 1e-9)
	return &scenario.Result{Cost: p.cost / float64(len(p.jobs)), Decisions: len(p.jobs), Metrics: []scenario.Metric{
		scenario.MeanResponseSeconds.Of(p.responses / served),
		scenario.MeanWaitSeconds.Of(p.waits / served),
		scenario.EnergyKWh.Of(p.sim.KWh()),
		scenario.UtilisationPercent.Of(100 * stat.Mean(p.busy, nil) / now),
		UtilisationDeviationPercent.Of(100 * stat.PopStdDev(p.busy, nil) / now),
		Refusals.Of(float64(p.refused)),
		scenario.MissedDeadlines.Of(float64(p.missed)),
	}}
}
