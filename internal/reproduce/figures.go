package reproduce

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/report"
	"github.com/berth/berth/trainer/checkpoint"
)

// These are the metrics that several papers use.
const (
	responseMetric = "mean_response_seconds"
	energyMetric   = "energy_kwh"
)

// direction says which way a metric is better. Multiplied by it, any metric is better lower.
type direction float64

const (
	lower  direction = 1
	higher direction = -1
)

// value is one policy's metric.
func value(c *evaluate.Comparison, policy, metric string) float64 {
	return c.Find(policy).Metrics[metric]
}

// change is the percentage by which a policy's metric is above another's.
func change(c *evaluate.Comparison, policy, other, metric string) float64 {
	return 100 * (value(c, policy, metric)/value(c, other, metric) - 1)
}

// best returns the first of the policies whose metric is furthest in a direction.
func best(c *evaluate.Comparison, metric string, better direction, policies ...string) string {
	cost := func(policy string) float64 { return float64(better) * value(c, policy, metric) }
	return slices.MinFunc(policies, func(a, b string) int { return cmp.Compare(cost(a), cost(b)) })
}

// wins counts the experiments in which a policy's metric is better than all its rivals'.
func wins(sweep []*evaluate.Comparison, policy, metric string, better direction, rivals ...string) (count int) {
	for _, c := range sweep {
		rival := best(c, metric, better, rivals...)
		if float64(better)*value(c, policy, metric) < float64(better)*value(c, rival, metric) {
			count++
		}
	}
	return count
}

// sweepChart draws a metric of every policy over a series of experiments.
func (r *run) sweepChart(title, x, metric string, at []float64, sweep []*evaluate.Comparison) {
	chart := report.Chart{Title: title, X: x, Y: strings.ReplaceAll(metric, "_", " ")}
	for _, result := range sweep[0].Results {
		line := report.Line{Name: result.Policy, X: at}
		for _, c := range sweep {
			line.Y = append(line.Y, value(c, result.Policy, metric))
		}
		chart.Lines = append(chart.Lines, line)
	}
	r.charts = append(r.charts, chart)
}

// measure reads one figure off a learning curve.
type measure func(checkpoint.Point) float64

func reward(p checkpoint.Point) float64    { return -p.Cost }
func valueLoss(p checkpoint.Point) float64 { return p.ValueLoss }
func validated(p checkpoint.Point) float64 { return -p.Validation }

// curveChart draws a measure over the training of each policy.
func (r *run) curveChart(title, y string, of measure, policies ...learned) {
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

// final is the mean of a measure over the last quarter of the curve.
func (l learned) final(of measure) (mean float64) {
	tail := l.curve[3*len(l.curve)/4:]
	for _, p := range tail {
		mean += of(p) / float64(len(tail))
	}
	return mean
}

// settled is the first step at which a measure had gone nine tenths of the way to its final level.
func (l learned) settled(of measure) int64 {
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
