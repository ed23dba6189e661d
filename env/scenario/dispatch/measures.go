package dispatch

import "github.com/berth/berth/env/scenario"

// These are the measures that only this scenario reports.
var (
	UtilisationDeviationPercent = scenario.LowerIsBetter.Measure("utilisation_deviation_percent")
	Refusals                    = scenario.Fault.Measure("refusals")
)
