package queue

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/sim"
	"github.com/berth/berth/env/workload"
)

type facts struct {
	length, deadline float64
	vm               int // where it goes if each VM has its own queue
}

type episode struct {
	Scenario
	fleet *workload.Fleet
	jobs  []workload.Job
	facts []facts // of each job
	// paper selects the paper's reward.
	paper bool
	// reference, if set, is the play of first come, first served, which the cost is measured against.
	reference func() (*play, error)
}

type play struct {
	*episode
	sim     *sim.Sim
	reward  func(float64)
	waiting []*cluster.Task
	// For each VM: seconds given to it, the waits and the number of its tasks, and its machine's
	// mean utilisation at its last task.
	busy, waits, served, utilised []float64
	done, missed, waited          int
	responses, longestWait, paid  float64
	// inSystem integrates the number of tasks present, up to the time counted.
	inSystem, counted float64
}

// Play implements scenario.Episode. It ends when the last task has.
func (e *episode) Play(ctx context.Context, policy decide.Policy, options scenario.Options) (*scenario.Result, error) {
	p, err := e.run(ctx, policy, options.Reward)
	if err != nil {
		return nil, err
	}
	n, now := float64(len(e.jobs)), p.sim.State.Now
	result := &scenario.Result{Cost: p.paid / n, Decisions: len(e.jobs), Metrics: []scenario.Metric{
		{Name: "mean_response_seconds", Value: p.responses / n},
		{Name: "mean_wait_seconds", Value: floats.Sum(p.waits) / n},
		{Name: "longest_wait_seconds", Value: p.longestWait},
		{Name: "missed_deadlines", Value: float64(p.missed)},
		{Name: "waited_percent", Value: 100 * float64(p.waited) / n},
		{Name: "mean_tasks_in_system", Value: p.inSystem / now},
		{Name: "mean_queue_length", Value: (p.inSystem - floats.Sum(p.busy)) / now},
		{Name: "utilisation_percent", Value: 100 * floats.Sum(p.busy) / now / float64(e.VMs)},
		{Name: "energy_kwh", Value: p.sim.Joules / sim.JoulesPerKWh},
	}}
	if e.reference != nil { // a shorter response may not be bought with starvation or missed deadlines
		ref, err := e.reference()
		if err != nil {
			return nil, err
		}
		const tolerated = 17 // mean run times
		result.Cost = p.responses/ref.responses + 0.1*max(0, p.longestWait/max(tolerated, 1.5*ref.longestWait)-1) + 2*max(0, float64(p.missed-ref.missed)/n)
	}
	return result, nil
}

func (e *episode) run(ctx context.Context, policy decide.Policy, reward func(float64)) (*play, error) {
	s, err := sim.New(e.fleet)
	if err != nil {
		return nil, err
	}
	zeros := func() []float64 { return make([]float64, e.VMs) }
	p := &play{episode: e, sim: s, reward: reward, busy: zeros(), waits: zeros(), served: zeros(), utilised: zeros()}
	s.Watts = p.watts
	for vm := range e.VMs {
		s.Meter(vm)
	}
	placer, free := decide.Placer{Rules: e.Rules(), Policy: policy}, e.VMs
	act := func(o decide.Outcome) bool {
		if o.Status == decide.Placed {
			p.start(sim.Of(o.Task), o.Host)
			p.waiting = slices.DeleteFunc(p.waiting, func(t *cluster.Task) bool { return t == o.Task })
			free--
		}
		return free > 0
	}
	serve := func() error {
		if free == 0 || len(p.waiting) == 0 {
			return nil
		}
		return placer.Round(ctx, s.State, p.waiting, act)
	}
	return p, s.Play(ctx, sim.Script{
		Jobs: e.jobs, Done: func() bool { return p.done == len(e.jobs) },
		Arrive: func(r *sim.Run) error {
			p.count(s.Arrived - 1)
			f := &e.facts[s.Arrived-1]
			if r.Length, r.Deadline = cluster.Some(f.length), cluster.Some(f.deadline); e.Separate {
				p.start(r, f.vm)
				return nil
			}
			p.waiting = append(p.waiting, &r.Task)
			return serve()
		},
		Finish: func(r *sim.Run) error {
			p.count(s.Arrived)
			p.done, free = p.done+1, free+1
			p.meterMachine(r.Host)
			return serve()
		},
	})
}

func (p *play) count(arrived int) {
	p.inSystem += float64(arrived-p.done) * (p.sim.State.Now - p.counted)
	p.counted = p.sim.State.Now
}

func (p *play) start(r *sim.Run, vm int) {
	s := p.sim
	service := s.State.Service(&r.Task, vm)
	s.Enqueue(r, vm, service)
	p.meterMachine(vm)
	wait := r.Started - r.Job.Arrival
	late := r.Started+service > r.Deadline.Value
	cost := wait + service
	if p.paper {
		cost = -p.paperReward(vm, wait, late)
	}
	p.busy[vm], p.waits[vm], p.served[vm] = p.busy[vm]+service, p.waits[vm]+wait, p.served[vm]+1
	p.responses, p.longestWait = p.responses+wait+service, max(p.longestWait, wait)
	if late {
		p.missed++
	}
	if wait > 0 {
		p.waited++
	}
	if p.paid += cost; p.reward != nil {
		p.reward(-cost)
	}
}

// paperReward is QTPRL's equation 15: +1 if the machine's mean utilisation has risen, the wait is no
// more than the VM's mean and the deadline holds; -1 if that aim is missed and the deadline too.
func (p *play) paperReward(vm int, wait float64, late bool) float64 {
	first, end := p.machine(vm)
	utilised := floats.Sum(p.busy[first:end]) / max(p.sim.State.Now, 1e-9)
	aim := utilised >= p.utilised[first] && wait*p.served[vm] <= p.waits[vm]
	switch p.utilised[first] = utilised; {
	case aim && !late:
		return 1
	case !aim && late:
		return -1
	}
	return 0
}

// watts is a VM's share of its machine's draw: half of the peak when idle, and rising ever more slowly.
func (p *play) watts(vm int) float64 {
	first, end := p.machine(vm)
	busy := 0.0
	for other := first; other < end; other++ {
		busy += p.sim.State.Load(other)
	}
	return p.PeakWatts * (1 + math.Sqrt(busy/float64(end-first))) / 2
}

func (p *play) meterMachine(vm int) {
	for other, end := p.machine(vm); other < end; other++ {
		p.sim.Meter(other)
	}
}
