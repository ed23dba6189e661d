package pack

import (
	"context"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/lifetime"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/sim"
	"github.com/berth/berth/env/workload"
)

// play is one run through an episode.
type play struct {
	*Episode
	options scenario.Options
	sim     *sim.Sim
	placer  decide.Placer
	book    lifetime.Book
	bill    bill
	mover
	// These are buffers for the charges of foresight.go.
	fragments feature.Fragments
	after     cluster.Vector
	// batch is the jobs that have arrived at this instant and wait for the rest.
	batch []*sim.Run

	rejected, peakHosts int
	// penalty is the part of cost that is not for hosts or moves.
	penalty, cost float64
	// These are running totals at the start of each span.
	hostHours, kWh, money, moved []float64
}

func (e *Episode) run(
	ctx context.Context, policy decide.Policy, options scenario.Options,
	watch func(*decide.Decision, decide.Outcome) error,
) (*play, error) {
	s, err := sim.New(e.Fleet)
	if err != nil {
		return nil, err
	}
	p := &play{Episode: e, options: options, sim: s, bill: newBill(s.State, e.Trace.Span()), penalty: e.weights.base}
	p.placer = decide.Placer{
		Rules:   rules.Pack.Placing,
		Policy:  policy,
		Hints:   feature.Hints{Population: e.Population, RunsFull: e.known.RunsFull},
		Watch:   watch,
		Unaided: e.foresight != nil,
	}
	script := sim.Script{
		Jobs:   e.Trace.Jobs,
		Done:   func() bool { return s.Arrived == len(e.Trace.Jobs) },
		Arrive: func(r *sim.Run) error { return p.arrive(ctx, r) },
		Finish: p.finish,
	}
	if e.MoveCostHours.Known && decide.Trades(policy) {
		p.startMoving(policy)
		replan := func() error { return p.replan(ctx) }
		script.Ticks = append(script.Ticks, sim.Tick{Seconds: p.planSeconds(), Do: replan, Early: true})
	}
	if options.Report && e.Trace.Span() > 0 {
		script.Ticks = append(script.Ticks, sim.Tick{Seconds: e.Trace.Span() / spans, Do: p.sample})
	}
	return p, s.Play(ctx, script)
}

func (p *play) finish(r *sim.Run) error {
	if p.known.Lifetimes {
		p.book.Ended(r.Task, p.sim.State.Now)
	}
	delete(p.runs, r.Task)
	return nil
}

func (p *play) sample() error {
	p.hostHours = append(p.hostHours, p.sim.HostHours())
	p.kWh = append(p.kWh, p.sim.KWh())
	p.money = append(p.money, p.sim.Money)
	p.moved = append(p.moved, float64(p.moves))
	return nil
}

func (p *play) arrive(ctx context.Context, r *sim.Run) error {
	p.describe(r)
	if p.options.Batch > 1 {
		return p.collect(ctx, r)
	}
	outcome, err := p.placer.Choose(ctx, p.sim.State, r.Task)
	if err == nil {
		p.carryOut(r, outcome)
	}
	return err
}

// describe completes a job's task with what policies may know of its times.
func (p *play) describe(r *sim.Run) {
	if p.stated != nil {
		r.Task.Lifetime = p.stated[r.Index]
	}
	if p.known.Lifetimes {
		r.Task.Lifetime = p.book.Guess(r.Task, p.sim.State.Now)
	}
	if p.known.NoAges || p.known.Unlisted {
		r.Task.Born = cluster.Optional{}
	}
}

// collect gathers the jobs that arrive at one instant, and has them placed as the server places one request.
func (p *play) collect(ctx context.Context, r *sim.Run) error {
	p.batch = append(p.batch, r)
	jobs := p.Trace.Jobs
	if next := r.Index + 1; next < len(jobs) && jobs[next].Arrival == r.Job.Arrival && len(p.batch) < p.options.Batch {
		return nil
	}
	tasks := make([]*cluster.Task, len(p.batch))
	for i, waiting := range p.batch {
		tasks[i] = waiting.Task
	}
	outcomes, err := rules.Pack.Batch(&p.placer, ctx, p.sim.State, tasks)
	if err != nil {
		return err
	}
	for _, outcome := range outcomes {
		p.carryOut(p.batch[outcome.Index], outcome)
	}
	p.batch = p.batch[:0]
	return nil
}

// carryOut starts or rejects a job, and pays for all that has happened since the last.
func (p *play) carryOut(r *sim.Run, outcome decide.Outcome) {
	if outcome.Placed() {
		p.start(r, outcome)
	} else {
		p.reject(r.Job)
	}
	before := p.cost
	p.cost = p.weights.hostSecond*(p.bill.total+p.movesSeconds()-p.avoidable()) + p.penalty
	p.options.Pay((before - p.cost) * float64(len(p.Trace.Jobs)))
}

func (p *play) start(r *sim.Run, outcome decide.Outcome) {
	if p.known.Unlisted && r.Task.Lifetime.Known() {
		untimed := *r.Task
		untimed.Lifetime = cluster.Lifetime{}
		p.sim.Describe(r, &untimed)
	}
	if p.known.Lifetimes {
		p.book.Started(r.Task)
	}
	if p.foresight != nil {
		p.penalty += p.weights.hostSecond * p.foreseenSeconds(r.Task, outcome)
	}
	p.sim.Start(r, outcome.Host, outcome.Cards, r.Job.Seconds)
	p.bill.extend(r.Host, r.Started+r.Job.Seconds)
	if p.runs != nil {
		p.runs[r.Task] = r
	}
	p.peakHosts = max(p.peakHosts, p.sim.State.Active())
}

func (p *play) reject(job *workload.Job) {
	share := 0.0
	for r, amount := range job.Request {
		share = max(share, float64(amount)/float64(max(p.sim.State.Largest(r), amount, 1)))
	}
	p.rejected++
	p.penalty += p.weights.job + p.weights.amount*float64(job.Request[p.scarce]) +
		p.weights.heldSecond*share*p.secondsInPlay(job)
}

// secondsInPlay is the part of a job's run time that falls before the play stops.
func (e *Episode) secondsInPlay(job *workload.Job) float64 {
	return min(job.Seconds, e.Trace.Span()-job.Arrival)
}
