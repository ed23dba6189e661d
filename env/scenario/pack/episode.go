package pack

import (
	"context"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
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
	// MoveCostHours, if known, lets a policy that trades move tasks. It is in hours of an average host.
	MoveCostHours cluster.Optional

	known Knowledge
	// stated is the lifetime that each job states, or nil if none does.
	stated []cluster.Lifetime
	// bound is the least host-seconds that each span could take.
	bound []float64
	// scarce is the resource whose peak demand is the largest share of its capacity.
	scarce  int
	weights weights
	// foresight is nil unless the cost includes the charges of foresight.go.
	foresight *foresight
	// filling returns the same jobs with nothing leaving. It is nil if the episode is such a one.
	filling func() *Episode
}

// weights turn an episode's outcome into a cost that is about 1 at the lower bound.
type weights struct {
	base, hostSecond float64
	// A rejection costs more than the host-hours that it saves: so much for the job, for each thousandth of the
	// scarcest resource, and for each second that it would have held a whole host.
	job, amount, heldSecond float64
}

// NewEpisode returns the episode of a trace, whose resources must be the fleet's. The seed draws the stated run times.
func NewEpisode(fleet *workload.Fleet, trace *workload.Trace, known Knowledge, seed uint64) *Episode {
	e := &Episode{Fleet: fleet, Trace: trace, known: known, stated: known.stated(trace.Jobs, seed)}
	e.filling = sync.OnceValue(func() *Episode { return NewFill(sample(fleet, mostFilled), trace, known, seed) })
	var peak []float64
	e.bound, peak = lowerBound(fleet, trace)
	for r, capacity := range fleet.Capacity() {
		peak[r] /= max(capacity, 1)
		if peak[r] > peak[e.scarce] {
			e.scarce = r
		}
	}
	bound := max(floats.Sum(e.bound), 1)
	e.weights = weights{
		hostSecond: 1 / bound,
		job:        2 / float64(max(len(trace.Jobs), 1)),
		amount:     6 / max(e.requested(), 1),
		heldSecond: 2 / bound,
	}
	return e
}

// NewFill returns an episode that fills a fleet with a trace's jobs. Its cost is one, plus ten times the share of
// the scarcest resource that is refused.
func NewFill(fleet *workload.Fleet, trace *workload.Trace, known Knowledge, seed uint64) *Episode {
	e := NewEpisode(fleet, Filling(fleet, trace), known, seed)
	e.weights = weights{base: 1, amount: 10 / max(fleet.Capacity()[e.scarce], 1)}
	e.filling = nil
	return e
}

// requested is what all the jobs ask of the scarcest resource.
func (e *Episode) requested() (sum float64) {
	for i := range e.Trace.Jobs {
		sum += float64(e.Trace.Jobs[i].Request[e.scarce])
	}
	return sum
}

// Play implements scenario.Episode. Time stops at the last arrival.
func (e *Episode) Play(ctx context.Context, policy decide.Policy, options scenario.Options) (*scenario.Result, error) {
	p, err := e.run(ctx, policy, options, nil)
	if err != nil {
		return nil, err
	}
	result := &scenario.Result{Cost: p.cost, Decisions: len(e.Trace.Jobs), Finished: true, Reach: e.reach()}
	if e.filling == nil {
		result.Metrics = []scenario.Metric{StrandedPercent.Of(p.stranded())}
		return result, nil
	}
	result.Metrics = p.consumption()
	if options.Report {
		filled, err := e.filling().run(ctx, policy, scenario.Options{}, nil)
		if err != nil {
			return nil, err
		}
		result.Metrics = append(result.Metrics, StrandedPercent.Of(filled.stranded()))
	}
	result.Metrics = append(result.Metrics,
		PeakHosts.Of(float64(p.peakHosts)),
		Tasks.Of(float64(len(e.Trace.Jobs))),
		scenario.SpanHours.Of(e.Trace.Span()/sim.SecondsPerHour))
	return result, nil
}

// reach says how far ahead a learner must look. Only the end of a fill tells how good its choices were.
func (e *Episode) reach() scenario.Reach {
	if e.filling == nil {
		return scenario.Reach{Place: 2 * float64(len(e.Trace.Jobs))}
	}
	return scenario.Reach{Trade: e.tradeReach()}
}

// Watch plays the episode and shows each decision to watch.
func (e *Episode) Watch(
	ctx context.Context, policy decide.Policy, watch func(*decide.Decision, decide.Outcome) error,
) error {
	_, err := e.run(ctx, policy, scenario.Options{}, watch)
	return err
}

// consumption returns what the play used and refused. What counts the moves comes first, and then money.
func (p *play) consumption() (metrics []scenario.Metric) {
	if p.MoveCostHours.Known {
		metrics = p.moveMetrics()
	}
	if p.sim.Priced() {
		metrics = append(metrics, Cost.Of(p.sim.Money).Over(p.money, spans))
	}
	bound := scenario.LowerBoundHostHours.Of(floats.Sum(p.bound) / sim.SecondsPerHour)
	bound.Series = floats.ScaleTo(make([]float64, spans), 1.0/sim.SecondsPerHour, p.bound)
	return append(metrics,
		scenario.HostHours.Of(p.sim.HostHours()).Over(p.hostHours, spans),
		bound,
		scenario.EnergyKWh.Of(p.sim.KWh()).Over(p.kWh, spans),
		Rejections.Of(float64(p.rejected)))
}

// stranded is, after a play in which nothing left, the percentage of the scarcest resource that was asked for, up
// to the fleet's capacity, and not given.
func (p *play) stranded() float64 {
	// Demand falls short of capacity only where jobs are too small to fill the fleet.
	demand := min(p.requested(), p.sim.State.TotalCapacity(p.scarce))
	return 100 * max(0, demand-p.sim.State.TotalUsed(p.scarce)) / max(demand, 1)
}
