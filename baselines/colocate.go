package baselines

import (
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// The first two look ahead on the online forecast. The rest are the AC-TS paper's, and do not.
var colocating = []Baseline{
	ranking("colocate", "critical-first", criticalFirst, rule(aligned).score, true),
	ranking("colocate", "longest-first", rule(longest).score, rule(aligned).score, true),
	pure("colocate", "first-fit", firstFit),
	stateful("colocate", "random", random),
	ranking("colocate", "shortest-first", rule(shortest).score, firstFit, false),
	ranking("colocate", "least-cost-first", rule(cheapest).score, firstFit, false),
	stateful("colocate", "round-robin", roundRobin),
}

func aligned(s *cluster.State, a cluster.Action) float32 { return 16 * feature.Alignment(s, a) }

func longest(_ *cluster.State, a cluster.Action) float32 { return float32(a.Task.Duration.Value) }

func shortest(_ *cluster.State, a cluster.Action) float32 { return -float32(a.Task.Duration.Value) }

func cheapest(s *cluster.State, a cluster.Action) float32 {
	cpu, other := feature.Shares(s, a.Task)
	return -feature.LogCost(a.Task, cpu, other)
}

// criticalFirst starts the tasks that would outlast the rest of the work, longest first. Otherwise it
// takes the cheapest, which moves the queue along and so brings long tasks in the backlog into view.
func criticalFirst(d *decide.Decision, scores []float32) {
	remaining, _ := feature.Remaining(d.State)
	for i, a := range d.Actions {
		if scores[i] = cheapest(d.State, a); a.Task.Duration.Value >= feature.Critical*remaining {
			scores[i] = feature.LogSeconds(a.Task.Duration.Value) / 8
		}
	}
}
