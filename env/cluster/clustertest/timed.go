package clustertest

import "github.com/berth/berth/env/cluster"

// VM returns a host of one resource that runs one task at a time.
func VM(id string, speed, busyUntil float64) cluster.Listing {
	vm := Host(id, cluster.Vector{cluster.Unit})
	vm.Queue = &cluster.Queue{Speed: cluster.Some(speed), BusyUntil: cluster.Some(busyUntil)}
	return vm
}

// Job returns a task for a VM.
func Job(id string, length, born, deadline float64) *cluster.Task {
	job := Task(id, 0)
	job.Born = cluster.Some(born)
	job.Work = &cluster.Work{Length: cluster.Some(length), Deadline: cluster.Some(deadline)}
	return job
}

// Lasting returns a task that states its lifetime.
func Lasting(id string, seconds float64, request ...int64) *cluster.Task {
	return &cluster.Task{ID: id, Request: request, Lifetime: cluster.Lasting(seconds)}
}

// Online returns a host with a forecast added, in steps of ten seconds.
func Online(host cluster.Listing, steps ...cluster.Vector) cluster.Listing {
	host.Online = &cluster.Forecast{StepSeconds: 10, Steps: steps}
	return host
}

// Sampled returns a copy of a task with a history of CPU use, oldest first.
func Sampled(t *cluster.Task, samples ...float32) *cluster.Task {
	sampled := *t
	sampled.Usage = &cluster.Usage{History: cluster.NewHistory(samples)}
	return &sampled
}
