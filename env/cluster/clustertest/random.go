package clustertest

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/berth/berth/env/cluster"
)

// RandomResources is the resources of all that Random makes.
const RandomResources = "cpu gpu memory"

// Random makes hosts and tasks. It draws names from short lists, so that their rules often bear on each other.
type Random struct {
	*rand.Rand
	// services is the constraints that tasks share.
	services []*cluster.Constraints
	made     int
}

// NewRandom returns a source that makes the same things for the same seed.
func NewRandom(seed uint64) *Random {
	const services = 8
	r := &Random{Rand: rand.New(rand.NewPCG(seed, 1))}
	for range services {
		r.services = append(r.services, r.Constraints())
	}
	return r
}

// OneIn is true once in n times.
func (r *Random) OneIn(n int) bool { return r.IntN(n) == 0 }

// Pick returns one of some choices.
func Pick[T any](r *Random, choices ...T) T { return choices[r.IntN(len(choices))] }

// sometimes returns one or two things once in n times, and otherwise none.
func sometimes[T any](r *Random, n int, draw func() T) (things []T) {
	if r.OneIn(n) {
		for range Pick(r, 1, 1, 2) {
			things = append(things, draw())
		}
	}
	return things
}

// State returns so many hosts, with each of so many tasks on a random host that can take it, if there is one.
func (r *Random) State(t testing.TB, hosts, tasks int) *cluster.State {
	t.Helper()
	listings := make([]cluster.Listing, hosts)
	for i := range listings {
		listings[i].Host = r.Host(fmt.Sprintf("host-%02d", i))
	}
	s := State(t, RandomResources, listings...)
	for range tasks {
		task := r.Task()
		if actions := s.Filter(task).Feasible(nil, false); len(actions) > 0 {
			s.Apply(cluster.Start{Task: task, Host: Pick(r, actions...).Host})
		}
	}
	return s
}

// Host returns a host of one of a few offers.
func (r *Random) Host(id string) cluster.Host {
	host := Host(id, cluster.Vector{Pick[int64](r, 8000, 16000), 0, 32000}).Host
	host.Price = cluster.Some(Pick(r, 1.0, 1.0, 2.0))
	host.Unschedulable = r.OneIn(12)
	if r.OneIn(3) {
		host.Cards = Pick(r, 1, 2, 2)
		host.Capacity[1] = int64(host.Cards) * cluster.Unit
	}
	if !r.OneIn(10) {
		host.Labels = append(host.Labels, Labels(Zone+"="+Pick(r, "a", "b", "c"))...)
	}
	if !r.OneIn(4) {
		host.Labels = append(host.Labels, Labels("tier="+Pick(r, "1", "2", "3"))...)
	}
	if r.OneIn(12) {
		host.Unlisted = cluster.Vector{1000, 0, 0}
	}
	if r.OneIn(2) {
		host.Restrictions = &cluster.Restrictions{
			Taints:       sometimes(r, 3, r.taint),
			Daemons:      sometimes(r, 6, r.Constraints),
			AttachLimits: map[string]int{"disk": r.IntN(3)},
		}
	}
	return host
}

func (r *Random) taint() cluster.Taint {
	effect := Pick(r, cluster.NoSchedule, cluster.NoExecute, cluster.PreferNoSchedule)
	return cluster.Taint{Key: Pick(r, "spot", "team"), Value: Pick(r, "", "x"), Effect: effect}
}

// Task returns a task with a new ID. Most are replicas of a few services, and some have no constraints.
func (r *Random) Task() *cluster.Task {
	r.made++
	t := Task(fmt.Sprintf("task-%d", r.made), 500*r.Int64N(7), 0, 1000*r.Int64N(9))
	t.Workload = Pick(r, "web", "db", "cache")
	if r.OneIn(6) {
		t.Request[1] = Pick[int64](r, 250, 600, 600, 750, 1000, 2000)
	}
	if r.OneIn(8) {
		t.Assumed = cluster.Vector{t.Request[0], 0, 0}
	}
	if r.OneIn(2) {
		t.Lifetime = cluster.Lifetime{Seconds: float64(r.IntN(200)), Source: Pick(r, cluster.Stated, cluster.Learned)}
	}
	if r.OneIn(2) {
		t.Born = cluster.Some(-float64(r.IntN(200)))
	}
	t.Constraints = Pick(r, r.services...)
	if r.OneIn(4) {
		t.Constraints = Pick(r, nil, r.Constraints())
	}
	return t
}

