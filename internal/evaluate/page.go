package evaluate

import (
	"slices"

	"github.com/berth/berth/internal/report"
)

// Bars charts one metric of every policy.
func (c *Comparison) Bars(title, metric string) report.Chart {
	chart := report.Chart{Title: title, X: words(metric)}
	for _, r := range c.Results {
		chart.Bars = append(chart.Bars, report.Bar{Name: r.Policy, Value: r.Metrics[metric]})
	}
	return chart
}

// Page is the comparison as a report for someone whose policy today is present.
func (c *Comparison) Page(present string) *report.Page {
	page := &report.Page{Title: "Berth: policies for " + c.Scenario + " on identical arrivals", Verdict: c.Verdict(present), Tables: c.Tables()}
	shown := []*Result{c.subject()}
	for _, r := range []*Result{c.Find(present), c.BestHeuristic(shown[0].Policy)} {
		if r != nil && !slices.ContainsFunc(shown, func(other *Result) bool { return other.Policy == r.Policy }) {
			shown = append(shown, r)
		}
	}
	if chart := c.hostsOverTime(shown); chart.Lines != nil {
		page.Charts = append(page.Charts, chart)
	}
	for _, name := range c.Names {
		if name == c.goal() || name == "energy_kwh" || slices.Contains(faults, name) {
			page.Charts = append(page.Charts, c.Bars(words(name)+", by policy", name))
		}
	}
	return page
}

// hostsOverTime has no lines if the scenario keeps no such series.
func (c *Comparison) hostsOverTime(shown []*Result) report.Chart {
	chart, hours := report.Chart{Title: "hosts in use over time", X: "hours", Y: "hosts"}, shown[0].Metrics["span_hours"]
	add := func(name string, hostHours []float64) {
		line, width := report.Line{Name: name}, hours/float64(len(hostHours))
		for i, value := range hostHours {
			line.X, line.Y = append(line.X, (float64(i)+0.5)*width), append(line.Y, value/width)
		}
		if hours > 0 && hostHours != nil {
			chart.Lines = append(chart.Lines, line)
		}
	}
	for _, r := range shown {
		add(r.Policy, r.Series("host_hours"))
	}
	add("lower bound", shown[0].Series("lower_bound_host_hours"))
	return chart
}
