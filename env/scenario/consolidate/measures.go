package consolidate

import "github.com/berth/berth/env/scenario"

// These are the measures that only this scenario reports.
var (
	HostsAfter                = scenario.LowerIsBetter.Measure("hosts_after")
	HostsBefore               = scenario.Neutral.Measure("hosts_before")
	LowerBoundHosts           = scenario.Neutral.Measure("lower_bound_hosts")
	ExcessPercent             = scenario.LowerIsBetter.Measure("excess_percent")
	Migrations                = scenario.LowerIsBetter.Measure("migrations")
	SavedWatts                = scenario.HigherIsBetter.Measure("saved_watts")
	LowerBoundEnergyKWh       = scenario.Neutral.Measure("lower_bound_energy_kwh")
	OverloadedTimePercent     = scenario.Fault.Measure("overloaded_time_percent")
	SLAVPPM                   = scenario.LowerIsBetter.Measure("slav_ppm")
	DecisionMilliseconds      = scenario.LowerIsBetter.Measure("decision_ms")
	MeanIntervalEnergyKWh     = scenario.LowerIsBetter.Measure("mean_interval_energy_kwh")
	LowerBoundResponseSeconds = scenario.Neutral.Measure("lower_bound_response_seconds")
	TasksDone                 = scenario.HigherIsBetter.Measure("tasks_done")
	UnplacedTasks             = scenario.Fault.Measure("unplaced_tasks")
)
