package decide_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
)

const largeHosts, largeServices, largeReplicas = 5000, 10_000, 10

// largeNode has the labels of a node in a public cloud. One in ten is tainted.
func largeNode(i int) cluster.Listing {
	node := clustertest.Host(fmt.Sprintf("node-%04d", i), cluster.Vector{32_000, 128_000, 110_000})
	node.Labels = append(node.Labels, clustertest.Labels(
		"beta.kubernetes.io/arch=amd64", "beta.kubernetes.io/os=linux", "kubernetes.io/arch=amd64",
		"kubernetes.io/os=linux", "node.kubernetes.io/instance-type=large", "topology.kubernetes.io/region=r")...)
	if i%10 == 0 {
		node.Restrictions = &cluster.Restrictions{Taints: []cluster.Taint{{Key: "spot", Effect: cluster.NoSchedule}}}
	}
	return clustertest.InZone(fmt.Sprint(i%3), node)
}

// deployment returns the constraints that a Deployment's pods have by default.
func deployment(name string) *cluster.Constraints {
	return &cluster.Constraints{
		Namespace: "default",
		Labels:    clustertest.Labels("app="+name, "pod-template-hash="+name),
		Service:   name,
		Tolerations: []cluster.Toleration{
			{Key: "node.kubernetes.io/not-ready", AnyValue: true, Effect: cluster.NoExecute},
			{Key: "node.kubernetes.io/unreachable", AnyValue: true, Effect: cluster.NoExecute},
		},
	}
}

// largeCluster returns a state in which nearly every host has room, and a further replica of each service.
func largeCluster(b *testing.B, addRules func(*cluster.Constraints)) (s *cluster.State, next []*cluster.Task) {
	nodes := make([]cluster.Listing, largeHosts)
	for i := range nodes {
		nodes[i] = largeNode(i)
	}
	s = clustertest.State(b, "cpu memory pods", nodes...)
	rng := rand.New(rand.NewPCG(1, 1))
	for service := range largeServices {
		c := deployment(fmt.Sprint("service-", service))
		addRules(c)
		cpu, memory := 100+rng.Int64N(1500), 100+rng.Int64N(6000)
		for replica := range largeReplicas {
			t := clustertest.Constrained(fmt.Sprint(c.Service, "-", replica), c, cpu, memory, cluster.Unit)
			s.Apply(cluster.Start{Task: t, Host: cluster.HostIndex(rng.IntN(largeHosts))})
		}
		next = append(next, clustertest.Constrained("next", c, cpu, memory, cluster.Unit))
	}
	return s, next
}

func heapMegabytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

func avoidItself(c *cluster.Constraints) {
	c.AntiAffinity = clustertest.Terms(c.Service, clustertest.Hostname, 0)
}

func spreadItself(c *cluster.Constraints) {
	peers := clustertest.Select("app=" + c.Service)
	c.Spread = []cluster.Spread{
		{Selector: peers, TopologyKey: clustertest.Zone, MaxSkew: 2},
		{Selector: peers, TopologyKey: clustertest.Hostname, MaxSkew: 1, Soft: true},
	}
}

func everyRule(c *cluster.Constraints) {
	avoidItself(c)
	spreadItself(c)
	c.HostSelector = clustertest.Select("kubernetes.io/os=linux")
}

// Each decision is for a different service. heap-MB is all that stays in memory: the state, its tasks and its indexes.
func BenchmarkConstrainedDecision(b *testing.B) {
	for _, test := range []struct {
		name     string
		addRules func(*cluster.Constraints)
	}{
		{"floor", func(*cluster.Constraints) {}},
		{"anti-affinity", avoidItself},
		{"spread", spreadItself},
		{"all", everyRule},
	} {
		b.Run(test.name, func(b *testing.B) {
			s, next := largeCluster(b, test.addRules)
			bestFit, _ := baselines.Find("pack", "best-fit")
			placer := decide.Placer{Rules: rules.Pack.Placing, Policy: bestFit.New(0)}
			place := func(t *cluster.Task) {
				if o, err := placer.Choose(b.Context(), s, t); err != nil || !o.Placed() {
					b.Fatal(o, err)
				}
			}
			place(next[0]) // the first decision builds the indexes
			heap := heapMegabytes()
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				place(next[i%len(next)])
			}
			b.ReportMetric(heap, "heap-MB")
		})
	}
}
