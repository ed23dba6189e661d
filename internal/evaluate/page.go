package evaluate

import (
	"slices"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/report"
)

// Bars charts one metric of every policy.
func (c *Comparison) Bars(title string, m scenario.Measure) report.Chart {
	chart := report.Chart{Title: title, X: Words(m)}
	for _, r := range c.Results {
		chart.Bars = append(chart.Bars, report.Bar{Name: r.Policy, Value: r.Mean(m)})
	}
	return chart
}

// Page is the comparison as a report for someone whose policy today is present.
func (c *Comparison) Page(present string) *report.Page {
	page := &report.Page{
		Title:   "Berth: policies for " + c.Scenario + " on identical arrivals",
		Verdict: c.Verdict(present),
		Tables:  c.Tables(),
	}
	if chart := hostsOverTime(c.judged(present)); chart.Lines != nil {
		page.Charts = append(page.Charts, chart)
	}
	for _, m := range c.Measures {
		if m == c.goal() || m == scenario.EnergyKWh || m.Sense == scenario.Fault {
			page.Charts = append(page.Charts, c.Bars(Words(m)+", by policy", m))
		}
	}
	return page
}

// judged lists the policies that the verdict names, the subject first.
func (c *Comparison) judged(present string) []*Result {
	subject := c.subject()
	results := []*Result{subject}
	for _, r := range []*Result{c.Find(present), c.BestHeuristic(subject.Policy)} {
		if r != nil && !slices.ContainsFunc(results, func(other *Result) bool { return other.Policy == r.Policy }) {
			results = append(results, r)
		}
	}
	return results
}

// hostsOverTime has no lines if the scenario keeps no such series.
func hostsOverTime(results []*Result) report.Chart {
	chart := report.Chart{Title: "hosts in use over time", X: "hours", Y: "hosts"}
	hours := results[0].Mean(scenario.SpanHours)
	add := func(name string, hostHours []float64) {
		if hours == 0 || hostHours == nil {
			return
		}
		line, width := report.Line{Name: name}, hours/float64(len(hostHours))
		for i, value := range hostHours {
			line.X = append(line.X, (float64(i)+0.5)*width)
			line.Y = append(line.Y, value/width)
		}
		chart.Lines = append(chart.Lines, line)
	}
	for _, r := range results {
		add(r.Policy, r.Series(scenario.HostHours))
	}
	add("lower bound", results[0].Series(scenario.LowerBoundHostHours))
	return chart
}