// Constraints returns new constraints, with each kind of rule now and then.
func (r *Random) Constraints() *cluster.Constraints {
	app := r.app()
	c := &cluster.Constraints{
		Namespace:      r.namespace(),
		Labels:         Labels("app="+app, "track="+Pick(r, "stable", "canary")),
		Terminating:    r.OneIn(12),
		HostSelector:   sometimes(r, 8, r.hostRequirement),
		HostAffinity:   sometimes(r, 8, r.hostSelector),
		PreferredHosts: sometimes(r, 8, r.preferredHosts),
		Tolerations:    sometimes(r, 2, r.toleration),
		MaxPerHost:     Pick(r, 0, 0, 0, 0, 0, 0, 2, 3),
		Affinity:       sometimes(r, 6, r.term),
		AntiAffinity:   sometimes(r, 5, r.term),
		Spread:         sometimes(r, 4, r.spread),
		Service:        Pick(r, app, app, ""),
		Floor:          Pick(r, cluster.FloorZones, cluster.FloorZones, cluster.FloorHosts, cluster.FloorOff),
		Ports:          sometimes(r, 6, r.port),
		Volumes:        sometimes(r, 5, r.volume),
		Devices:        sometimes(r, 20, r.hostSelector),
	}
	if r.OneIn(60) {
		c.Unmet = "a licence"
	}
	return c
}

func (r *Random) app() string         { return Pick(r, "web", "db", "cache") }
func (r *Random) namespace() string   { return Pick(r, "", "", "", "other") }
func (r *Random) topologyKey() string { return Pick(r, Hostname, Hostname, Zone, Zone, "tier") }

func (r *Random) hostRequirement() cluster.Requirement {
	return Pick(r,
		cluster.Require(Zone, cluster.In, "a", "b"),
		cluster.Require(Zone, cluster.NotIn, "a"),
		cluster.Require("tier", cluster.Exists),
		cluster.Require("tier", cluster.DoesNotExist),
		cluster.Require("tier", cluster.GreaterThan, "1"),
		cluster.Require("tier", cluster.LessThan, "3"),
		cluster.Requirement{OnID: true, Operator: cluster.NotIn, Values: []string{"host-01"}},
	)
}

func (r *Random) hostSelector() cluster.Selector { return sometimes(r, 1, r.hostRequirement) }

func (r *Random) preferredHosts() cluster.PreferredHosts {
	return cluster.PreferredHosts{Selector: r.hostSelector(), Weight: 1 + r.IntN(100)}
}

func (r *Random) toleration() cluster.Toleration {
	return cluster.Toleration{
		Key:      Pick(r, "", "spot", "team", "node.kubernetes.io/unschedulable"),
		Value:    Pick(r, "", "x"),
		AnyValue: r.OneIn(2),
		Effect:   Pick(r, "", "", cluster.NoSchedule, cluster.PreferNoSchedule),
	}
}

func (r *Random) taskSelector() cluster.Selector {
	if !r.OneIn(3) {
		return Select("app=" + r.app())
	}
	return Pick(r,
		Select("app=web", "app=db"),
		Select("app="+r.app(), "track=stable"),
		cluster.Selector{cluster.Require("app", cluster.NotIn, r.app())},
		cluster.Selector{cluster.Require("track", cluster.Exists)},
		cluster.Selector{},
		cluster.Nothing,
	)
}

func (r *Random) term() cluster.Term {
	peers := cluster.Peers{
		Selector: r.taskSelector(), Namespaces: sometimes(r, 6, r.namespace), AnyNamespace: r.OneIn(6),
	}
	return cluster.Term{Peers: peers, TopologyKey: r.topologyKey(), Weight: Pick(r, 0, 0, 10, 100)}
}

func (r *Random) spread() cluster.Spread {
	return cluster.Spread{
		Selector:           r.taskSelector(),
		TopologyKey:        r.topologyKey(),
		MaxSkew:            Pick(r, 1, 1, 2),
		MinDomains:         Pick(r, 0, 0, 3, 4),
		Soft:               r.OneIn(3),
		IgnoreHostAffinity: r.OneIn(3),
		HonorTaints:        r.OneIn(3),
	}
}

func (r *Random) port() cluster.Port {
	address := Pick(r, "", "192.0.2.1", "192.0.2.2")
	return cluster.Port{Number: Pick(r, 53, 80), Protocol: Pick(r, "TCP", "TCP", "UDP"), Address: address}
}

func (r *Random) volume() cluster.Volume {
	return cluster.Volume{
		ID:        fmt.Sprintf("volume-%d", r.IntN(6)),
		Driver:    Pick(r, "disk", "disk", "share", ""),
		Hosts:     sometimes(r, 4, r.hostSelector),
		Exclusive: r.OneIn(6),
	}
}
