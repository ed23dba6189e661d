package feature

import (
	"math"
	"strconv"

	"github.com/berth/berth/env/cluster"
)

// Colocate describes a waiting batch task against the work that is left, or a host for it.
var Colocate = &Schema{
	Name:    "colocate",
	Version: 1,
	Columns: []string{
		"is_next", "log_duration", "duration_over_remaining", "critical", "log_cost", "cpu_share", "other_share", "backlog_share", "log_remaining",
		"other_pressure", "eases_pressure", "log_slack", "fleet_tilt",
		"alignment", "left_min", "left_max", "ahead_min",
	},
	Fill: encodeColocate,
}

// Remaining estimates the seconds until all work is done, were it spread evenly over the CPU that
// online services leave now. It also returns the share of that work that is in the backlog.
func Remaining(s *cluster.State) (seconds, backlog float64) {
	if len(s.Resources) == 0 {
		return 1, 0
	}
	// Whole numbers add up to the same in any order.
	work, capacity := math.Round(s.BacklogCPUSeconds.Value), 0.0
	for _, t := range s.Waiting {
		work += math.Round(float64(t.Request[s.CPU]) * t.Duration.Value)
	}
	for i := range s.Hosts {
		capacity += float64(s.Free(i)[s.CPU])
		for _, t := range s.Hosts[i].Tasks {
			work += math.Round(float64(t.Request[s.CPU]) * greater(t.End.Or(s.Now)-s.Now, 1))
			capacity += float64(t.Request[s.CPU])
		}
	}
	return greater(work/greater(capacity, 1), 1), s.BacklogCPUSeconds.Value / greater(work, 1)
}

// Shares returns a task's request over the largest host's: of CPU, and the highest of the others.
func Shares(s *cluster.State, t *cluster.Task) (cpu, other float32) {
	for r, request := range t.Request {
		if share := lesser(float32(request)/float32(max(s.Largest(r), 1)), 1); r == s.CPU {
			cpu = share
		} else {
			other = greater(other, share)
		}
	}
	return cpu, other
}

// Alignment is the dot product of a task's request and a host's free resources, in shares of its capacity.
func Alignment(s *cluster.State, a cluster.Action) (product float32) {
	free, perUnit := s.Free(int(a.Host)), s.Shape(int(a.Host)).PerUnit
	for r, request := range a.Task.Request {
		product += float32(request) * perUnit[r] * float32(free[r]) * perUnit[r]
	}
	return product
}

func encodeColocate(m *Matrix, s *cluster.State, actions []cluster.Action) {
	clear(m.Data)
	var remaining, backlog float64
	var pressure, tilt float32
	for i, a := range actions {
		row, t := (*[17]float32)(m.Row(i)), a.Task
		cpu, other := Shares(s, t)
		row[1], row[5], row[6] = LogSeconds(t.Duration.Value)/8, 2*root(cpu), 2*root(other)
		if a.Kind == cluster.Next {
			if i == 0 {
				remaining, backlog = Remaining(s)
				pressure, tilt = imbalance(s)
			}
			row[0], row[2], row[3] = 1, float32(lesser(t.Duration.Value/remaining, 2)), flag(t.Duration.Value >= Critical*remaining)
			row[4], row[7], row[8] = LogCost(t, cpu, other), float32(backlog), LogSeconds(remaining)/8
			row[9], row[10], row[12] = pressure, 8*(cpu-other)*(pressure-tilt), tilt
			row[11] = LogSeconds(remaining-t.Duration.Value) / 8
			continue
		}
		row[13], row[14], row[16] = 16*Alignment(s, a), 1, 1
		free, ahead := s.Free(int(a.Host)), s.FreeFor(int(a.Host), t.Duration.Value)
		for r, perUnit := range s.Shape(int(a.Host)).PerUnit {
			if left := root(float32(free[r]-t.Request[r]) * perUnit); perUnit > 0 {
				row[14], row[15] = lesser(row[14], left), greater(row[15], left)
				row[16] = lesser(row[16], root(greater(float32(ahead[r]-t.Request[r])*perUnit, 0)))
			}
		}
	}
}

// imbalance compares the other resources with CPU, each from -1 to 1: in the work that waits, and in
// what is free now.
func imbalance(s *cluster.State) (work, free float32) {
	var sums [4]float64
	for _, t := range s.Waiting {
		cpu, other := Shares(s, t)
		sums[0], sums[1] = sums[0]+float64(other)*t.Duration.Value, sums[1]+float64(cpu)*t.Duration.Value
	}
	for host := range s.Hosts {
		cpu, other := Shares(s, &cluster.Task{Request: s.Free(host)})
		sums[2], sums[3] = sums[2]+float64(other), sums[3]+float64(greater(cpu, 0))
	}
	return float32((sums[0] - sums[1]) / greater(sums[0]+sums[1], tiny)), float32((sums[2] - sums[3]) / greater(sums[2]+sums[3], tiny))
}

// Critical is the share of the remaining time from which a task's run time decides the makespan.
const Critical = 0.9

// LogCost is the logarithm of a task's run time times its shares, scaled to about 0 to 1.
func LogCost(t *cluster.Task, cpu, other float32) float32 {
	return LogSeconds(16*t.Duration.Value*float64(cpu+other)) / 12
}

// ACTSQueue is how many waiting tasks AC-TS's network sees.
const ACTSQueue = 200

// ACTS is the state of the AC-TS paper: each server's free resources, and the request, wait and run
// time of each task in the queue, the present one first. Rows are the servers and then "wait". The
// queue's values are laid end to end across the columns after the first two.
func ACTS(hosts int) *Schema {
	const perTask, longest = 4, 1000
	spread := (ACTSQueue*perTask + hosts) / (hosts + 1)
	return &Schema{
		Name: "ac-ts", Version: 1, Columns: append([]string{"free_cpu", "free_other"}, numbered("queue", spread)...), Hosts: hosts, Rows: hosts + 1,
		Fill: func(m *Matrix, s *cluster.State, actions []cluster.Action) {
			clear(m.Data)
			for host := range s.Hosts {
				m.Row(host)[0], m.Row(host)[1] = Shares(s, &cluster.Task{Request: s.Free(host)})
			}
			for i, t := range s.Waiting[:min(len(s.Waiting), ACTSQueue)] {
				cpu, other := Shares(s, t)
				for k, value := range [perTask]float32{cpu, other, float32(s.Now-t.Born.Or(s.Now)) / longest, float32(t.Duration.Value) / longest} {
					m.Row((i*perTask + k) / spread)[2+(i*perTask+k)%spread] = value
				}
			}
			hostRows(m, actions)
		},
	}
}

func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + "_" + strconv.Itoa(i)
	}
	return names
}

// hostRows gives each action its host's row, and "wait" the last.
func hostRows(m *Matrix, actions []cluster.Action) {
	for i, a := range actions {
		if m.Candidates[i] = a.Host; a.Kind == cluster.Wait {
			m.Candidates[i] = int32(m.Rows - 1)
		}
	}
}
