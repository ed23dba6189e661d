package pack

import (
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/lifetime"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/sim"
	"github.com/berth/berth/env/workload"
)

// Episode implements scenario.Episode.
type Episode struct {
	Fleet *workload.Fleet
	Trace *workload.Trace
	// Population, if set, is the typical tasks that policies are told of in advance.
	Population []cluster.TaskShape

	known  Knowledge
	stated []cluster.Optional
	bound  []float64 // host-seconds in each span
	// scarce is the resource whose peak demand is the largest share of its capacity.
	scarce  int
	prices  prices
	filling func() *Episode
}

// prices turn an episode's outcome into a cost that is about 1 at the lower bound.
type prices struct {
	base, hostSecond, joule float64
	// A rejection costs more than the host-hours that it saves: so much for the job, for each
	// thousandth of the scarcest resource, and for each second that it would have held a whole host.
	job, amount, heldSecond float64
}

// NewEpisode returns the episode of a trace, whose resources must be the fleet's. The seed draws
// the stated run times.
func NewEpisode(fleet *workload.Fleet, trace *workload.Trace, known Knowledge, seed uint64) *Episode {
	e := &Episode{Fleet: fleet, Trace: trace, known: known, stated: known.stated(trace.Jobs, seed)}
	e.filling = sync.OnceValue(func() *Episode { return NewEpisode(fleet, Filling(fleet, trace), known, seed) })
	var peak []float64
	e.bound, peak = lowerBound(fleet, trace)
	for r, capacity := range fleet.Capacity() {
		if peak[r] /= max(capacity, 1); peak[r] > peak[e.scarce] {
			e.scarce = r
		}
	}
	var watts, requested float64
	for i := range fleet.Hosts {
		watts += fleet.Hosts[i].Power.Watts(0.8) / float64(len(fleet.Hosts))
	}
	for i := range trace.Jobs {
		requested += float64(trace.Jobs[i].Request[e.scarce])
	}
	bound := max(floats.Sum(e.bound), 1)
	e.prices = prices{hostSecond: 0.8 / bound, joule: 0.2 / bound / max(watts, 1),
		job: 2 / float64(max(len(trace.Jobs), 1)), amount: 6 / max(requested, 1), heldSecond: 2 / bound}
	return e
}

// NewFill returns an episode that fills a fleet with a trace's jobs, and whose cost is one, plus ten
// times the share of the scarcest resource that is refused.
func NewFill(fleet *workload.Fleet, trace *workload.Trace, known Knowledge, seed uint64) *Episode {
	e := NewEpisode(fleet, Filling(fleet, trace), known, seed)
	e.prices = prices{base: 1, amount: 10 / max(fleet.Capacity()[e.scarce], 1)}
	return e
}

// play is the state of one run through an episode.
type play struct {
	*Episode
	sim            *sim.Sim
	book           lifetime.Book
	rejected       int
	penalty, cost  float64
	peakHosts      int
	hostHours, kWh []float64
}

// Play implements scenario.Episode. Time stops at the last arrival.
func (e *Episode) Play(ctx context.Context, policy decide.Policy, options scenario.Options) (*scenario.Result, error) {
	p, err := e.run(ctx, &decide.Placer{Rules: rules.Pack, Policy: policy}, options)
	if err != nil {
		return nil, err
	}
	bound := floats.ScaleTo(make([]float64, spans), 1.0/3600, e.bound)
	result := &scenario.Result{Cost: p.cost, Decisions: len(e.Trace.Jobs), Metrics: []scenario.Metric{
		{Name: "host_hours", Value: p.sim.HostSeconds / 3600, Series: scenario.Increments(p.hostHours, p.sim.HostSeconds/3600, spans)},
		{Name: "lower_bound_host_hours", Value: floats.Sum(e.bound) / 3600, Series: bound},
		{Name: "energy_kwh", Value: p.sim.Joules / sim.JoulesPerKWh, Series: scenario.Increments(p.kWh, p.sim.Joules/sim.JoulesPerKWh, spans)},
		{Name: "rejections", Value: float64(p.rejected)},
		{Name: "stranded_percent"},
		{Name: "peak_hosts", Value: float64(p.peakHosts)},
		{Name: "tasks", Value: float64(len(e.Trace.Jobs))},
		{Name: "span_hours", Value: e.Trace.Span() / 3600},
	}}
	const stranded = 4 // it takes a second pass
	if !options.Report {
		result.Metrics = slices.Delete(result.Metrics, stranded, stranded+1)
	} else {
		result.Metrics[stranded].Value, err = e.Stranded(ctx, policy)
	}
	return result, err
}

