package kube

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/metrics"
	"github.com/berth/berth/serve/wire"
)

func TestTheMirrorFollowsPodsAlsoOverAGapInTheWatch(t *testing.T) {
	c, _ := clusters.NewRegistry(clusters.Config{}, wire.DefaultLimits, metrics.New()).Watch("k")
	m, cpu := newMirror(c, slog.Default()), func(n int64) Amounts { return Amounts{[]string{"cpu"}, cluster.Vector{n * cluster.Unit}} }
	expect := func(want string) {
		t.Helper()
		if d, err := c.Describe(false); err != nil || fmt.Sprintf("%s of %s, %d held", d.Hosts[0].Used["cpu"], d.Hosts[0].Capacity["cpu"], d.HeldCount) != want {
			t.Errorf("got %+v, %v; want %s", d, err, want)
		}
	}
	advise := func(id string) {
		request := &wire.Placement{State: &cluster.State{Resources: []string{"cpu"}}, Tasks: []*cluster.Task{(&Pod{ID: id, Requests: cpu(1)}).task()}}
		if _, err := c.Place(request, clusters.Ask{Answer: func(*wire.Placement) (*api.PlacementReply, error) {
			return &api.PlacementReply{Placements: []api.Placement{{Host: new("n")}}}, nil
		}}); err != nil {
			t.Fatal(err)
		}
	}
	unscored := &Pod{ID: "unscored", Node: "n", Requests: cpu(2)}
	m.pods.Set(unscored) // before its node is known
	m.pods.Set(&Pod{ID: "agent", Node: "n", Requests: cpu(1), Daemon: true})
	m.nodes.Reset([]node{{"n", cpu(8)}})
	expect("2 of 7, 0 held")
	advise("deleted")
	advise("lost")
	advise("pending")
	m.pods.Remove(&Pod{ID: "deleted"})
	expect("4 of 7, 2 held")
	m.pods.Reset([]*Pod{unscored, {ID: "pending", Requests: cpu(1)}})
	expect("3 of 8, 1 held")
	m.pods.Set(&Pod{ID: "unscored", Node: "n", Finished: true})
	expect("1 of 8, 1 held")
}
