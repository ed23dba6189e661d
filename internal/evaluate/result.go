package evaluate

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/env/scenario"
)

// Result is one policy's figures.
type Result struct {
	Policy  string `json:"policy"`
	Version string `json:"version,omitempty"`
	// Metrics are means over the seeds.
	Metrics map[string]float64 `json:"metrics"`
	// Differences are this policy less the one that it is compared against.
	Differences map[string]Difference `json:"differences,omitempty"`

	// plays has one entry for each seed.
	plays []*scenario.Result
}

func newResult(policy Policy, plays []*scenario.Result, measures []scenario.Measure) Result {
	r := Result{Policy: policy.Name, Version: policy.Version, Metrics: map[string]float64{}, plays: plays}
	for _, m := range measures {
		r.Metrics[m.Name] = stat.Mean(r.Values(m), nil)
	}
	return r
}

// isModel is false for a heuristic.
func (r *Result) isModel() bool { return r.Version != "" }

// Mean is a metric's mean over the seeds.
func (r *Result) Mean(m scenario.Measure) float64 { return r.Metrics[m.Name] }

// Cost is the mean of what training lowers.
func (r *Result) Cost() (mean float64) {
	for _, p := range r.plays {
		mean += p.Cost / float64(len(r.plays))
	}
	return mean
}

// Values is a metric on each seed.
func (r *Result) Values(m scenario.Measure) []float64 {
	values := make([]float64, len(r.plays))
	for i, p := range r.plays {
		values[i] = p.Metric(m.Name).Value
	}
	return values
}

// Series is a metric's series, averaged over the seeds. It is nil if the metric has none.
func (r *Result) Series(m scenario.Measure) []float64 {
	mean := make([]float64, len(r.plays[0].Metric(m.Name).Series))
	for _, p := range r.plays {
		series := p.Metric(m.Name).Series
		if len(series) == 0 || len(series) != len(mean) {
			return nil
		}
		floats.AddScaled(mean, 1/float64(len(r.plays)), series)
	}
	return mean
}

// Samples is a metric's single values on each seed.
func (r *Result) Samples(m scenario.Measure) (bySeed [][]float64) {
	for _, p := range r.plays {
		bySeed = append(bySeed, p.Metric(m.Name).Samples)
	}
	return bySeed
}
