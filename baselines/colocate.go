package baselines

import (
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// The first three look ahead on the online forecast. The rest are the AC-TS paper's, and do not.
var colocating = []Baseline{
	picky(ranking("colocate", "tight-fit", shortThenLong, tightFit, feature.LastingHostsOrWait)),
	ranking("colocate", "critical-first", criticalFirst, each(aligned), feature.LastingHosts),
	ranking("colocate", "longest-first", each(longest), each(aligned), feature.LastingHosts),
	pure("colocate", "first-fit", firstFit),
	stateful("colocate", "random", random),
	ranking("colocate", "shortest-first", each(shortest), firstFit, feature.NeverWait),
	ranking("colocate", "least-cost-first", each(cheapest), firstFit, feature.NeverWait),
	stateful("colocate", "round-robin", roundRobin),
}

func aligned(d *decide.Decision, a cluster.Action) float32 { return 16 * feature.Alignment(d.State, a) }

// picky lets a baseline pass over tasks.
func picky(b Baseline) Baseline {
	build := b.New
	b.New = func(seed uint64) decide.Policy { return passingOver{build(seed)} }
	return b
}

type passingOver struct{ decide.Policy }

func (passingOver) PassesOver() bool        { return true }
func (p passingOver) Unwrap() decide.Policy { return p.Policy }

// shortThenLong starts first the tasks that would last for most of the remaining time. Otherwise it takes the shortest
// while there is a backlog, which brings that into view, and the longest once all is in view.
func shortThenLong(d *decide.Decision, scores []float32) {
	const critical = 0.75
	remaining, backlog := feature.Remaining(&d.Input)
	for i, a := range d.Actions {
		seconds := a.Task.Lifetime.Seconds
		scores[i] = feature.LogSeconds(seconds)
		if backlog > 0 && seconds < critical*remaining {
			scores[i] = -scores[i]
		}
	}
}

// tightFit minds what a host that is nearly full would be left with. It passes over a task that would leave too much
// wherever it went.
func tightFit(d *decide.Decision, scores []float32) {
	// Both are in tasks of the mean size.
	const nearlyFull, mostWaste = 2, 0.25
	behind := feature.SampleBehind(&d.Input)
	for i, a := range d.Actions {
		if a.Verb == cluster.Wait {
			scores[i] = -mostWaste
			continue
		}
		room := behind.Room(d.State, a)
		scores[i] = aligned(d, a)/100 - room.LastLeft()*max(0, 1-room.Tasks()/nearlyFull)
	}
}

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
