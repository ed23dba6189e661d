package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
)

func TestDecodingAllocatesNothingForEachHost(t *testing.T) {
	var hosts []string
	for i := range 1000 {
		hosts = append(hosts, fmt.Sprintf(`{"id":"h%d","capacity":{"cpu":64,"memory":"256Gi"},"labels":{"zone":"a"},"power":{"idle_watts":1,"max_watts":2},
			"tasks":[{"id":"t%[1]d","request":{"cpu":"500m"},"duration_seconds":60.5}]}`, i))
	}
	body, d := []byte(`{"tasks":[],"hosts":[`+strings.Join(hosts, ",")+`]}`), Decoder{Limits: DefaultLimits}
	allocations := testing.AllocsPerRun(5, func() {
		if _, err := d.Placement(body); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 30 {
		t.Errorf("%v allocations for 1,000 hosts", allocations)
	}
}

func addExamples(f *testing.F) {
	paths, _ := filepath.Glob("../../examples/*.json")
	for _, path := range paths {
		body, _ := os.ReadFile(path)
		f.Add(body)
	}
}

// A body is refused with a 4xx, or else it is JSON and its state survives being written and read.
func FuzzPlacement(f *testing.F) {
	addExamples(f)
	for _, text := range []string{`{"hosts":[],"tasks":[]} "`, `{"hosts":[],"tasks":[],}`, `{"hosts":[,],"tasks":[]}`, "{\"hosts\":[],\"tasks\":[]}\x00",
		`{"hosts" : [{"id":"\u00e9\n","capacity":{"a\\":1.5e1, "b":0.0015,"c":01},"labels":{"k":"v"},"unschedulable":true,"used":null}],"tasks":[]}`} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		request, err := (&Decoder{Limits: DefaultLimits}).Placement(body)
		if problem := (*api.Problem)(nil); err != nil {
			if !errors.As(err, &problem) || problem.Status/100 != 4 {
				t.Fatalf("refused with %v", err)
			}
			return
		}
		if !json.Valid(bytes.TrimPrefix(body, []byte("\uFEFF"))) {
			t.Fatal("accepted what is not JSON")
		}
		var standard api.PlacementRequest
		_ = json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &standard)
		for _, h := range standard.Hosts {
			at, found := request.State.Find(h.ID)
			for name, quantity := range h.Capacity {
				want, _, _ := cluster.ParseAmount([]byte(quantity))
				if r := slices.Index(request.State.Resources, name); found && (r < 0 || request.State.Hosts[at].Capacity[r] != want) {
					t.Fatalf("encoding/json reads %s of %q on %q", quantity, name, h.ID)
				}
			}
		}
		first, _ := json.Marshal(api.PlacementRequest{Hosts: Hosts(request.State), Tasks: []api.Task{}})
		again, err := (&Decoder{Limits: DefaultLimits}).Placement(first)
		if err != nil {
			t.Fatalf("%s: %v", first, err)
		}
		if second, _ := json.Marshal(api.PlacementRequest{Hosts: Hosts(again.State), Tasks: []api.Task{}}); !bytes.Equal(first, second) {
			t.Fatalf("%s became %s", first, second)
		}
	})
}
