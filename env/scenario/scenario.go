// Package scenario defines what a scenario offers to training and evaluation. Each scenario is a
// package below this one.
package scenario

import (
	"context"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
)

// Scenario is one scheduling problem: its fleet, arrivals, candidates, reward and metrics.
type Scenario interface {
	Rules() *rules.Set
	// Settings offers the scenario's settings.
	Settings(Settings)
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

// PaperValidator is implemented by a Paper whose networks are chosen on other episodes than they learn from.
type PaperValidator interface {
	PaperValidation() Source
}

// Mover is implemented by a scenario in which tasks may be moved at a cost.
type Mover interface {
	// TrainingWithMoves is Training with one cost of a move, in hours of an average host.
	TrainingWithMoves(costHours float64) Source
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
		loads[i], err = part(bounds[0], bounds[1])
		if err != nil {
			return nil, nil, nil, err
		}
	}
	test = loads[2]
	test.Notes = append(test.Notes,
		"Only the last fifth of the trace is played. Training used the first three fifths, and validation the fourth.")
	for _, load := range loads[:2] {
		if load.Excerpts != nil {
			load.Source = load.Excerpts
		}
	}
	return loads[0].Source, loads[1].Source, test, nil
}

// Input is the load that a user asked for. The zero value is the scenario's generated default.
type Input struct {
	// Trace, Hosts and Prices are paths.
	Trace, Hosts, Prices string
	// Mapping names the columns of the trace and the hosts. Empty means that their format is found from their content.
	Mapping string
	// Durations is what policies know of run times: "none", "noisy", "exact", or "" for the default.
	Durations string
	// MoveCostHours, if known, lets tasks move. It is what a move costs, in hours of an average host.
	MoveCostHours cluster.Optional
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
	// What is the load in a few words that can follow "it simulated": its source, its size, and its period.
	What string
	// Notes say where the load comes from and what was assumed.
	Notes []string
	// Caveats say what a replay lacks of the real cluster. Every verdict repeats them.
	Caveats []string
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
	// Sampled is true if the policy draws its actions at random, as a learner does that explores.
	Sampled bool
	// Batch is the most tasks that arrive at one instant and are placed as one request. At 0 or 1, each is a request
	// of its own, as schedulers send them. Scenarios that have rounds of their own do not use it.
	Batch int
}

// Pay gives a step's reward to whoever asked for it.
func (o *Options) Pay(reward float64) {
	if o.Reward != nil {
		o.Reward(reward)
	}
}

// Result is the outcome of one play.
type Result struct {
	// Cost is what training lowers. It is scaled so that episodes can be averaged.
	Cost float64
	// Decisions counts the choices made, forced ones too.
	Decisions int
	// Finished is true if the episode came to an end of its own, and was not just cut off.
	Finished bool
	// Reach is for learners.
	Reach Reach
	// Metrics starts with the one that the scenario is about, for which lower is better.
	Metrics []Metric
}

// Reach tells of choices that show their worth only slowly, and over about how many steps. Zero means soon.
type Reach struct {
	// Place is for placements, and Trade for choices between emptying a host and waiting.
	Place, Trade float64
}
