package feature

import (
	"math"

	"github.com/berth/berth/env/cluster"
)

// The columns of ColocateV1.
const (
	batchIsNext = iota
	batchLogDuration
	batchDurationOverRemaining
	batchCritical
	batchLogCost
	batchCPUShare
	batchOtherShare
	batchBacklogShare
	batchLogRemaining
	batchOtherPressure
	batchEasesPressure
	batchLogSlack
	batchFleetTilt
	batchAlignment
	batchLeftMin
	batchLeftMax
	batchAheadMin
	batchWidth
)

// ColocateV1 describes a waiting batch task against the work that is left, or a host for it.
var ColocateV1 = &Schema{
	Name:    "colocate",
	Version: 1,
	Columns: []string{
		batchIsNext:                "is_next",
		batchLogDuration:           "log_duration",
		batchDurationOverRemaining: "duration_over_remaining",
		batchCritical:              "critical",
		batchLogCost:               "log_cost",
		batchCPUShare:              "cpu_share",
		batchOtherShare:            "other_share",
		batchBacklogShare:          "backlog_share",
		batchLogRemaining:          "log_remaining",
		batchOtherPressure:         "other_pressure",
		batchEasesPressure:         "eases_pressure",
		batchLogSlack:              "log_slack",
		batchFleetTilt:             "fleet_tilt",
		batchAlignment:             "alignment",
		batchLeftMin:               "left_min",
		batchLeftMax:               "left_max",
		batchAheadMin:              "ahead_min",
	},
	Shortlist: LastingHosts,
	Fill:      fillColocateV1,
}

type batchRow = [batchWidth]float32

// Critical is the share of the remaining time from which a task's run time decides the makespan.
const Critical = 0.9

func fillColocateV1(m *Matrix, in *Input) {
	clear(m.Data)
	var remaining, backlog float64
	var pressure, tilt float32
	if len(in.Actions) > 0 && in.Actions[0].Verb == cluster.Next {
		remaining, backlog = Remaining(in)
		pressure, tilt = imbalance(in)
	}
	for i, a := range in.Actions {
		row, seconds := (*batchRow)(m.Row(i)), a.Task.Lifetime.Seconds
		cpu, other := Shares(in.State, a.Task.Request)
		row[batchLogDuration] = LogSeconds(seconds) / octaves
		row[batchCPUShare] = 2 * root(cpu)
		row[batchOtherShare] = 2 * root(other)
		if a.Verb != cluster.Next {
			fillBatchHost(row, in.State, a)
			continue
		}
		row[batchIsNext] = 1
		row[batchDurationOverRemaining] = float32(lesser(seconds/remaining, 2))
		row[batchCritical] = flag(seconds >= Critical*remaining)
		row[batchLogCost] = LogCost(a.Task, cpu, other)
		row[batchBacklogShare] = float32(backlog)
		row[batchLogRemaining] = LogSeconds(remaining) / octaves
		row[batchOtherPressure] = pressure
		row[batchEasesPressure] = 8 * (cpu - other) * (pressure - tilt)
		row[batchLogSlack] = LogSeconds(remaining-seconds) / octaves
		row[batchFleetTilt] = tilt
	}
}

func fillBatchHost(row *batchRow, s *cluster.State, a cluster.Action) {
	row[batchAlignment] = 16 * Alignment(s, a)
	row[batchLeftMin] = 1
	row[batchAheadMin] = 1
	free, ahead := s.Free(a.Host), s.FreeFor(a.Host, a.Task.Lifetime.Seconds)
	for r, perUnit := range s.Shape(a.Host).PerUnit {
		if perUnit == 0 {
			continue
		}
		left := root(float32(max(free[r]-a.Task.Request[r], 0)) * perUnit)
		leftAhead := root(float32(max(ahead[r]-a.Task.Request[r], 0)) * perUnit)
		row[batchLeftMin] = lesser(row[batchLeftMin], left)
		row[batchLeftMax] = greater(row[batchLeftMax], left)
		row[batchAheadMin] = lesser(row[batchAheadMin], leftAhead)
	}
}

// Remaining estimates the seconds until all work is done, were it spread evenly over the CPU that online services
// leave now. It also returns the share of that work that is in the backlog.
func Remaining(in *Input) (seconds, backlog float64) {
	s := in.State
	if len(s.Resources) == 0 {
		return 1, 0
	}
	// Each term is rounded, since whole numbers add up to the same in any order.
	work, capacity := math.Round(in.BacklogCPUSeconds.Value), 0.0
	for _, t := range in.Waiting {
		work += math.Round(float64(t.Request[s.CPU]) * t.Lifetime.Seconds)
	}
	for _, h := range s.Hosts() {
		capacity += float64(s.Free(h)[s.CPU])
		for _, running := range s.Tasks(h) {
			cpu := float64(running.Request[s.CPU])
			work += math.Round(cpu * greater(running.End().Or(s.Now)-s.Now, 1))
			capacity += cpu
		}
	}
	return greater(work/greater(capacity, 1), 1), in.BacklogCPUSeconds.Value / greater(work, 1)
}

// Shares returns some amounts over the largest host's: that of CPU, and the highest of the others.
func Shares(s *cluster.State, amounts cluster.Vector) (cpu, other float32) {
	for r, amount := range amounts {
		share := lesser(float32(amount)/float32(max(s.Largest(r), 1)), 1)
		if r == s.CPU {
			cpu = share
		} else {
			other = greater(other, share)
		}
	}
	return cpu, other
}

// Alignment is the dot product of a task's request and a host's free resources, in shares of its capacity.
func Alignment(s *cluster.State, a cluster.Action) (product float32) {
	free, perUnit := s.Free(a.Host), s.Shape(a.Host).PerUnit
	for r, request := range a.Task.Request {
		product += float32(request) * perUnit[r] * float32(free[r]) * perUnit[r]
	}
	return product
}

// LogCost is the logarithm of a task's run time times its shares, scaled to about 0 to 1.
func LogCost(t *cluster.Task, cpu, other float32) float32 {
	return LogSeconds(16*t.Lifetime.Seconds*float64(cpu+other)) / 12
}

// imbalance compares the other resources with CPU, from -1 to 1: in the work that waits, and in what is free now.
func imbalance(in *Input) (work, free float32) {
	var cpuWork, otherWork, cpuFree, otherFree float64
	for _, t := range in.Waiting {
		cpu, other := Shares(in.State, t.Request)
		cpuWork += float64(cpu) * t.Lifetime.Seconds
		otherWork += float64(other) * t.Lifetime.Seconds
	}
	for _, h := range in.State.Hosts() {
		cpu, other := Shares(in.State, in.State.Free(h))
		cpuFree += float64(greater(cpu, 0))
		otherFree += float64(other)
	}
	contrast := func(a, b float64) float32 { return float32((a - b) / greater(a+b, tiny)) }
	return contrast(otherWork, cpuWork), contrast(otherFree, cpuFree)
}
