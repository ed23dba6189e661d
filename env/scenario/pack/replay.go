package pack

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/formats"
)

// replay is a user's trace on a fleet.
type replay struct {
	fleet          *workload.Fleet
	trace          *workload.Trace
	known          Knowledge
	moveCostHours  cluster.Optional
	notes, caveats []string
	// These are the names of its files. A fleet that was sized from the trace has none.
	traceFile, hostsFile string
}

func (p *Scenario) read(in scenario.Input) (*replay, error) {
	known, knownNote, err := p.knowledge(in.Durations)
	if err != nil {
		return nil, err
	}
	r := &replay{known: known, moveCostHours: in.MoveCostHours, traceFile: filepath.Base(in.Trace)}
	if err := r.readFleet(in, p.readers); err != nil {
		return nil, err
	}
	r.trace, err = formats.ReadTrace(in.Trace, in.Mapping)
	if err != nil {
		return nil, err
	}
	r.note("Trace: %s.", r.trace.Summary())
	if r.fleet == nil {
		err = r.sizeFleet()
	} else {
		err = r.matchFleet()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Trace, err)
	}
	if err := r.constrain(p.readers); err != nil {
		return nil, fmt.Errorf("%s: %w", in.Trace, err)
	}
	r.note("%s", knownNote)
	r.notes = append(r.notes, moveNotes(in.MoveCostHours)...)
	r.fleet = r.fleet.For(r.trace)
	return r, r.check()
}

// readFleet reads the hosts and their prices, if there are any.
func (r *replay) readFleet(in scenario.Input, readers Readers) (err error) {
	if path := HostsOf(in); path != "" {
		r.hostsFile = filepath.Base(path)
		r.fleet, err = readers.Fleet(path, in.Mapping)
	}
	if err != nil || in.Prices == "" {
		return err
	}
	if err := r.price(in.Prices); err != nil {
		return fmt.Errorf("--prices: %w", err)
	}
	return nil
}

func (r *replay) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// sizeFleet makes up hosts for a trace that came with none. They have no labels, so selectors are dropped.
func (r *replay) sizeFleet() error {
	if r.trace.Doubted != nil {
		return fmt.Errorf("the columns %.40q may be no resources: remove them, or give --hosts that have them, "+
			"or a mapping that lists the resources", r.trace.Doubted)
	}
	r.fleet = r.trace.SizeFleet()
	r.trace.Recorded = nil
	for i := range r.trace.Jobs {
		if c := r.trace.Jobs[i].Constraints; c != nil {
			c.HostSelector = nil // no state has seen the trace yet
		}
	}
	r.note("No hosts were given, so the fleet is sized from the trace: %d hosts of %s, and selectors are ignored.",
		len(r.fleet.Hosts), workload.Describe(r.fleet.Resources, r.fleet.Hosts[0].Capacity))
	return nil
}

// matchFleet puts the trace's requests in the resources of the user's fleet.
func (r *replay) matchFleet() (err error) {
	r.note("Fleet: %d hosts.", len(r.fleet.Hosts))
	if r.fleet.Ignored != nil {
		r.note("The hosts' columns %.40q are no resources, and are ignored.", r.fleet.Ignored)
	}
	r.trace, err = r.trace.On(r.fleet)
	if err != nil {
		return err
	}
	return r.trace.CheckUnits(r.fleet)
}

