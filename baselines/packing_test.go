package baselines

import (
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
)

func host(id string, cpu, memory, usedCPU, usedMemory int64, end float64) cluster.Host {
	h := cluster.Host{ID: id, Capacity: cluster.Vector{cpu, memory}}
	if usedCPU > 0 {
		h.Tasks = []*cluster.Task{{Request: cluster.Vector{usedCPU, usedMemory}, End: cluster.Some(end)}}
	}
	return h
}

func choices(t *testing.T, name string, hosts []cluster.Host, n int) (ids string) {
	t.Helper()
	s, _ := cluster.NewState([]string{"cpu", "memory"}, hosts)
	b, _ := Find("pack", name)
	placer := decide.Placer{Rules: rules.Pack, Policy: b.New(1)}
	for range n {
		o, err := placer.Choose(t.Context(), s, &cluster.Task{Request: cluster.Vector{2, 1}, Duration: cluster.Some(1000)})
		if err != nil {
			t.Fatal(err)
		}
		ids += s.Hosts[o.Host].ID
	}
	return ids
}

func TestPackingByHand(t *testing.T) {
	// The task asks for 2 and 1, for 1000 s. After it, shares left are:
	hosts := []cluster.Host{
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
		if got := choices(t, name, hosts, 5); got != want {
			t.Errorf("%s chose %s, want %s", name, got, want)
		}
	}
	if got := choices(t, "best-fit", []cluster.Host{host("a", 8, 8, 0, 0, 0), host("b", 16, 16, 0, 0, 0)}, 1); got != "b" {
		t.Errorf("best-fit opened %s, want the largest", got)
	}
	// CPU is scarcest. Best-fit would take the last memory of a and strand 4 CPUs there.
	if got := choices(t, "least-stranded", []cluster.Host{host("a", 12, 2, 6, 1, 1), host("b", 12, 10, 6, 1, 1), host("c", 12, 10, 12, 1, 1)}, 1); got != "b" {
		t.Errorf("least-stranded chose %s, want b", got)
	}
}

func TestRandomIsUniformOverIdenticalHosts(t *testing.T) {
	counts := map[rune]int{}
	for _, id := range choices(t, "random", []cluster.Host{host("a", 8, 8, 1, 1, 1), host("b", 8, 8, 0, 0, 0), host("c", 8, 8, 0, 0, 0)}, 3000) {
		counts[id]++
	}
	for _, id := range "abc" {
		if counts[id] < 900 || counts[id] > 1100 { // 1000 ± 4 deviations
			t.Errorf("%c was chosen %d times of 3000", id, counts[id])
		}
	}
}
