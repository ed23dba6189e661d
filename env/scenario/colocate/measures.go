package colocate

import "github.com/berth/berth/env/scenario"

// These are the measures that only this scenario reports.
var (
	MakespanSeconds           = scenario.LowerIsBetter.Measure("makespan_seconds")
	LowerBoundMakespanSeconds = scenario.Neutral.Measure("lower_bound_makespan_seconds")
	CPUUtilisationPercent     = scenario.HigherIsBetter.Measure("cpu_utilisation_percent")
	MemoryUtilisationPercent  = scenario.HigherIsBetter.Measure("memory_utilisation_percent")
	Kills                     = scenario.Fault.Measure("kills")
	UnfinishedTasks           = scenario.Fault.Measure("unfinished_tasks")
)
