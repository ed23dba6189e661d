// Package scenario defines what a scenario offers to training and evaluation. Each scenario is a
// package below this one.
package scenario

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/berth/berth/env/decide"
)

// Scenario is one scheduling problem: its fleet, arrivals, candidates, reward and metrics.
type Scenario interface {
	Rules() *decide.Rules
	// Flags binds the scenario's settings, which hold their defaults until then.
	Flags(flags *pflag.FlagSet)
	// Training is the wide generator that the shipped model learns from.
	Training() Source
	// Load returns the episodes that policies are compared on.
	Load(in Input) (*Load, error)
}

// Paper is implemented by a scenario that comes from a paper.
type Paper interface {
	// PaperTraining is the paper's own set-up and reward, and the size of its fleet. Its seeds for
	// training draw on other parts of a trace than Load's.
	PaperTraining(in Input) (source Source, hosts int, err error)
}

// Splitter is implemented by a scenario whose own model can learn from a trace.
type Splitter interface {
	// Split cuts a trace by time, so that no part sees the jobs of a later one.
	Split(in Input) (training, validation Source, test *Load, err error)
}

// SplitBy gives training the first three fifths of a trace, validation the fourth, and the test the last.
func SplitBy(part func(from, to float64) (*Load, error)) (training, validation Source, test *Load, err error) {
	var loads [3]*Load
	for i, bounds := range [][2]float64{{0, 0.6}, {0.6, 0.8}, {0.8, 1}} {
		if loads[i], err = part(bounds[0], bounds[1]); err != nil {
			return nil, nil, nil, err
		}
	}
	test = loads[2]
	test.Notes = append(test.Notes, "Only the last fifth of the trace is played. Training used the first three fifths, and validation the fourth.")
	for _, load := range loads[:2] {
		if load.Excerpts != nil {
			load.Source = load.Excerpts
		}
	}
	return loads[0].Source, loads[1].Source, test, nil
}

// Input is the load that a user asked for. The zero value is the scenario's generated default.
type Input struct {
	// Trace and Hosts are paths.
	Trace, Hosts string
	// Mapping names the columns of those files. Empty means that their format is found from their content.
	Mapping string
	// Durations is what policies know of run times: "none", "noisy", "exact", or "" for the default.
	Durations string
}

// Load is a source of episodes and what to tell the user about it.
type Load struct {
	Source Source
	// Excerpts, if set, draws small episodes of the same load, as training does.
	Excerpts Source
	// Replay is true when every seed has the same arrivals.
	Replay bool
	// Seeds is how many episodes to play unless the user says. Zero leaves it to the caller.
	Seeds int
	// Notes say where the load comes from and what was assumed.
	Notes []string
}

// Source returns the episode of a seed. It is safe for concurrent use.
type Source func(seed uint64) (Episode, error)

// Episode is a fleet and its arrivals. Every play, even a concurrent one, meets the same.
type Episode interface {
	Play(ctx context.Context, policy decide.Policy, options Options) (*Result, error)
}

// Options says what a play reports.
type Options struct {
	// Reward, if set, is called once a step, after that step's decisions.
	Reward func(reward float64)
	// Report asks for the metrics and series that training has no use for.
	Report bool
}

// Result is the outcome of one play.
type Result struct {
	// Cost is what training lowers. It is scaled so that episodes can be averaged.
	Cost float64
	// Decisions counts the choices made, forced ones too.
	Decisions int
	// Finished is true if the episode came to an end of its own, and was not just cut off.
	Finished bool
	// Metrics starts with the one that the scenario is about.
	Metrics []Metric
}

// Metric is one figure. Its name ends in its unit.
type Metric struct {
	Name  string
	Value float64
	// Series, if set, splits Value over equal spans of time.
	Series []float64
	// Samples, if set, is the values that Value is the mean of.
	Samples []float64
}

// Metric returns the named metric, or the zero Metric.
func (r *Result) Metric(name string) Metric {
	for _, m := range r.Metrics {
		if m.Name == name {
			return m
		}
	}
	return Metric{}
}

// Increments turns a running total, sampled at the start of each of n spans, into a series.
func Increments(samples []float64, final float64, n int) []float64 {
	if len(samples) < n {
		return nil
	}
	series := make([]float64, n)
	for i := n - 1; i >= 0; i-- {
		series[i], final = final-samples[i], samples[i]
	}
	return series
}
