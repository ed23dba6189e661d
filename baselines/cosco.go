package baselines

import (
	"context"
	"math"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/workload"
)

// cosco is the baselines that the DR-CI paper measured, as the COSCO simulator has them. They put a new container on
// a random host and never try to empty one, so they are for judging that paper's claims and are not served.
var cosco = []Baseline{
	assigning("cosco-lr-mmt", relieving(localRegression, leastMemory)),
	assigning("cosco-mad-mc", relieving(medianDeviation, mostCorrelated)),
	assigning("cosco-pond", exploring),
}

// assigner is a heuristic that gives every task a host at once.
type assigner struct {
	name  string
	score scorer
}

func (a *assigner) Name() string { return a.name }

// AssignsAll tells planners to offer it every task on every host.
func (*assigner) AssignsAll() {}

func (a *assigner) Score(_ context.Context, d *decide.Decision, scores []float32) error {
	a.score(d, scores)
	return nil
}

func assigning(name string, build func(workload.Rand) scorer) Baseline {
	return Baseline{"consolidate", name, func(seed uint64) decide.Policy {
		return &assigner{name: name, score: build(workload.NewRand(seed, baselineStream))}
	}}
}

// These scores lie above and below every random one.
const stay, leave = 1, -1

// presentHosts gives the host of each task that runs.
func presentHosts(s *cluster.State) map[*cluster.Task]cluster.HostIndex {
	hosts := map[*cluster.Task]cluster.HostIndex{}
	for _, h := range s.Hosts() {
		for _, running := range s.Tasks(h) {
			hosts[running.Task] = h
		}
	}
	return hosts
}

// relieving moves one task off each overloaded host, to a random one.
func relieving(keep, evict rule) func(workload.Rand) scorer {
	return func(r workload.Rand) scorer {
		return func(d *decide.Decision, scores []float32) {
			present, leaving := presentHosts(d.State), evictees(d, keep, evict)
			for i, a := range d.Actions {
				host, runs := present[a.Task]
				switch {
				case !runs || host != a.Host:
					scores[i] = r.Float32()
				case leaving[host] == a.Task:
					scores[i] = leave
				default:
					scores[i] = stay
				}
			}
		}
	}
}

// evictees gives the task that should leave each overloaded host.
func evictees(d *decide.Decision, keep, evict rule) map[cluster.HostIndex]*cluster.Task {
	leaving := map[cluster.HostIndex]*cluster.Task{}
	for _, h := range d.State.Hosts() {
		if d.State.Empty(h) || keep(d, cluster.Action{Verb: cluster.Keep, Host: h}) >= 0 {
			continue
		}
		highest := float32(math.Inf(-1))
		for _, running := range d.State.Tasks(h) {
			if score := evict(d, cluster.Action{Verb: cluster.Evict, Task: running.Task, Host: h}); score > highest {
				highest = score
				leaving[h] = running.Task
			}
		}
	}
	return leaving
}

// exploring is COSCO's POND. Its reward hardly depends on the host, so its confidence bound only sends a task, now and
// then, to a host that the task has not been on.
func exploring(r workload.Rand) scorer {
	const moveChance = 0.04
	type visit struct {
		task string
		host cluster.HostIndex
	}
	visited := map[visit]bool{}
	return func(d *decide.Decision, scores []float32) {
		present := presentHosts(d.State)
		for i, a := range d.Actions {
			host, runs := present[a.Task]
			here := runs && host == a.Host
			if here {
				visited[visit{a.Task.ID, host}] = true
			}
			switch {
			case here && !r.Chance(moveChance):
				scores[i] = stay
			case visited[visit{a.Task.ID, a.Host}]:
				scores[i] = leave
			default:
				scores[i] = r.Float32()
			}
		}
	}
}