// Stranded fills the fleet with nothing leaving, and returns the percentage of the scarcest
// resource that is still free when demand for it has reached capacity.
func (e *Episode) Stranded(ctx context.Context, policy decide.Policy) (float64, error) {
	return e.filling().Unserved(ctx, policy)
}

// Unserved plays an episode in which nothing leaves, and returns the percentage of the scarcest
// resource that was asked for, up to the fleet's capacity, and not given.
func (e *Episode) Unserved(ctx context.Context, policy decide.Policy) (float64, error) {
	p, err := e.run(ctx, &decide.Placer{Rules: rules.Pack, Policy: policy}, scenario.Options{})
	if err != nil {
		return 0, err
	}
	var demand float64
	for i := range e.Trace.Jobs {
		demand += float64(e.Trace.Jobs[i].Request[e.scarce])
	}
	// Demand falls short of capacity only where jobs are too small to fill the fleet.
	demand = min(demand, p.sim.State.TotalCapacity(e.scarce))
	return 100 * max(0, demand-p.sim.State.TotalUsed(e.scarce)) / max(demand, 1), nil
}

// Watch plays the episode and shows each decision to watch.
func (e *Episode) Watch(ctx context.Context, policy decide.Policy, watch func(*decide.Decision, decide.Outcome) error) error {
	_, err := e.run(ctx, &decide.Placer{Rules: rules.Pack, Policy: policy, Watch: watch}, scenario.Options{})
	return err
}

func (e *Episode) run(ctx context.Context, placer *decide.Placer, options scenario.Options) (*play, error) {
	s, err := sim.New(e.Fleet)
	if err != nil {
		return nil, err
	}
	p := &play{Episode: e, sim: s, penalty: e.prices.base}
	script := sim.Script{
		Jobs: e.Trace.Jobs,
		Done: func() bool { return s.Arrived == len(e.Trace.Jobs) },
		Arrive: func(r *sim.Run) error {
			before := p.cost
			err := p.arrive(ctx, placer, r)
			if options.Reward != nil {
				options.Reward((before - p.cost) * float64(len(e.Trace.Jobs)))
			}
			return err
		},
	}
	if s.State.Population = e.Population; e.known.Lifetimes {
		script.Finish = func(r *sim.Run) error {
			p.book.Ended(&r.Task, s.State.Now)
			return nil
		}
	}
	if options.Report && e.Trace.Span() > 0 {
		script.TickSeconds = e.Trace.Span() / spans
		script.Tick = func() error {
			p.hostHours, p.kWh = append(p.hostHours, s.HostSeconds/3600), append(p.kWh, s.Joules/sim.JoulesPerKWh)
			return nil
		}
	}
	return p, s.Play(ctx, script)
}

func (p *play) arrive(ctx context.Context, placer *decide.Placer, r *sim.Run) error {
	s := p.sim
	if p.stated != nil {
		r.Duration = p.stated[s.Arrived-1]
	}
	if p.known.Lifetimes {
		p.book.Guess(&r.Task, s.State.Now)
	}
	if p.known.NoAges || p.known.Unlisted {
		r.Born = cluster.Optional{}
	}
	outcome, err := placer.Choose(ctx, s.State, &r.Task)
	if err != nil {
		return err
	}
	if outcome.Status == decide.Placed {
		if p.known.Unlisted {
			r.Duration = cluster.Optional{}
		}
		if r.Cards = outcome.Cards; p.known.Lifetimes {
			p.book.Started(&r.Task)
		}
		s.Start(r, outcome.Host, r.Job.Seconds)
		p.peakHosts = max(p.peakHosts, s.State.Active())
	} else {
		p.reject(r.Job)
	}
	p.cost = p.prices.hostSecond*s.HostSeconds + p.prices.joule*s.Joules + p.penalty
	return nil
}

func (p *play) reject(job *workload.Job) {
	share := 0.0
	for r, amount := range job.Request {
		share = max(share, float64(amount)/float64(max(p.sim.State.Largest(r), amount, 1)))
	}
	p.rejected++
	p.penalty += p.prices.job + p.prices.amount*float64(job.Request[p.scarce]) +
		p.prices.heldSecond*share*min(job.Seconds, p.Trace.Span()-job.Arrival)
}
