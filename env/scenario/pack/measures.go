package pack

import "github.com/berth/berth/env/scenario"

// These are the measures that only this scenario reports.
var (
	StrandedPercent = scenario.Fault.Measure("stranded_percent")
	PeakHosts       = scenario.LowerIsBetter.Measure("peak_hosts")
	Tasks           = scenario.Neutral.Measure("tasks")
	Cost            = scenario.LowerIsBetter.Measure("cost")
	Rejections      = scenario.Fault.Measure("rejections")
)
