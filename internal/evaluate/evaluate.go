// Package evaluate compares policies on identical arrivals.
package evaluate

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
)

// Plan is what to compare.
type Plan struct {
	Scenario string
	Load     *scenario.Load
	Policies []Policy
	// Against names the policy that differences are taken from. If it is not among Policies, the first is.
	Against string
	// Others are played too, unless they are among Policies, and follow them in the results.
	Others []Policy
	// The seeds are FirstSeed and those after it.
	FirstSeed uint64
	Seeds     int
}

// Comparison is the outcome of a Plan.
type Comparison struct {
	Scenario string   `json:"scenario"`
	Notes    []string `json:"notes"`
	Seeds    int      `json:"seeds"`
	Against  string   `json:"against"`
	// Intervals says what the intervals are taken over.
	Intervals string   `json:"intervals"`
	Results   []Result `json:"results"`
	// Names orders the metrics.
	Names []string `json:"-"`

	replay bool
}

// Result is one policy's figures.
type Result struct {
	Policy  string `json:"policy"`
	Version string `json:"version,omitempty"`
	// Metrics are means over the seeds.
	Metrics map[string]float64 `json:"metrics"`
	// Differences are this policy less the one that it is compared against.
	Differences map[string]Difference `json:"differences,omitempty"`

	plays []*scenario.Result
}

// Difference is a paired difference.
type Difference struct {
	Mean float64 `json:"mean"`
	// Interval is the 95% confidence interval. It is nil where there is only one observation.
	Interval *[2]float64 `json:"interval_95,omitempty"`
}

// blocks is how many spans of time a replay is cut into for its intervals.
const blocks = 10

// Compare plays every policy on every seed.
func Compare(ctx context.Context, plan Plan) (*Comparison, error) {
	asked := len(plan.Policies)
	for _, other := range plan.Others {
		if !slices.ContainsFunc(plan.Policies, func(p Policy) bool { return p.Name == other.Name }) {
			plan.Policies = append(slices.Clip(plan.Policies), other)
		}
	}
	n := len(plan.Policies)
	if asked == 0 || plan.Seeds < 1 {
		return nil, fmt.Errorf("a comparison needs at least one policy and one seed, not %d and %d", n, plan.Seeds)
	}
	// An episode is drawn by its first play and dropped with its last.
	episodes := make([]func() (scenario.Episode, error), n*plan.Seeds)
	for seed := range plan.Seeds {
		draw := sync.OnceValues(func() (scenario.Episode, error) { return plan.Load.Source(plan.FirstSeed + uint64(seed)) })
		for i := range n {
			episodes[seed*n+i] = draw
		}
	}
	plays, err := parallel.Map(ctx, len(episodes), func(ctx context.Context, i int) (*scenario.Result, error) {
		episode, err := episodes[i]()
		if episodes[i] = nil; err != nil {
			return nil, err
		}
		return play(ctx, episode, plan.Policies[i%n], plan.FirstSeed+uint64(i/n))
	})
	if err != nil {
		return nil, err
	}
	c := &Comparison{Scenario: plan.Scenario, Notes: plan.Load.Notes, Seeds: plan.Seeds, Intervals: fmt.Sprintf("%d seeds", plan.Seeds), replay: plan.Load.Replay}
	if plan.Load.Replay {
		c.Intervals = fmt.Sprintf("%d equal spans of the replay", blocks)
	}
	for _, m := range plays[0].Metrics {
		c.Names = append(c.Names, m.Name)
	}
	for i, policy := range plan.Policies {
		r := Result{Policy: policy.Name, Version: policy.Version, Metrics: map[string]float64{}}
		for seed := range plan.Seeds {
			r.plays = append(r.plays, plays[seed*n+i])
		}
		for _, name := range c.Names {
			r.Metrics[name] = stat.Mean(r.Values(name), nil)
		}
		c.Results = append(c.Results, r)
	}
	against := &c.Results[max(0, slices.IndexFunc(c.Results[:asked], func(r Result) bool { return r.Policy == plan.Against }))]
	c.Against = against.Policy
	for i := range c.Results {
		if r := &c.Results[i]; r != against {
			r.Differences = map[string]Difference{}
			for _, name := range c.Names {
				r.Differences[name] = r.Less(against, name, plan.Load.Replay)
			}
		}
	}
	return c, nil
}

func play(ctx context.Context, episode scenario.Episode, policy Policy, seed uint64) (*scenario.Result, error) {
	result, err := episode.Play(ctx, policy.New(seed), scenario.Options{Report: true})
	if err != nil {
		return nil, fmt.Errorf("%s, seed %d: %w", policy.Name, seed, err)
	}
	for _, m := range result.Metrics {
		if math.IsNaN(m.Value) || math.IsInf(m.Value, 0) {
			return nil, fmt.Errorf("%s, seed %d: %s is %v", policy.Name, seed, m.Name, m.Value)
		}
	}
	return result, nil
}

// First returns the comparison with only its first n results.
func (c Comparison) First(n int) *Comparison {
	c.Results = c.Results[:n]
	return &c
}

// Find returns a policy's result, or nil.
func (c *Comparison) Find(policy string) *Result {
	if i := slices.IndexFunc(c.Results, func(r Result) bool { return r.Policy == policy }); i >= 0 {
		return &c.Results[i]
	}
	return nil
}

// Values is a metric on each seed.
func (r *Result) Values(metric string) []float64 {
	values := make([]float64, len(r.plays))
	for i, p := range r.plays {
		values[i] = p.Metric(metric).Value
	}
	return values
}

// Series is a metric's series, averaged over the seeds. It is nil if the metric has none.
func (r *Result) Series(metric string) []float64 {
	mean := make([]float64, len(r.plays[0].Metric(metric).Series))
	for _, p := range r.plays {
		series := p.Metric(metric).Series
		if len(series) == 0 || len(series) != len(mean) {
			return nil
		}
		floats.AddScaled(mean, 1/float64(len(r.plays)), series)
	}
	return mean
}

// Less is the paired difference of a metric from another result's. Seeds of a replay share their
// arrivals and would give a falsely narrow interval, so a replay is paired by spans of time.
func (r *Result) Less(other *Result, metric string, replay bool) Difference {
	d := Difference{Mean: r.Metrics[metric] - other.Metrics[metric]}
	pairs := r.Values(metric)
	floats.Sub(pairs, other.Values(metric))
	if replay {
		ours, theirs := r.Series(metric), other.Series(metric)
		if len(ours) < blocks || len(ours) != len(theirs) {
			return d
		}
		pairs = make([]float64, blocks)
		for i := range ours {
			pairs[i*blocks/len(ours)] += blocks * (ours[i] - theirs[i])
		}
	}
	if len(pairs) > 1 {
		half := HalfWidth(pairs)
		d.Interval = &[2]float64{d.Mean - half, d.Mean + half}
	}
	return d
}

// HalfWidth is half the width of the 95% interval of the mean of two or more values, by Student's t.
func HalfWidth(values []float64) float64 {
	n := float64(len(values))
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * math.Sqrt(max(stat.Variance(values, nil), 0)/n)
}

// Samples is a metric's single values on all seeds.
func (r *Result) Samples(metric string) (all []float64) {
	for _, p := range r.plays {
		all = append(all, p.Metric(metric).Samples...)
	}
	return all
}
