package scenario

// These are the measures that several scenarios report, or that reports draw. The rest are in the scenarios' packages.
var (
	HostHours           = LowerIsBetter.Measure("host_hours")
	LowerBoundHostHours = Neutral.Measure("lower_bound_host_hours")
	SpanHours           = Neutral.Measure("span_hours")
	EnergyKWh           = LowerIsBetter.Measure("energy_kwh")
	MeanResponseSeconds = LowerIsBetter.Measure("mean_response_seconds")
	MeanWaitSeconds     = LowerIsBetter.Measure("mean_wait_seconds")
	UtilisationPercent  = HigherIsBetter.Measure("utilisation_percent")
	MissedDeadlines     = Fault.Measure("missed_deadlines")
)
