package tests

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/servetest"
	"github.com/berth/berth/serve/wire"
	"github.com/berth/berth/tests/playtest"
)

// What can happen in a replay, in its order at one instant.
const (
	jobEnds = iota
	planIsDue
	jobArrives
)

type happening struct {
	at        float64
	kind, job int
}

func timetable(trace *workload.Trace) (all []happening) {
	for i, job := range trace.Jobs {
		all = append(all, happening{job.Arrival, jobArrives, i}, happening{job.Arrival + job.Seconds, jobEnds, i})
	}
	for at := 0.0; at <= trace.Span(); at += pack.PlanSeconds {
		all = append(all, happening{at: at, kind: planIsDue})
	}
	slices.SortStableFunc(all, func(a, b happening) int { return cmp.Or(cmp.Compare(a.at, b.at), a.kind-b.kind) })
	return slices.DeleteFunc(all, func(h happening) bool { return h.at > trace.Span() })
}

// caller replays a trace on a kept cluster, on the trace's clock, and does its own accounting.
type caller struct {
	server    api.Client
	policy    string
	trace     *workload.Trace
	moveCost  float64
	now       float64
	hostOf    map[string]string
	hostHours float64
	moves     int
}

func (c *caller) advance(to float64) {
	inUse := map[string]bool{}
	for _, host := range c.hostOf {
		inUse[host] = true
	}
	c.hostHours += float64(len(inUse)) * (to - c.now) / 3600
	c.now = to
}

func (c *caller) handle(ctx context.Context, h happening) {
	c.advance(h.at)
	job := c.trace.Jobs[h.job]
	change := &api.ClusterChange{NowSeconds: &c.now}
	switch h.kind {
	case jobEnds:
		delete(c.hostOf, job.ID)
		change.Ended = []string{job.ID}
	case planIsDue:
		request := &api.PlanRequest{Cluster: "past", NowSeconds: &c.now, MoveCostHours: c.moveCost}
		request.Policy = c.policy
		change.Moved = must(c.server.Plan(ctx, request)).Moves
		for _, m := range change.Moved {
			c.hostOf[m.Task] = m.To
		}
		c.moves += len(change.Moved)
	case jobArrives:
		task := api.Task{ID: job.ID, Request: wire.Amounts(c.trace.Resources, job.Request)}
		request := &api.PlacementRequest{Cluster: "past", NowSeconds: &c.now, Tasks: []api.Task{task}}
		request.Policy = c.policy
		c.hostOf[job.ID] = *must(c.server.Place(ctx, request)).Placements[0].Host
		change.Confirm = []string{job.ID}
	}
	must(c.server.Change(ctx, "past", change))
}

func TestTheLoopOverHTTPEqualsTheSimulators(t *testing.T) {
	checkLoop(t, playtest.Baseline(t, "pack", baselines.ExpectedTime))
	finder := evaluate.Finder{Catalog: servetest.Catalog(t, "")}
	checkLoop(t, must(finder.Find(t.Context(), "pack", "pack")).New(0))
}

func checkLoop(t *testing.T, policy decide.Policy) {
	const moveCost = 0.25
	moves := 0
	for seed := range uint64(4) {
		size := workload.Size{Hosts: 12, Spare: 4, Turnover: 6, MaxJobs: 500, Seconds: 1e5}
		fleet, trace := workload.Generate(seed, size)
		for i := range trace.Jobs {
			trace.Jobs[i].ID = fmt.Sprint(i)
		}
		for i := range fleet.Hosts {
			fleet.Hosts[i].Price = cluster.Some(float64(fleet.Hosts[i].Capacity[0]) / cluster.Unit)
		}
		c := caller{server: servetest.Start(t, serve.Config{}).Client, trace: trace, moveCost: moveCost}
		c.policy = policy.Name()
		c.hostOf = map[string]string{}
		hosts := wire.Hosts(must(cluster.NewState(fleet.Resources, fleet.Hosts)))
		must(c.server.RegisterAt(t.Context(), "past", hosts, 0))
		for _, h := range timetable(trace) {
			c.handle(t.Context(), h)
		}
		episode := pack.NewEpisode(fleet, trace, pack.Knowledge{}, seed).WithMoves(cluster.Some(moveCost))
		playtest.Expect(t, playtest.Play(t, episode, policy).Result,
			playtest.Figures{scenario.HostHours: c.hostHours, pack.Moves: float64(c.moves)})
		moves += c.moves
	}
	if moves < 20 {
		t.Errorf("only %d moves were compared", moves)
	}
}
