package rules

import (
	"context"
	"errors"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// Colocate runs batch tasks in what online services leave free.
var Colocate = &Set{
	Scenario:  "colocate",
	Schemas:   []*feature.Schema{feature.ColocateV1, feature.ColocateV2},
	Papers:    []FlatSchema{feature.ACTS, feature.ACTSV2},
	Unlisted:  "whose online use would squeeze the task before it ends",
	Heuristic: "critical-first",
	Usual:     "first-fit",
	Placing:   colocate{},
	Batch:     (*decide.Placer).Batch,
	Timed:     true,
}

type colocate struct{}

func (colocate) Validate(in *feature.Input) error {
	if !in.BacklogCPUSeconds.Known {
		return errors.New("backlog_cpu_seconds is missing: give 0 if no work waits behind these tasks")
	}
	return missing(in, forecast, duration)
}

// Order is the policy's or, if that ranks no tasks, the order of the queue.
func (colocate) Order(ctx context.Context, d *decide.Decision, policy decide.Policy, keys []float64) error {
	_, err := d.Rank(ctx, policy, keys)
	return err
}

func (colocate) Candidates(d *decide.Decision, t *cluster.Task) {
	d.OfferEveryHost()
	d.Offer(cluster.Wait, t, 0)
}

func (colocate) Start(s *cluster.State, o decide.Outcome) { hold(s, o) }

func (colocate) Explain(d *decide.Decision, _ *cluster.Task) (decide.Status, string) {
	return waiting(d, "on each of those online use would squeeze it before it ends")
}
