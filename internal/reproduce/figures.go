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

// value is one policy's metric.
func value(c *evaluate.Comparison, policy, metric string) float64 {
	return c.Find(policy).Metrics[metric]
}

// change is the percentage by which a policy's metric is above another's.
func change(c *evaluate.Comparison, policy, other, metric string) float64 {
	return 100 * (value(c, policy, metric)/value(c, other, metric) - 1)
}

// lowest returns the policy with the lowest metric; with sign -1, the highest.
func lowest(c *evaluate.Comparison, metric string, sign float64, policies ...string) string {
	return slices.MinFunc(policies, func(a, b string) int { return cmp.Compare(sign*value(c, a, metric), sign*value(c, b, metric)) })
}

// wins counts the experiments in which a policy's metric is below all its rivals'; with sign -1, above.
func wins(sweep []*evaluate.Comparison, policy, metric string, sign float64, rivals ...string) (count int) {
	for _, c := range sweep {
		if sign*value(c, policy, metric) < sign*value(c, lowest(c, metric, sign, rivals...), metric) {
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

func (r *run) curveChart(title, y string, of measure, policies ...learned) {
	chart := report.Chart{Title: title, X: "training steps", Y: y}
	for _, policy := range policies {
		line := report.Line{Name: policy.Name}
		for _, p := range policy.curve {
			line.X, line.Y = append(line.X, float64(p.Steps)), append(line.Y, of(p))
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

// settled is the step at which a measure first came within a tenth of its way from the start to its final level.
func (l learned) settled(of measure) int64 {
	first, final := of(l.curve[0]), l.final(of)
	for _, p := range l.curve {
		if (of(p)-first)*math.Copysign(1, final-first) >= 0.9*math.Abs(final-first) {
			return p.Steps
		}
	}
	return l.curve[len(l.curve)-1].Steps
}
