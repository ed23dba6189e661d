package main

import (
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
	play := func(name string, hosts, jobs int, meanSeconds float64) {
		b.rows(name, []int{jobs}, func(in inputs, _ int) harness.Timing {
			fleet := &workload.Fleet{Resources: []string{"cpu", "memory"}}
			fleet.Add(cluster.Host{ID: "host", Offer: cluster.Offer{Capacity: workload.Amounts(32, 128)}}, hosts)
			trace := &workload.Trace{Resources: fleet.Resources}
			for i := range jobs {
				cpus := 1 << in.IntN(4)
				memory := cpus * (2 + in.IntN(4))
				trace.Jobs = append(trace.Jobs, workload.Job{
					Arrival: float64(i),
					Seconds: meanSeconds * in.ExpFloat64(),
					Spec:    &workload.Spec{Request: workload.Amounts(float64(cpus), float64(memory))},
				})
			}
			episode := pack.NewEpisode(fleet, trace, pack.Knowledge{}, 1)
			return b.repeat(func() { must(episode.Play(b.ctx, bestFit.New(1), scenario.Options{})) })
		})
	}
	play("Simulator, best-fit, VMs on 100 hosts that are 70% full", 100, 1_000_000, 600)
	play("Simulator, best-fit, VMs that stay on 20,000 hosts", 20_000, 40_000, 1e12)
}
