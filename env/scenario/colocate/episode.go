package colocate

import (
	"math"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/usage"
)

// The resources, and an amount of each in whole units.
const cpu, memory = 0, 1

type amounts [2]float64

// episode has every job in the backlog at time zero.
type episode struct {
	Scenario
	fleet *workload.Fleet
	jobs  []workload.Job
	// curves is [server][tick]: what online services use.
	curves [][]cluster.Vector
	// left is what they leave in the whole fleet at each tick.
	left []amounts
	// ticks bounds the episode, and ahead is the length of a forecast.
	ticks, ahead int
	// bound is the least makespan.
	bound float64
	// paper selects the paper's reward.
	paper bool
}

func (c *Scenario) episode(r workload.Rand, tasks []task, curves [][]float32) *episode {
	e := &episode{
		Scenario: *c,
		ahead:    int(math.Ceil(c.Longest/c.Tick)) + 1,
		fleet:    &workload.Fleet{Resources: []string{"cpu", "memory"}},
	}
	work := e.addJobs(tasks)
	// Even a poor policy that starts what it can is done in a fraction of this.
	e.ticks = int(10*max(work[cpu]/c.CPUs, work[memory]/c.Memory)/float64(c.Servers)) + 4*e.ahead
	e.left = e.addServers(r, curves)
	for resource, todo := range work {
		e.bound = max(e.bound, (ticksToDo(todo, resource, e.left)-1)*c.Tick, 1)
	}
	return e
}

// ticksToDo is how long some work takes if it gets all that is left of a resource at each tick.
func ticksToDo(work float64, resource int, left []amounts) (ticks float64) {
	for tick := 0; work > 0 && tick < len(left); tick++ {
		ticks += min(1, work/left[tick][resource])
		work -= left[tick][resource]
	}
	return ticks
}

// addJobs returns the jobs' work, with run times rounded up to whole ticks.
func (e *episode) addJobs(tasks []task) (work amounts) {
	specs := make([]workload.Spec, len(tasks))
	for i, t := range tasks {
		specs[i].Request = workload.Amounts(t.cpus, min(t.memory, e.Memory/5))
		for r, amount := range specs[i].Request {
			work[r] += math.Ceil(t.seconds/e.Tick) * float64(amount) / cluster.Unit
		}
		e.jobs = append(e.jobs, workload.Job{Seconds: t.seconds, Spec: &specs[i]})
	}
	return work
}

// addServers draws each server's online use, and returns what that leaves in the fleet at each tick.
func (e *episode) addServers(r workload.Rand, curves [][]float32) (left []amounts) {
	capacity := workload.Amounts(e.CPUs, e.Memory)
	e.fleet.Add(cluster.Host{ID: "server", Offer: cluster.Offer{Capacity: capacity}}, e.Servers)
	left = make([]amounts, e.ticks+e.ahead)
	for server := range e.Servers {
		samples := online(r, curves, int(float64(len(left))*e.Tick/usage.Seconds)+2)
		curve, uses := make([]cluster.Vector, len(left)), make(cluster.Vector, len(capacity)*len(left))
		for tick := range curve {
			whole, part := math.Modf(float64(tick) * e.Tick / usage.Seconds)
			share := samples[int(whole)]*(1-part) + samples[int(whole)+1]*part
			curve[tick] = uses[len(capacity)*tick:][:len(capacity)]
			for resource, use := range e.onlineUse(share) {
				curve[tick][resource] = int64(use * cluster.Unit)
				left[tick][resource] += float64(capacity[resource]-curve[tick][resource]) / cluster.Unit
			}
		}
		e.curves = append(e.curves, curve)
		e.fleet.Hosts[server].Online = e.forecast(server, 0)
	}
	return left
}

func (e *episode) forecast(server, tick int) *cluster.Forecast {
	return &cluster.Forecast{StepSeconds: e.Tick, Steps: e.curves[server][tick:][:e.ahead]}
}
