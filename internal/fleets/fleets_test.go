package fleets

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/serve/wire"
)

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

const nodeList = `{"kind":"List","items":[{"kind":"Pod"},
	{"kind":"Node","metadata":{"name":"a","labels":{"zone":"x"}},
		"spec":{"taints":[{"key":"gpu","effect":"NoSchedule"}]},
		"status":{"allocatable":{"cpu":"3920m","nvidia.com/gpu":"2","hugepages-2Mi":"0"}}},
	{"kind":"Node","metadata":{"name":"b"},"spec":{"unschedulable":true},"status":{"allocatable":{"cpu":"8"}}},
	{"kind":"Pod","metadata":{"name":"agent","ownerReferences":[{"kind":"DaemonSet","controller":true}]},
		"spec":{"nodeName":"b","containers":[{"resources":{"requests":{"cpu":"250m"}}}]}}]}`

func TestANodeListIsAFleet(t *testing.T) {
	got, err := Read(file(t, nodeList), "")
	zone := cluster.Labels{{Key: "zone", Value: "x"}}
	want := &workload.Fleet{Resources: []string{"cpu", "nvidia.com/gpu"}, Hosts: []cluster.Host{
		{ID: "a", Offer: cluster.Offer{Capacity: cluster.Vector{3920, 2000}}, Labels: zone},
		{ID: "b", Offer: cluster.Offer{Capacity: cluster.Vector{8000 - 250, 0}}, Unschedulable: true},
	}}
	want.Hosts[0].Restrictions = &cluster.Restrictions{Taints: []cluster.Taint{{Key: "gpu", Effect: "NoSchedule"}}}
	want.Hosts[1].Restrictions = &cluster.Restrictions{Daemons: []*cluster.Constraints{{}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
	trace, _ := formats.ReadTrace(file(t, "id,arrival_seconds,duration_seconds,gpu\nt,0,1,1\n"), "")
	trace, err = trace.On(got)
	if err != nil || !reflect.DeepEqual(trace.Jobs[0].Request, cluster.Vector{0, 1000}) {
		t.Errorf("got %+v, %v", trace, err)
	}
}

func TestATableIsAFleet(t *testing.T) {
	if got, err := Read(file(t, "id,cpu\na,4\n"), ""); err != nil || got.Hosts[0].Capacity[0] != 4000 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadLists(t *testing.T) {
	for text, want := range map[string]string{
		`{"items":[]}`: "no hosts",
		`{"items":[{"kind":"Node","metadata":{"name":"a"}}]}`: "none of its 1 nodes has a status.allocatable",

		strings.Replace(nodeList, `"name":"b"`, `"name":"a"`, 1): `"a" is empty or repeated`,
		strings.Replace(nodeList, `3920m`, `many`, 1):            "items[1]: reading a Node: quantities must match",
	} {
		if _, err := Read(file(t, text), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzNodes reads any text as a node list or a recorded fleet, and as a recording's constraints.
func FuzzNodes(f *testing.F) {
	f.Add(nodeList)
	f.Add(`{"berth_fleet":1,"hosts":[{"id":"a","capacity":{"cpu":4},"daemons":[{"host_ports":[{"port":80}]}]}]}`)
	f.Add(`{"service":"web","topology_spread":[{"topology_key":"zone","max_skew":1,"label_selector":{}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := wire.ReadConstraints([]byte(text)); err == nil && c == nil {
			t.Error("there are no constraints, and no error")
		}
		fleet, err := readNodes(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, h := range fleet.Hosts {
			if len(h.Capacity) != len(fleet.Resources) {
				t.Fatalf("%+v", fleet)
			}
		}
	})
}
