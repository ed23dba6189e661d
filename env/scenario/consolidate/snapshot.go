package consolidate

import (
	"context"
	"fmt"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/plan"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
)

// Snapshot is one plan for a spread-out cluster of which only requests are known.
type Snapshot struct {
	fleet *workload.Fleet
	jobs  []workload.Job
	seed  uint64
}

// NewSnapshot draws a cluster of about so many hosts, 30% to 75% full.
func NewSnapshot(seed uint64, hosts float64) *Snapshot {
	full := workload.NewRand(seed, 3).Between(0.3, 0.75)
	fleet, trace := workload.Generate(seed, workload.Size{
		Hosts: hosts * full, Spare: 1 / full, Turnover: 1, MaxJobs: int(20 * hosts), Seconds: 1, Endless: true,
	})
	return &Snapshot{fleet, trace.Jobs, seed}
}

// State scatters the tasks at random. One that fits none of the hosts that it tries is left out.
func (e *Snapshot) State() (*cluster.State, error) {
	const tries = 20
	s, err := cluster.NewState(e.fleet.Resources, e.fleet.Hosts)
	if err != nil {
		return nil, err
	}
	r := workload.NewRand(e.seed, 4)
	var filter cluster.Filter
	for i, job := range e.jobs {
		t := &cluster.Task{ID: fmt.Sprint("t", i), Request: job.Request}
		filter.Reset(s, t, cluster.NoHost)
		for range tries {
			if h := workload.Pick(r, s.Hosts()...); filter.Fits(h) {
				s.Apply(cluster.Start{Task: t, Host: h})
				break
			}
		}
	}
	return s, nil
}

// Play implements scenario.Episode.
func (e *Snapshot) Play(ctx context.Context, policy decide.Policy, options scenario.Options) (*scenario.Result, error) {
	s, err := e.State()
	if err != nil {
		return nil, err
	}
	made, err := plan.For(policy).Plan(ctx, s, plan.Request{Limits: simulated})
	if err != nil {
		return nil, err
	}
	demand := make([]float64, len(s.Resources))
	for r := range demand {
		demand[r] = s.TotalUsed(r)
	}
	hosts, bound := float64(s.Active()-len(made.Freed)), float64(max(e.fleet.Needs().Hosts(demand), 1))
	cost := hosts/bound + 0.05*float64(len(made.Moves))/float64(len(e.jobs))
	options.Pay(-cost)
	return &scenario.Result{Cost: cost, Decisions: len(e.jobs), Metrics: []scenario.Metric{
		HostsAfter.Of(hosts),
		HostsBefore.Of(float64(s.Active())),
		LowerBoundHosts.Of(bound),
		ExcessPercent.Of(100 * (hosts/bound - 1)),
		Migrations.Of(float64(len(made.Moves))),
		SavedWatts.Of(made.WattsSaved),
	}}, nil
}
