package reproduce

import (
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/report"
)

// sweepChart draws a metric of every policy over a series of experiments.
func (r *run) sweepChart(title, x string, metric scenario.Measure, at []float64, sweep []experiment) {
	chart := report.Chart{Title: title, X: x, Y: evaluate.Axis(metric)}
	for _, result := range sweep[0].Results {
		line := report.Line{Name: result.Policy, X: at}
		for _, c := range sweep {
			line.Y = append(line.Y, c.Find(result.Policy).Mean(metric))
		}
		chart.Lines = append(chart.Lines, line)
	}
	r.charts = append(r.charts, chart)
}

// bars charts a metric of every policy, and picks out the paper's.
func (x experiment) bars(title string, metric scenario.Measure, policy string) report.Chart {
	return x.Bars(title, metric, evaluate.Roles{policy: report.Subject})
}

// curveChart draws a reading over the training of each team, as the mean of its members.
func (r *run) curveChart(title, y string, of reading, teams ...*team) {
	chart := report.Chart{Title: title, X: "training steps", Y: y, Floating: true}
	for _, t := range teams {
		points := len(t.members[0].curve)
		for _, m := range t.members {
			points = min(points, len(m.curve))
		}
		line := report.Line{Name: t.name}
		for i := range points {
			line.X = append(line.X, t.each(func(m member) float64 { return float64(m.curve[i].Steps) }).mean())
			line.Y = append(line.Y, t.each(func(m member) float64 { return of(m.curve[i]) }).mean())
		}
		chart.Lines = append(chart.Lines, line)
	}
	r.charts = append(r.charts, chart)
}
