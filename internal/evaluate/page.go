package evaluate

import (
	"strings"

	"github.com/berth/berth/internal/report"
)

// Bars charts one metric of every policy.
func (c *Comparison) Bars(title, metric string) report.Chart {
	chart := report.Chart{Title: title, X: strings.ReplaceAll(metric, "_", " ")}
	for _, r := range c.Results {
		chart.Bars = append(chart.Bars, report.Bar{Name: r.Policy, Value: r.Metrics[metric]})
	}
	return chart
}
