package cost

import (
	"math"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

type hosts = []cluster.Listing

var priced = clustertest.Priced

// sized returns a host with four of memory to a core. A quarter of its cores are in use.
func sized(id string, cores int64) cluster.Listing {
	return clustertest.Host(id, cluster.Vector{cores, 4 * cores}, clustertest.Task("", cores/4, 0))
}

func powered(idle, full float64, host cluster.Listing) cluster.Listing {
	host.Power = cluster.Power{idle, full}
	return host
}

func checkCosts(t *testing.T, s *cluster.State, want []float64) {
	t.Helper()
	for i, h := range s.Hosts() {
		if got := Of(s).Host(s, h); !(math.Abs(got-want[i]) < 1e-9) {
			t.Errorf("host %s costs %v, want %v", s.Host(h).ID, got, want[i])
		}
	}
}

func TestCostIsPriceOrElseWattsOrElseAnEstimate(t *testing.T) {
	for _, test := range []struct {
		name    string
		hosts   hosts
		basis   Basis
		costs   []float64
		warning string
	}{
		{"prices", hosts{priced(0.5, sized("a", 4)), priced(0, sized("b", 12))}, Price, []float64{0.5, 0}, ""},
		{"prices before watts", hosts{priced(3, powered(100, 200, sized("a", 4)))}, Price, []float64{3}, ""},
		{"watts at the present load", hosts{powered(100, 200, sized("a", 4))}, Watts, []float64{125}, ""},
		{"an estimate, in hosts of 8 cores", hosts{sized("a", 4), sized("b", 12)}, Estimate, []float64{0.5, 1.5}, ""},
		{ // the priced hosts cost 1 + 2 for 4 + 8 cores
			"one host lacks a price",
			hosts{powered(100, 200, sized("a", 16)), priced(1, sized("b", 4)), priced(2, sized("c", 8))},
			Price, []float64{4, 1, 2},
			`the host "a" has no price_per_hour; its cost is an estimate from its size`,
		},
		{ // the other draws 150 W for 4 cores at half load
			"two hosts lack watts", hosts{powered(100, 200, sized("a", 4)), sized("b", 8), sized("c", 4)},
			Watts, []float64{125, 300, 150},
			`2 hosts, such as "b", have no power; their cost is an estimate from their size`,
		},
		{"no hosts", nil, Estimate, nil, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := clustertest.State(t, "cpu memory", test.hosts...)
			if o := Of(s); o.Basis != test.basis || o.Warning() != test.warning {
				t.Errorf("got %q and %q, want %q and %q", o.Basis, o.Warning(), test.basis, test.warning)
			}
			checkCosts(t, s, test.costs)
		})
	}
}

// The second host has three times the first resource, and all of the third. So the mean is 2, 1 and 1.
func TestAnEstimateCountsCoresMemoryAndGPUs(t *testing.T) {
	withoutGPUs := []float64{0.7*0.5 + 0.3, 0.7*1.5 + 0.3}
	withGPUs := []float64{withoutGPUs[0], withoutGPUs[1] + 2}
	for resources, want := range map[string][]float64{
		"cpu memory pods":                     withoutGPUs,
		"CPU Memory gpu":                      withGPUs,
		"cpu memory nvidia.com/gpu":           withGPUs,
		"cpu memory gpu.nvidia.com":           withGPUs,
		"cpu memory gpu.intel.com/i915":       withGPUs,
		"cpu memory gpu.intel.com/memory.max": withoutGPUs,
		"cpu memory nvidia.com/gpumem":        withoutGPUs,
		"cpu disk pods":                       {0.5, 1.5},
		"slots disk licences":                 {(0.5 + 1 + 0) / 3, (1.5 + 1 + 2) / 3},
	} {
		t.Run(resources, func(t *testing.T) {
			small := clustertest.Host("a", cluster.Vector{1000, 1000, 0})
			large := clustertest.Host("b", cluster.Vector{3000, 1000, 2000})
			checkCosts(t, clustertest.State(t, resources, small, large), want)
		})
	}
}

func TestAFleetPaysOnlyForHostsInUse(t *testing.T) {
	empty := clustertest.Host("c", cluster.Vector{4, 16})
	s := clustertest.State(t, "cpu memory", priced(1, sized("a", 4)), priced(2, sized("b", 4)), priced(4, empty))
	if got := Of(s).Fleet(s); got != 1+2 {
		t.Errorf("got %v, want 3", got)
	}
}

func TestAPriceListIsMatchedByTypeAndFurtherLabels(t *testing.T) {
	labels := clustertest.Labels
	prices := Prices{
		"large": {
			{PerHour: 1},
			{Labels: labels("capacity=spot"), PerHour: 0.3},
			{Labels: labels("zone=a"), PerHour: 0.9},
			{Labels: labels("capacity=spot", "zone=b"), PerHour: 0.2},
		},
		"small": {{Labels: labels("capacity=spot"), PerHour: 0.1}},
	}
	const large, small = InstanceTypeLabel + "=large", InstanceTypeLabel + "=small"
	for name, test := range map[string]struct {
		labels cluster.Labels
		want   cluster.Optional
	}{
		"on demand":                 {labels(large, "capacity=on-demand"), cluster.Some(1)},
		"spot":                      {labels(large, "capacity=spot"), cluster.Some(0.3)},
		"the row with most labels":  {labels(large, "capacity=spot", "zone=b"), cluster.Some(0.2)},
		"the first of equal rows":   {labels(large, "capacity=spot", "zone=a"), cluster.Some(0.3)},
		"no row has its labels":     {labels(small), cluster.Optional{}},
		"a type that is not listed": {labels(InstanceTypeLabel + "=huge"), cluster.Optional{}},
		"a host without a type":     {nil, cluster.Optional{}},
	} {
		if got := prices.Of(test.labels); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
	if got := Prices(nil).Of(labels(large)); got.Known {
		t.Errorf("no list gave the price %v", got.Value)
	}
}
