package baselines

import (
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

func host(id string, cpu, memory, usedCPU, usedMemory int64, end float64) cluster.Listing {
	if usedCPU == 0 {
		return clustertest.Host(id, vector{cpu, memory})
	}
	return clustertest.Host(id, vector{cpu, memory}, lasting("", end, usedCPU, usedMemory))
}

// packs asks n times about a task of 2 and 1, for 1000 s.
func packs(t *testing.T, name string, n int, hosts ...cluster.Listing) string {
	t.Helper()
	return choices(t, placer(t, "pack", name), newState(t, "cpu memory", hosts...), lasting("", 1000, 2, 1), n)
}

func TestPackingByHand(t *testing.T) {
	// After the task, the shares left are:
	hosts := []cluster.Listing{
		host("a", 10, 10, 9, 1, 10),   // it does not fit
		host("b", 10, 10, 1, 1, 10),   // 0.7, 0.8
		host("c", 10, 10, 7, 7, 10),   // 0.1, 0.2
		host("d", 10, 10, 5, 5, 2000), // 0.3, 0.4
		host("e", 20, 20, 0, 0, 0),    // 0.9, 0.95
	}
	for name, want := range map[string]string{
		"first-fit":         "bbbbb",
		"best-fit":          "ccccc", // 0.1 + 0.2 is least
		"most-allocated":    "ccccc", // (90 + 80) / 2
		"least-allocated":   "eeeee", // (90 + 95) / 2 + 97 for balance
		"dot-product":       "bbbbb", // 0.2×0.9 + 0.1×0.9, the most among hosts in use
		"align-by-end-time": "ddddd", // only d outlasts the task
		"round-robin":       "bcdeb",
	} {
		if got := packs(t, name, 5, hosts...); got != want {
			t.Errorf("%s chose %s, want %s", name, got, want)
		}
	}
}

func TestAgeOutweighsASnugFit(t *testing.T) {
	aged := func(id string, used int64, seconds float64) cluster.Listing {
		running := &cluster.Task{Request: vector{used, used}, Born: cluster.Some(-seconds)}
		return clustertest.Host(id, vector{10, 10}, running)
	}
	// The fit on a is snugger by 1.2. The task on b is older by four doublings, which count for 2 or more.
	hosts := []cluster.Listing{aged("a", 7, 64), aged("b", 1, 1024)}
	for name, want := range map[string]string{"best-fit": "a", "align-by-age": "b"} {
		if got := packs(t, name, 1, hosts...); got != want {
			t.Errorf("%s chose %s, want %s", name, got, want)
		}
	}
	untimed := clustertest.Task("", 2, 1)
	if got := choices(t, placer(t, "pack", ExpectedTime), newState(t, "cpu memory", hosts...), untimed, 1); got != "b" {
		t.Errorf("%s chose %s, want b", ExpectedTime, got)
	}
}

func TestCheapestFitOpensTheHostWhoseRoomCostsLeast(t *testing.T) {
	// The task needs more cpu than memory, and a core costs 0.25, 0.2 and 0.3.
	got := packs(t, "cheapest-fit", 1,
		clustertest.Priced(1, host("a", 4, 16, 0, 0, 0)),
		clustertest.Priced(2, host("b", 10, 10, 0, 0, 0)),
		clustertest.Priced(6, host("c", 20, 80, 0, 0, 0)))
	if got != "b" {
		t.Errorf("it opened %s, want b", got)
	}
}

func TestBestFitOpensTheLargestHost(t *testing.T) {
	if got := packs(t, "best-fit", 1, host("a", 8, 8, 0, 0, 0), host("b", 16, 16, 0, 0, 0)); got != "b" {
		t.Errorf("it opened %s, want b", got)
	}
}

func TestLeastStrandedSavesTheScarcestResource(t *testing.T) {
	// CPU is scarcest. Best-fit would take the last memory of a and strand 4 CPUs there.
	hosts := []cluster.Listing{host("a", 12, 2, 6, 1, 1), host("b", 12, 10, 6, 1, 1), host("c", 12, 10, 12, 1, 1)}
	if got := packs(t, "least-stranded", 1, hosts...); got != "b" {
		t.Errorf("it chose %s, want b", got)
	}
}

// carded returns a host with a card for each amount in use.
func carded(id string, inUse ...int64) cluster.Listing {
	listing := clustertest.Host(id, vector{100, int64(len(inUse)) * cluster.Unit})
	listing.Cards = len(inUse)
	for card, use := range inUse {
		listing.Tasks = append(listing.Tasks, cluster.Running{Task: clustertest.Task("", 1, use), Cards: 1 << card})
	}
	return listing
}

func TestFGDLeavesRoomThatTypicalTasksCanUse(t *testing.T) {
	// The task leaves 200 or 500 of a card. Tasks of half a card can use only the second.
	s := newState(t, "cpu gpu", carded("a", 500), carded("b", 200))
	p := placer(t, "pack", "fgd")
	p.Hints.Population = []cluster.TaskShape{{GPU: 500, Share: 1}}
	if got := choices(t, p, s, clustertest.Task("", 1, 300), 1); got != "b" {
		t.Errorf("it chose %s, want b", got)
	}
}

func TestRandomIsUniformOverHosts(t *testing.T) {
	cards := newState(t, "cpu gpu", carded("a", 100, 200, 300), carded("b", 100), carded("c", 100))
	identical := []cluster.Listing{host("a", 8, 8, 1, 1, 1), host("b", 8, 8, 0, 0, 0), host("c", 8, 8, 0, 0, 0)}
	for name, ids := range map[string]string{
		"identical hosts": packs(t, "random", 3000, identical...),
		"hosts of cards":  choices(t, placer(t, "pack", "random"), cards, clustertest.Task("", 1, 300), 3000),
	} {
		for _, id := range []string{"a", "b", "c"} {
			if count := strings.Count(ids, id); count < 900 || count > 1100 { // 1000 ± 4 deviations
				t.Errorf("%s: %s was chosen %d times of 3000", name, id, count)
			}
		}
	}
}
