package rules

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// Colocate runs batch tasks in what online services leave free.
var Colocate = &decide.Rules{
	Scenario: "colocate", Schema: feature.Colocate, Paper: feature.ACTS, Heuristic: "critical-first", Usual: "first-fit", Ranked: true, Waits: true,
	Needs: func(s *cluster.State, tasks []*cluster.Task) error {
		if !s.BacklogCPUSeconds.Known {
			return errors.New("backlog_cpu_seconds is missing: give 0 if no work waits behind these tasks")
		}
		return missing(s, tasks, forecast, duration)
	},
}

// Dispatch sends each task to the queue of a VM. lengthWeight is the paper's ω: the weight of
// length, against the deadline, in the order of tasks that come together.
func Dispatch(lengthWeight float64) *decide.Rules {
	return &decide.Rules{
		Scenario: "dispatch", Schema: feature.Dispatch, Paper: feature.DDPG, Heuristic: "earliest-finish", Usual: "round-robin", Serial: true, Admit: admit,
		Needs: func(s *cluster.State, tasks []*cluster.Task) error {
			return cmp.Or(missing(s, tasks, speed, backlog, length), typed(s, tasks))
		},
		Order: func(s *cluster.State, tasks []*cluster.Task) {
			longest, latest := math.SmallestNonzeroFloat64, math.SmallestNonzeroFloat64
			for _, t := range tasks {
				longest, latest = max(longest, t.Length.Value), max(latest, t.Deadline.Or(s.Now)-s.Now)
			}
			sortBy(tasks, func(t *cluster.Task) float64 {
				if !t.Deadline.Known {
					return lengthWeight*t.Length.Value/longest + 1 - lengthWeight
				}
				return lengthWeight*t.Length.Value/longest + (1-lengthWeight)*(t.Deadline.Value-s.Now)/latest
			})
		},
	}
}

// admit refuses a task that would miss its deadline even on its best host with no wait.
func admit(s *cluster.State, t *cluster.Task) string {
	fastest, left := math.Inf(1), t.Deadline.Or(math.Inf(1))-s.Now
	for host := range s.Hosts {
		if cause, _ := s.Check(t, host); cause == cluster.Fits {
			if fastest = min(fastest, s.Service(t, host)); fastest <= left {
				return ""
			}
		}
	}
	return fmt.Sprintf("cannot meet its deadline: it is %.4g s away, and the fastest host needs %.4g s", left, fastest)
}

// Queue keeps tasks in one queue until a VM is free. Unless a policy ranks them, they go by QTPRL's
// equation 13: a weighted sum of levels 1 to 3 for shortness, urgency and age. The thresholds between
// levels are the terciles of the waiting tasks.
func Queue(weights [3]float64) *decide.Rules {
	return &decide.Rules{
		Scenario: "queue", Schema: feature.Queue, Paper: feature.QTPRL, Heuristic: "length-age", Usual: "fcfs", Serial: true, Waits: true, Ranked: true,
		Needs: func(s *cluster.State, tasks []*cluster.Task) error {
			return cmp.Or(missing(s, tasks, speed, backlog, length, age, deadline), typed(s, tasks))
		},
		Order: func(_ *cluster.State, tasks []*cluster.Task) {
			keys := func(t *cluster.Task) [3]float64 { return [3]float64{t.Length.Value, t.Deadline.Value, t.Born.Value} }
			var thresholds [3][2]float64
			values := make([]float64, len(tasks))
			for k := range thresholds {
				for i, t := range tasks {
					values[i] = keys(t)[k]
				}
				slices.Sort(values)
				thresholds[k] = [2]float64{values[(len(values)-1)/3], values[2*(len(values)-1)/3]}
			}
			sortBy(tasks, func(t *cluster.Task) (lateness float64) {
				for k, value := range keys(t) {
					for _, threshold := range thresholds[k] {
						if value > threshold {
							lateness += weights[k]
						}
					}
				}
				return lateness
			})
		},
	}
}

func sortBy(tasks []*cluster.Task, key func(*cluster.Task) float64) {
	slices.SortStableFunc(tasks, func(a, b *cluster.Task) int { return cmp.Compare(key(a), key(b)) })
}
