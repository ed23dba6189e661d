// Package clustertest builds hosts, tasks and states for tests: by hand, or at random with every kind of constraint.
package clustertest

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
)

// The topology keys that tests use.
const (
	Hostname = "kubernetes.io/hostname"
	Zone     = cluster.ZoneLabel
)

// Task returns a task with no constraints.
func Task(id string, request ...int64) *cluster.Task { return &cluster.Task{ID: id, Request: request} }

// Constrained is Task with constraints.
func Constrained(id string, c *cluster.Constraints, request ...int64) *cluster.Task {
	return &cluster.Task{ID: id, Request: request, Constraints: c}
}

// Host returns a host that has its ID as its Hostname label, and whose tasks started at time zero.
func Host(id string, capacity cluster.Vector, tasks ...*cluster.Task) cluster.Listing {
	listing := cluster.Listing{Host: cluster.Host{ID: id, Labels: Labels(Hostname + "=" + id)}}
	listing.Capacity = capacity
	for _, t := range tasks {
		listing.Tasks = append(listing.Tasks, cluster.Running{Task: t})
	}
	return listing
}

// InZone returns a host with a Zone label added.
func InZone(zone string, host cluster.Listing) cluster.Listing {
	host.Labels = slices.Concat(host.Labels, Labels(Zone+"="+zone))
	return host
}

// Priced returns a host with a price added.
func Priced(perHour float64, host cluster.Listing) cluster.Listing {
	host.Price = cluster.Some(perHour)
	return host
}

// Labels reads pairs of the form "key=value".
func Labels(pairs ...string) (labels cluster.Labels) {
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		labels = append(labels, cluster.Label{Key: key, Value: value})
	}
	return labels
}

// Select returns the selector that wants some "key=value" pairs.
func Select(pairs ...string) cluster.Selector { return cluster.SelectorOf(Labels(pairs...)) }

// Terms returns one term, whose peers have the label "app=" + app. A weight of zero makes it hard.
func Terms(app, topologyKey string, weight int) []cluster.Term {
	peers := cluster.Peers{Selector: Select("app=" + app)}
	return []cluster.Term{{Peers: peers, TopologyKey: topologyKey, Weight: weight}}
}

// State returns the state of some hosts at time zero. resources is their names, with spaces between them.
// The hosts are indexed in the order of their IDs.
func State(t testing.TB, resources string, hosts ...cluster.Listing) *cluster.State {
	t.Helper()
	hosts = slices.Clone(hosts)
	for i := range hosts {
		hosts[i].Tasks = slices.Clone(hosts[i].Tasks)
	}
	s := new(cluster.State)
	if err := s.Reset(strings.Fields(resources), hosts); err != nil {
		t.Fatal(err)
	}
	return s
}

// Listings returns a state's hosts and their tasks, from which an equal state can be built.
func Listings(s *cluster.State) (hosts []cluster.Listing) {
	for _, h := range s.Hosts() {
		hosts = append(hosts, cluster.Listing{Host: *s.Host(h), Tasks: slices.Clone(s.Tasks(h))})
	}
	return hosts
}

// IDs returns the IDs of the actions' hosts, with spaces between them.
func IDs(s *cluster.State, actions []cluster.Action) string {
	ids := make([]string, len(actions))
	for i, a := range actions {
		ids[i] = s.Host(a.Host).ID
	}
	return strings.Join(ids, " ")
}
