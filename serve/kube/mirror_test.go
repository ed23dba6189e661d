package kube

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/metrics"
	"github.com/berth/berth/serve/wire"
)

func summary(t *testing.T, item string) objects.Object {
	t.Helper()
	all, err := new(objects.Converter).ReadList([]byte(`{"items":[` + item + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	return all[0]
}

func testPod(t *testing.T, name, on, owner, phase string, cpu int) *objects.Pod {
	const text = `{"kind":"Pod","metadata":{"name":%q,"ownerReferences":[{"kind":%q,"controller":true}]},
		"spec":{"nodeName":%q,"containers":[{"resources":{"requests":{"cpu":%d}}}]},"status":{"phase":%q}}`
	return summary(t, fmt.Sprintf(text, name, owner, on, cpu, phase)).(*objects.Pod)
}

func TestTheMirrorFollowsPodsAlsoOverAGapInTheWatch(t *testing.T) {
	c, err := clusters.NewRegistry(clusters.Config{}, wire.DefaultLimits, metrics.New()).Watch("k")
	if err != nil {
		t.Fatal(err)
	}
	m := newMirror(c, slog.Default())
	expect := func(want string) {
		t.Helper()
		var d api.Cluster
		described, _ := c.Describe(t.Context(), false)
		text, err := json.Marshal(described)
		if err := cmp.Or(err, json.Unmarshal(text, &d)); err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintf("%s of %s, %d held", d.Hosts[0].Used["cpu"], d.Hosts[0].Capacity["cpu"], d.HeldCount)
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	pending := func(name string) *objects.Pod { return testPod(t, name, "", "Job", "Pending", 1) }
	advise := func(name string) {
		resources, task := m.task(pending(name))
		onN := func(*advisor.PlaceRequest) (*advisor.PlaceResult, error) {
			return &advisor.PlaceResult{Placements: []advisor.Placement{{Host: "n"}}}, nil
		}
		request := advisor.PlaceRequest{Tasks: []*cluster.Task{task}}
		if _, err := c.Place(request, clusters.Ask{Resources: resources, Answer: onN}); err != nil {
			t.Fatal(err)
		}
	}

	unscored := testPod(t, "unscored", "n", "Job", "Running", 2)
	m.Set(unscored) // before its node is known
	m.Set(testPod(t, "agent", "n", "DaemonSet", "Running", 1))
	node := summary(t, `{"kind":"Node","metadata":{"name":"n"},"status":{"allocatable":{"cpu":8,"pods":9}}}`)
	m.Reset(objects.Nodes, []objects.Object{node})
	expect("2 of 7, 0 held")

	advise("deleted")
	advise("lost")
	advise("pending")
	m.Remove(pending("deleted"))
	m.Set(pending("pending"))
	expect("2 of 7, 2 held")
	m.Reset(objects.Pods, []objects.Object{unscored, pending("pending")})
	expect("2 of 8, 1 held")
	m.Set(testPod(t, "pending", "n", "Job", "Running", 1))
	expect("3 of 8, 0 held")
	m.Set(testPod(t, "unscored", "n", "Job", "Succeeded", 2))
	expect("1 of 8, 0 held")
}
