package evaluate

import (
	"strings"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/internal/report"
)

// Roles gives the part that some policies play in a report, by their names.
type Roles map[string]report.Role

// Bars charts one metric of every policy.
func (c *Comparison) Bars(title string, m scenario.Measure, roles Roles) report.Chart {
	chart := report.Chart{Title: title}
	_, symbol := unitOf(m)
	chart.X = strings.TrimSpace(symbol)
	for _, r := range c.Results {
		chart.Bars = append(chart.Bars, report.Bar{Name: r.Policy, Role: roles[r.Policy], Value: r.Mean(m)})
	}
	return chart
}

// Page is the comparison as a report for someone whose policy today is present.
func (c *Comparison) Page(present Rival) *report.Page {
	tables := c.Tables()
	tables[0].Notes = []string{"Means over the runs:"}
	page := &report.Page{
		Title:   "Berth: policies compared on the same jobs",
		Verdict: c.Verdict(present),
		Lead:    []report.Section{{Heading: "What was assumed", Tables: []output.Table{{Notes: c.assumptions()}}}},
		Details: []report.Section{{Heading: "Each policy", Tables: tables}},
	}
	judged, roles := []*Result{c.subject()}, Roles{c.subject().Policy: report.Subject}
	for _, rival := range c.rivals(present) {
		judged = append(judged, c.Find(rival.Policy))
		roles[rival.Policy] = report.BestFree
		if rival.Policy == present.Policy {
			roles[rival.Policy] = report.Present
		}
	}
	if chart := hostsOverTime(judged, roles); chart.Lines != nil {
		page.Charts = append(page.Charts, chart)
	}
	for _, m := range c.Measures {
		if m == c.goal() || m == scenario.EnergyKWh || m.Sense == scenario.Fault {
			page.Charts = append(page.Charts, c.Bars(Words(m)+" (less is better)", m, roles))
		}
	}
	return page
}

// assumptions is the notes without the caveats, which the verdict has.
func (c *Comparison) assumptions() []string { return c.Notes[:len(c.Notes)-len(c.Caveats)] }

// hostsOverTime has no lines if the scenario keeps no such series.
func hostsOverTime(results []*Result, roles Roles) report.Chart {
	chart := report.Chart{Title: "Hosts in use over time", X: "hours", Y: "hosts"}
	hours := results[0].Mean(scenario.SpanHours)
	add := func(name string, role report.Role, hostHours []float64) {
		if hours == 0 || hostHours == nil {
			return
		}
		line, width := report.Line{Name: name, Role: role}, hours/float64(len(hostHours))
		for i, value := range hostHours {
			line.X = append(line.X, (float64(i)+0.5)*width)
			line.Y = append(line.Y, value/width)
		}
		chart.Lines = append(chart.Lines, line)
	}
	for _, r := range results {
		add(r.Policy, roles[r.Policy], r.Series(scenario.HostHours))
	}
	add(string(report.Bound), report.Bound, results[0].Series(scenario.LowerBoundHostHours))
	return chart
}
