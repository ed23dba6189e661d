package main

import (
	"math/rand/v2"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/tests/harness"
)

// simulator times whole episodes under best-fit on one core, with no file to read.
func (b *bench) simulator() {
	bestFit, _ := baselines.Find("pack", "best-fit")
	play := func(name string, hosts, jobs int, running float64) {
		b.rows(name, []int{jobs}, func(int) harness.Timing {
			fleet := &workload.Fleet{Resources: []string{"cpu", "memory"}}
			fleet.Add(cluster.Host{ID: "host", Capacity: workload.Amounts(32, 128)}, hosts)
			trace := &workload.Trace{Resources: fleet.Resources}
			for i := range jobs {
				cpu := float64(int(1) << rand.IntN(4))
				trace.Jobs = append(trace.Jobs, workload.Job{Arrival: float64(i), Seconds: running * rand.ExpFloat64(), Spec: &workload.Spec{Request: workload.Amounts(cpu, cpu*float64(2+rand.IntN(4)))}})
			}
			episode := pack.NewEpisode(fleet, trace, pack.Knowledge{}, 1)
			return b.repeat(func() { must(episode.Play(b.ctx, bestFit.New(1), scenario.Options{})) })
		})
	}
	play("Simulator, best-fit, VMs on 100 hosts that are 70% full", 100, 1_000_000, 600)
	play("Simulator, best-fit, VMs that stay on 20,000 hosts", 20_000, 40_000, 1e12)
}
