package baselines

import (
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// The first two look ahead on the online forecast. The rest are the AC-TS paper's, and do not.
var colocating = []Baseline{
	ranking("colocate", "critical-first", criticalFirst, each(aligned), feature.LastingHosts),
	ranking("colocate", "longest-first", each(longest), each(aligned), feature.LastingHosts),
	pure("colocate", "first-fit", firstFit),
	stateful("colocate", "random", random),
	ranking("colocate", "shortest-first", each(shortest), firstFit, feature.NeverWait),
	ranking("colocate", "least-cost-first", each(cheapest), firstFit, feature.NeverWait),
	stateful("colocate", "round-robin", roundRobin),
}

func aligned(d *decide.Decision, a cluster.Action) float32 { return 16 * feature.Alignment(d.State, a) }

func longest(_ *decide.Decision, a cluster.Action) float32 { return float32(a.Task.Lifetime.Seconds) }

func shortest(_ *decide.Decision, a cluster.Action) float32 { return -float32(a.Task.Lifetime.Seconds) }

func cheapest(d *decide.Decision, a cluster.Action) float32 {
	cpu, other := feature.Shares(d.State, a.Task.Request)
	return -feature.LogCost(a.Task, cpu, other)
}

// criticalFirst starts the tasks that would outlast the rest of the work, longest first. Otherwise it takes the
// cheapest, which moves the queue along and so brings long tasks in the backlog into view.
func criticalFirst(d *decide.Decision, scores []float32) {
	remaining, _ := feature.Remaining(&d.Input)
	for i, a := range d.Actions {
		if seconds := a.Task.Lifetime.Seconds; seconds >= feature.Critical*remaining {
			scores[i] = feature.LogSeconds(seconds) / 8
		} else {
			scores[i] = cheapest(d, a)
		}
	}
}
