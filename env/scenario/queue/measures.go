package queue

import "github.com/berth/berth/env/scenario"

// These are the measures that only this scenario reports.
var (
	LongestWaitSeconds = scenario.LowerIsBetter.Measure("longest_wait_seconds")
	WaitedPercent      = scenario.LowerIsBetter.Measure("waited_percent")
	MeanTasksInSystem  = scenario.LowerIsBetter.Measure("mean_tasks_in_system")
	MeanQueueLength    = scenario.LowerIsBetter.Measure("mean_queue_length")
)
