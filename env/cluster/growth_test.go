package cluster_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

// entries counts the elements of all the slices and maps that a value reaches.
func entries(v reflect.Value, seen map[uintptr]bool) (count int) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() && !seen[v.Pointer()] {
			seen[v.Pointer()] = true
			count = entries(v.Elem(), seen)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			count += entries(v.Field(i), seen)
		}
	case reflect.Slice, reflect.Map:
		for _, element := range v.Seq2() {
			count += 1 + entries(element, seen)
		}
	}
	return count
}

// churn replaces a host and a service with ones whose names, labels, label keys, sizes and price are all new.
// The new task is returned.
func churn(s *cluster.State, round int) *cluster.Task {
	const fleet = 8
	name := fmt.Sprintf("%06d", round)
	at := cluster.HostIndex(round % fleet)
	if round >= fleet {
		s.Apply(cluster.RemoveHost{At: at})
	}
	listing := inZone(name, clustertest.Priced(float64(round), carded(name, 0)))
	s.Apply(cluster.SetHost{At: s.Vacancy(), Host: listing.Host})
	peers := cluster.Peers{Selector: selector("app="+name, "key-"+name+"=x")}
	t := clustertest.Constrained(name, &constraints{
		Labels:       labels("app="+name, "key-"+name+"=x"),
		Service:      name,
		Affinity:     []cluster.Term{{Peers: peers, TopologyKey: zone, Weight: 1}},
		AntiAffinity: []cluster.Term{{Peers: peers, TopologyKey: hostname}},
		Spread:       []cluster.Spread{{Selector: peers.Selector, TopologyKey: "key-" + name, Soft: true}},
		Volumes:      []cluster.Volume{{ID: name, Exclusive: true}},
	}, 1, int64(round%1000))
	mark := s.Mark()
	s.Apply(cluster.Start{Task: t, Host: at})
	s.Commit(mark)
	return t
}

func TestAStateDoesNotGrowAsHostsAndServicesComeAndGo(t *testing.T) {
	for name, decidesUntil := range map[string]int{"deciding always": 3000, "deciding only at first": 20} {
		s := newState(t, "cpu gpu")
		var early, late int
		for round := range 3000 {
			newest := churn(s, round)
			if round < decidesUntil {
				s.Filter(newest).Candidates(nil, true)
				s.Typical()
			}
			switch {
			case round < 300:
				early = max(early, entries(reflect.ValueOf(s), map[uintptr]bool{}))
			case round >= 2700:
				late = max(late, entries(reflect.ValueOf(s), map[uintptr]bool{}))
			}
		}
		if late > early+early/10 {
			t.Errorf("%s: the state grew from %d entries to %d", name, early, late)
		}
	}
}

func TestAStateDoesNotGrowAsAHostKeepsChanging(t *testing.T) {
	s := newState(t, "cpu", node("a", ""))
	for price := range 10_000 {
		s.Apply(cluster.SetHost{At: 0, Host: clustertest.Priced(float64(price), node("a", "")).Host})
	}
	if got := entries(reflect.ValueOf(s), map[uintptr]bool{}); got > 1000 {
		t.Errorf("a state of one host has %d entries", got)
	}
}
