package pack

import "github.com/berth/berth/env/scenario"

// These are the measures that only this scenario reports.
var (
	StrandedPercent    = scenario.Fault.Measure("stranded_percent")
	PeakHosts          = scenario.LowerIsBetter.Measure("peak_hosts")
	Tasks              = scenario.Neutral.Measure("tasks")
	Cost               = scenario.LowerIsBetter.Measure("cost")
	Moves              = scenario.Neutral.Measure("moves")
	HostHoursWithMoves = scenario.LowerIsBetter.Measure("host_hours_with_moves")
	CostWithMoves      = scenario.LowerIsBetter.Measure("cost_with_moves")
	Rejections         = scenario.Fault.Measure("rejections")
)
