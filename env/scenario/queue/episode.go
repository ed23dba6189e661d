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

// facts is what a job has besides its arrival.
type facts struct {
	length, deadline float64
	// vm is where it goes if each VM has its own queue.
	vm cluster.HostIndex
}

type episode struct {
	Scenario
	fleet *workload.Fleet
	jobs  []workload.Job
	// facts has one entry for each job.
	facts []facts
	// paper selects the paper's reward.
	paper bool
	// reference, if set, is the play of first come, first served, which the cost is measured against.
	reference func() (*play, error)
}

// play is one run through an episode.
type play struct {
	*episode
	options scenario.Options
	sim     *sim.Sim
	placer  decide.Placer
	waiting []*sim.Run
	tasks   []*cluster.Task
	freeVMs int
	// For each VM: the seconds given to it, and the waits and the number of its tasks.
	busy, waits, served []float64
	// watts is each VM's share of its machine's draw.
	watts []float64

	done, missed, waited         int
	responses, longestWait, paid float64
	// inSystem integrates the number of tasks present, up to the time counted.
	inSystem, counted float64
	holding
}

// Play implements scenario.Episode. It ends when the last task has.
func (e *episode) Play(ctx context.Context, policy decide.Policy, options scenario.Options) (*scenario.Result, error) {
	p, err := e.run(ctx, policy, options)
	if err != nil {
		return nil, err
	}
	n, now := float64(len(e.jobs)), p.sim.State.Now
	result := &scenario.Result{Cost: p.paid / n, Decisions: len(e.jobs), Metrics: []scenario.Metric{
		scenario.MeanResponseSeconds.Of(p.responses / n),
		scenario.MeanWaitSeconds.Of(floats.Sum(p.waits) / n),
		LongestWaitSeconds.Of(p.longestWait),
		scenario.MissedDeadlines.Of(float64(p.missed)),
		WaitedPercent.Of(100 * float64(p.waited) / n),
		MeanTasksInSystem.Of(p.inSystem / now),
		MeanQueueLength.Of((p.inSystem - floats.Sum(p.busy)) / now),
		scenario.UtilisationPercent.Of(100 * floats.Sum(p.busy) / now / float64(e.VMs)),
		scenario.EnergyKWh.Of(p.sim.KWh()),
	}}
	if e.reference == nil {
		return result, nil
	}
	reference, err := e.reference()
	if err != nil {
		return nil, err
	}
	result.Cost = p.costAgainst(reference)
	return result, nil
}

// costAgainst compares responses. A shorter one may not be bought with starvation or with missed deadlines.
func (p *play) costAgainst(reference *play) float64 {
	const toleratedWait = 17 // in mean run times
	starvation := max(0, p.longestWait/max(toleratedWait, 1.5*reference.longestWait)-1)
	lateness := max(0, float64(p.missed-reference.missed)/float64(len(p.jobs)))
	return p.responses/reference.responses + 0.1*starvation + 2*lateness
}

func (e *episode) run(ctx context.Context, policy decide.Policy, options scenario.Options) (*play, error) {
	s, err := sim.New(e.fleet)
	if err != nil {
		return nil, err
	}
	zeros := func() []float64 { return make([]float64, e.VMs) }
	p := &play{
		episode: e, options: options, sim: s, freeVMs: e.VMs,
		busy: zeros(), waits: zeros(), served: zeros(), watts: zeros(),
	}
	p.placer = decide.Placer{Rules: e.Rules().Placing, Policy: policy}
	s.Watts = func(vm cluster.HostIndex) float64 { return p.watts[vm] }
	for _, vm := range s.State.Hosts() {
		p.meterMachine(vm)
	}
	return p, s.Play(ctx, sim.Script{
		Jobs:   e.jobs,
		Arrive: func(r *sim.Run) error { return p.arrive(ctx, r) },
		Finish: func(r *sim.Run) error { return p.finish(ctx, r) },
		Done:   func() bool { return p.done == len(e.jobs) },
	})
}

func (p *play) arrive(ctx context.Context, r *sim.Run) error {
	p.count(r.Index)
	if p.Shaped {
		p.payHolding()
	}
	f := p.facts[r.Index]
	r.SetWork(cluster.Work{Length: cluster.Some(f.length), Deadline: cluster.Some(f.deadline)})
	if p.Separate {
		p.start(r, f.vm)
		return nil
	}
	p.waiting = append(p.waiting, r)
	return p.serve(ctx)
}

func (p *play) finish(ctx context.Context, r *sim.Run) error {
	p.count(p.sim.Arrived)
	p.done++
	p.freeVMs++
	p.meterMachine(r.Host)
	return p.serve(ctx)
}

// serve gives waiting tasks to free VMs.
func (p *play) serve(ctx context.Context) error {
	if p.freeVMs == 0 || len(p.waiting) == 0 {
		return nil
	}
	p.tasks = p.tasks[:0]
	for _, r := range p.waiting {
		p.tasks = append(p.tasks, r.Task)
	}
	err := p.placer.Round(ctx, p.sim.State, p.tasks, func(o decide.Outcome) bool {
		if o.Placed() {
			p.start(p.waiting[o.Index], o.Host)
			p.freeVMs--
		}
		return p.freeVMs > 0
	})
	p.waiting = slices.DeleteFunc(p.waiting, func(r *sim.Run) bool { return r.Host != cluster.NoHost })
	return err
}

// count brings inSystem up to now. So many tasks had arrived before this event.
func (p *play) count(arrived int) {
	p.inSystem += float64(arrived-p.done) * (p.sim.State.Now - p.counted)
	p.countOverdue()
	p.counted = p.sim.State.Now
}

func (p *play) start(r *sim.Run, vm cluster.HostIndex) {
	service := p.sim.State.Service(r.Task, vm)
	p.sim.Enqueue(r, vm, service)
	p.meterMachine(vm)
	wait := r.Started - r.Job.Arrival
	late := r.Started+service > r.Task.Work.Deadline.Value
	cost := wait + service
	if p.paper {
		cost = -p.paperReward(vm, wait, late)
	}
	p.busy[vm] += service
	p.waits[vm] += wait
	p.served[vm]++
	p.responses = p.responses + wait + service
	p.longestWait = max(p.longestWait, wait)
	if late {
		p.missed++
	}
	if wait > 0 {
		p.waited++
	}
	p.paid += cost
	if !p.Shaped {
		p.options.Pay(-cost)
	}
}

// paperReward is QTPRL's equation 15. It is +1 if the machine's utilisation rises, the wait is no more than the VM's
// mean, and the deadline holds. It is -1 if that aim is missed and the deadline too. A task that starts on a free VM
// always raises its machine's utilisation.
//
// It is 0 where only one VM is free. A learner would credit that reward to its last real choice, and so come to favour
// the slow VMs that keep the queue busy.
func (p *play) paperReward(vm cluster.HostIndex, wait float64, late bool) float64 {
	aim := wait*p.served[vm] <= p.waits[vm]
	switch {
	case p.freeVMs < 2:
		return 0
	case aim && !late:
		return 1
	case !aim && late:
		return -1
	}
	return 0
}

// meterMachine sets the draw of a VM's machine: half of the peak when idle, and rising ever more slowly with load.
func (p *play) meterMachine(vm cluster.HostIndex) {
	first, end := p.machine(vm)
	busy := 0.0
	for other := first; other < end; other++ {
		busy += p.sim.State.Load(other)
	}
	watts := p.PeakWatts * (1 + math.Sqrt(busy/float64(end-first))) / 2
	for other := first; other < end; other++ {
		p.watts[other] = watts
		p.sim.Meter(other)
	}
}
