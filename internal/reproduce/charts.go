package reproduce

import (
	"math"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/report"
	"github.com/berth/berth/trainer/checkpoint"
)

// value is one policy's metric.
func value(c *evaluate.Comparison, policy string, metric scenario.Measure) float64 {
	return c.Find(policy).Mean(metric)
}

// change is the percentage by which a policy's metric is above another's.
func change(c *evaluate.Comparison, policy, other string, metric scenario.Measure) float64 {
	return 100 * (value(c, policy, metric)/value(c, other, metric) - 1)
}

// best returns the first of the policies that has the best metric.
func best(c *evaluate.Comparison, metric scenario.Measure, policies ...string) string {
	results := make([]*evaluate.Result, len(policies))
	for i, policy := range policies {
		results[i] = c.Find(policy)
	}
	return evaluate.Best(metric, results).Policy
}

// wins counts the experiments in which a policy's metric is better than all its rivals'.
func wins(sweep []*evaluate.Comparison, policy string, metric scenario.Measure, rivals ...string) (count int) {
	for _, c := range sweep {
		rival := best(c, metric, rivals...)
		if metric.Better(value(c, policy, metric), value(c, rival, metric)) {
			count++
		}
	}
	return count
}

// sweepChart draws a metric of every policy over a series of experiments.
func (r *run) sweepChart(title, x string, metric scenario.Measure, at []float64, sweep []*evaluate.Comparison) {
	chart := report.Chart{Title: title, X: x, Y: evaluate.Words(metric)}
	for _, result := range sweep[0].Results {
		line := report.Line{Name: result.Policy, X: at}
		for _, c := range sweep {
			line.Y = append(line.Y, value(c, result.Policy, metric))
		}
		chart.Lines = append(chart.Lines, line)
	}
	r.charts = append(r.charts, chart)
}

// reading takes one figure off a learning curve.
type reading func(checkpoint.Point) float64

func reward(p checkpoint.Point) float64    { return -p.Cost }
func valueLoss(p checkpoint.Point) float64 { return p.ValueLoss }
func validated(p checkpoint.Point) float64 { return -p.Validation }

// curveChart draws a reading over the training of each policy.
func (r *run) curveChart(title, y string, of reading, policies ...learned) {
	chart := report.Chart{Title: title, X: "training steps", Y: y}
	for _, policy := range policies {
		line := report.Line{Name: policy.Name}
		for _, p := range policy.curve {
			line.X = append(line.X, float64(p.Steps))
			line.Y = append(line.Y, of(p))
		}
		chart.Lines = append(chart.Lines, line)
	}
	r.charts = append(r.charts, chart)
}

// final is the mean of a reading over the last quarter of the curve.
func (l learned) final(of reading) (mean float64) {
	tail := l.curve[3*len(l.curve)/4:]
	for _, p := range tail {
		mean += of(p) / float64(len(tail))
	}
	return mean
}

// settled is the first step at which a reading had gone nine tenths of the way to its final level.
func (l learned) settled(of reading) int64 {
	const share = 0.9
	first := of(l.curve[0])
	way := l.final(of) - first
	for _, p := range l.curve {
		gone := (of(p) - first) * math.Copysign(1, way)
		if gone >= share*math.Abs(way) {
			return p.Steps
		}
	}
	return l.curve[len(l.curve)-1].Steps
}
