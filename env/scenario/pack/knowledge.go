package pack

import (
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
)

// Knowledge is what policies are told of time. The zero value is ages and no run times.
type Knowledge struct {
	// Timed is the share of jobs that state a run time.
	Timed float64
	// Noise is the deviation of the logarithm of a stated time over the true one.
	Noise float64
	// NoAges hides when tasks began.
	NoAges bool
	// Unlisted hides all about running tasks, as a host that lists only what is used does.
	Unlisted bool
}

var knowledgeOf = map[string]Knowledge{
	"none":  {},
	"noisy": {Timed: 1, Noise: 0.5},
	"exact": {Timed: 1},
}

// Forever is the run time stated for a job that never ends: ten years.
const Forever = 10 * 365 * 86400

func drawKnowledge(r workload.Rand) Knowledge {
	k := Knowledge{NoAges: r.Chance(0.4), Unlisted: r.Chance(0.15)}
	if r.Chance(0.6) {
		k.Timed, k.Noise = workload.Pick(r, 1, 1, 1, 0.95, 0.6), workload.Pick(r, 0, 0.25, 0.5, 0.5, 0.5, 1)
	}
	return k
}

// stated draws each job's stated run time, once for all policies.
func (k Knowledge) stated(jobs []workload.Job, seed uint64) []cluster.Optional {
	if k.Timed == 0 {
		return nil
	}
	r := workload.NewRand(seed, 2)
	stated := make([]cluster.Optional, len(jobs))
	for i := range jobs {
		if r.Chance(k.Timed) {
			stated[i] = cluster.Some(min(jobs[i].Seconds*r.LogNormal(k.Noise), Forever))
		}
	}
	return stated
}