// check refuses a trace that has nothing to do with its fleet, and notes what is assumed about the rest.
func (r *replay) check() error {
	_, tooLarge := placeable(r.fleet, r.trace)
	if tooLarge == len(r.trace.Jobs) {
		const words = "no job fits any host: the first asks for %s, and the first host has %s; are the units the same?"
		return fmt.Errorf(words,
			workload.Describe(r.fleet.Resources, r.trace.Jobs[0].Request),
			workload.Describe(r.fleet.Resources, r.fleet.Hosts[0].Capacity))
	}
	if tooLarge > 0 {
		r.note("%d jobs are larger than every host, and count as rejected for every policy.", tooLarge)
	}
	if slices.ContainsFunc(r.fleet.Hosts, func(h cluster.Host) bool { return h.Power == nil }) {
		r.note("Hosts without watts are taken to draw %g W idle and %g W at full CPU.",
			cluster.DefaultPower.Watts(0), cluster.DefaultPower.Watts(1))
	}
	if len(r.fleet.Hosts) > mostFilled {
		r.note("Stranded capacity is measured on %d of the hosts, in the fleet's mix of sizes.", mostFilled)
	}
	s, err := cluster.NewState(r.fleet.Resources, r.fleet.Hosts)
	if err != nil {
		return err
	}
	if objective := cost.Of(s); objective.Basis == cost.Price && objective.Warning() != "" {
		r.note("%s.", objective.Warning())
	}
	return nil
}

func (r *replay) load(trace *workload.Trace) *scenario.Load {
	source := func(seed uint64) (scenario.Episode, error) {
		return NewEpisode(r.fleet, trace, r.known, seed).WithMoves(r.moveCostHours), nil
	}
	return &scenario.Load{
		Source: source, Replay: true, Seeds: 1,
		What: r.describe(trace), Notes: slices.Clone(r.notes), Caveats: r.caveats,
	}
}

// describe says what a trace, or a part of it, is a replay of.
func (r *replay) describe(trace *workload.Trace) string {
	period := fmt.Sprintf("%.1f hours", trace.Span()/hour)
	if trace.Span() >= 3*day {
		period = fmt.Sprintf("%.1f days", trace.Span()/day)
	}
	if !trace.Began.IsZero() {
		period += trace.Began.Format(" from 2 January 2006")
	}
	hosts := fmt.Sprintf("the %d hosts of %s", len(r.fleet.Hosts), r.hostsFile)
	if r.hostsFile == "" {
		hosts = fmt.Sprintf("%d hosts that it made up to fit them", len(r.fleet.Hosts))
	}
	return fmt.Sprintf("%d jobs from %s, over %s, on %s", len(trace.Jobs), r.traceFile, period, hosts)
}

// Split implements scenario.Splitter.
func (p *Scenario) Split(in scenario.Input) (training, validation scenario.Source, test *scenario.Load, err error) {
	r, err := p.read(in)
	if err != nil {
		return nil, nil, nil, err
	}
	if len(r.trace.Jobs) < 100 {
		const words = "%d jobs are too few to split into training, validation and test: give at least 100"
		return nil, nil, nil, fmt.Errorf(words, len(r.trace.Jobs))
	}
	return scenario.SplitBy(func(from, to float64) (*scenario.Load, error) {
		part := r.trace.Part(from, to)
		load := r.load(part)
		load.Excerpts = p.excerpts(r, part)
		return load, nil
	})
}

// excerpts returns small episodes of a trace: thinned replays on as thin a fleet, and fills of a
// sample of the fleet with jobs drawn at random.
func (p *Scenario) excerpts(of *replay, trace *workload.Trace) scenario.Source {
	const jobs, fewestHosts, fillHosts = 6000, 30, 150
	fleet, known := of.fleet, of.known
	return func(seed uint64) (scenario.Episode, error) {
		r := workload.NewRand(seed, 1)
		if r.Chance(p.FillShare) {
			sample := fleet.Sample(r, fillHosts)
			return NewFill(sample, trace.Drawn(r, jobs), known, seed), nil
		}
		// A trace too long to thin without losing its fleet is cut to a stretch of time as well.
		thin := min(r.Between(0.7, 1), max(jobs/float64(len(trace.Jobs)), fewestHosts/float64(len(fleet.Hosts))))
		stretch := min(1, jobs/thin/float64(len(trace.Jobs)))
		from := r.Between(0, 1-stretch)
		sample := fleet.Sample(r, int(thin*float64(len(fleet.Hosts)))+2)
		thinned := trace.Part(from, from+stretch).Scaled(r, thin)
		return NewEpisode(sample, thinned, known, seed).WithMoves(of.moveCostHours), nil
	}
}
