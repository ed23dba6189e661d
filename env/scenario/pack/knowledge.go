package pack

import (
	"cmp"
	"fmt"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
)

// Knowledge is what policies are told. The zero value is ages and no run times.
type Knowledge struct {
	// Timed is the share of jobs that state a run time.
	Timed float64
	// Noise is the deviation of the logarithm of a stated time over the true one.
	Noise float64
	// NoAges hides when tasks began.
	NoAges bool
	// Unlisted hides all about running tasks, as a host that lists only what is used does.
	Unlisted bool
	// Lifetimes guesses the run times that are not stated from each workload's history.
	Lifetimes bool
	// RunsFull tells policies that demand will reach the fleet's capacity.
	RunsFull bool
}

var knowledgeOf = map[string]Knowledge{
	"none":  {},
	"noisy": {Timed: 1, Noise: 0.5},
	"exact": {Timed: 1},
}

// knowledge returns what --durations means, and a note that says so.
func (p *Scenario) knowledge(durations string) (Knowledge, string, error) {
	durations = cmp.Or(durations, "none")
	known, ok := knowledgeOf[durations]
	if !ok {
		return known, "", fmt.Errorf("--durations %q is not none, noisy or exact", durations)
	}
	note := "Run times known to policies: " + durations + "."
	known.RunsFull = p.RunsFull
	known.Lifetimes = p.Lifetimes && known.Timed == 0
	if known.Lifetimes {
		note += " Where jobs name their workloads, run times are guessed from those that have ended."
	}
	return known, note, nil
}

// Forever is the run time stated for a job that never ends: ten years.
const Forever = 10 * 365 * day

// stated draws each job's stated run time, once for all policies.
func (k Knowledge) stated(jobs []workload.Job, seed uint64) []cluster.Lifetime {
	if k.Timed == 0 {
		return nil
	}
	r := workload.NewRand(seed, 2)
	stated := make([]cluster.Lifetime, len(jobs))
	for i := range jobs {
		if r.Chance(k.Timed) {
			stated[i] = cluster.Lasting(min(jobs[i].Seconds*r.LogNormal(k.Noise), Forever))
		}
	}
	return stated
}
