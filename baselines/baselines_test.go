package baselines

import (
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
)

type (
	vector = cluster.Vector
	tasks  = []*cluster.Task
)

var (
	newState = clustertest.State
	lasting  = clustertest.Lasting
	vm       = clustertest.VM
	job      = clustertest.Job
)

func policy(t *testing.T, scenario, name string) decide.Policy {
	t.Helper()
	b, found := Find(scenario, name)
	if !found {
		t.Fatalf("%s has no baseline %s", scenario, name)
	}
	return b.New(1)
}

func placer(t *testing.T, scenario, name string) *decide.Placer {
	t.Helper()
	set, err := rules.Find(scenario)
	if err != nil {
		t.Fatal(err)
	}
	return &decide.Placer{Rules: set.Placing, Policy: policy(t, scenario, name)}
}

// choices asks n times where one task should go, and returns the hosts' IDs end to end.
func choices(t *testing.T, p *decide.Placer, s *cluster.State, task *cluster.Task, n int) (ids string) {
	t.Helper()
	for range n {
		o, err := p.Choose(t.Context(), s, task)
		if err != nil {
			t.Fatal(err)
		}
		ids += s.Host(o.Host).ID
	}
	return ids
}

// order returns the IDs of a batch's tasks in the order in which they are decided.
func order(t *testing.T, p *decide.Placer, s *cluster.State, batch tasks) string {
	t.Helper()
	outcomes, err := p.Batch(t.Context(), s, batch)
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, o := range outcomes {
		ids = append(ids, o.Task.ID)
	}
	return strings.Join(ids, " ")
}

func TestEachScenarioHasTheBaselinesThatItsRulesName(t *testing.T) {
	for _, set := range rules.All {
		for _, name := range append(Names(set.Scenario), set.Heuristic, set.Usual) {
			if got := policy(t, set.Scenario, name).Name(); got != name {
				t.Errorf("%s of %s calls itself %s", name, set.Scenario, got)
			}
		}
	}
	if b, _ := Find("", "round-robin"); b.Scenario != "pack" {
		t.Errorf("with no scenario, round-robin is that of %q", b.Scenario)
	}
}

func TestColocatingOrderByHand(t *testing.T) {
	s := newState(t, "cpu", clustertest.Online(clustertest.Host("a", vector{16}), vector{0}))
	// They cost 200, 80, 20 and 1000. With the backlog that is 3200, or 200 s of the host, and only one outlasts it.
	batch := tasks{
		lasting("middling", 100, 2), lasting("short", 10, 8), lasting("cheap", 20, 1), lasting("long", 1000, 1),
	}
	for name, want := range map[string]string{
		"critical-first":   "long cheap short middling",
		"longest-first":    "long middling cheap short",
		"shortest-first":   "short cheap middling long",
		"least-cost-first": "cheap short middling long",
		"first-fit":        "middling short cheap long",
		"round-robin":      "middling short cheap long",
		"random":           "middling short cheap long",
	} {
		p := placer(t, "colocate", name)
		p.Hints.BacklogCPUSeconds = cluster.Some(1900)
		if got := order(t, p, s, batch); got != want {
			t.Errorf("%s took %s, want %s", name, got, want)
		}
	}
}

func TestColocatingHostsByHand(t *testing.T) {
	online := func(id string, now, later int64) cluster.Listing {
		return clustertest.Online(clustertest.Host(id, vector{16}), vector{now}, vector{later})
	}
	// The first host has most room now, but will squeeze the task. Of the others, the last has most.
	s := newState(t, "cpu", online("a", 0, 15), online("b", 8, 8), online("c", 4, 4))
	for name, want := range map[string]string{
		"critical-first":   "cccc",
		"longest-first":    "cccc",
		"shortest-first":   "aaaa",
		"least-cost-first": "aaaa",
		"first-fit":        "aaaa",
		"round-robin":      "abca",
	} {
		if got := choices(t, placer(t, "colocate", name), s, lasting("", 60, 2), 4); got != want {
			t.Errorf("%s chose %s, want %s", name, got, want)
		}
	}
}

func TestChoosingAVMByHand(t *testing.T) {
	// The job would end in 12, 6, 3 + 1 and 4 + 0.5 s. Only the first two VMs are idle.
	s := newState(t, "cpu", vm("a", 1, -5), vm("b", 2, -1), vm("c", 12, 3), vm("d", 24, 4))
	for _, test := range []struct{ scenario, name, want string }{
		{"dispatch", "earliest-finish", "ccccc"},
		{"dispatch", "first-idle", "aaaaa"},
		{"dispatch", "round-robin", "abcda"},
		{"queue", "length-age", "bbbbb"},
		{"queue", "shortest-first", "bbbbb"},
		{"queue", "earliest-deadline", "bbbbb"},
		{"queue", "fcfs", "bbbbb"},
		{"queue", "round-robin", "ababa"},
	} {
		if got := choices(t, placer(t, test.scenario, test.name), s, job("", 12, 0, 99), 5); got != test.want {
			t.Errorf("%s of %s chose %s, want %s", test.name, test.scenario, got, test.want)
		}
	}
}

func TestQueueingOrderByHand(t *testing.T) {
	// Run time less a quarter of the age is 10, 89.75, 87.5 and 5.
	batch := tasks{
		job("short", 10, 0, 80), job("urgent", 90, -1, 5), job("old", 100, -50, 90), job("aged", 15, -40, 70),
	}
	for name, want := range map[string]string{
		"length-age":        "aged short old urgent",
		"shortest-first":    "short aged urgent old",
		"earliest-deadline": "urgent aged short old",
		"fcfs":              "old aged urgent short",
		"round-robin":       "old aged urgent short",
		"random":            "old aged urgent short",
	} {
		if got := order(t, placer(t, "queue", name), newState(t, "cpu", vm("a", 1, 0)), batch); got != want {
			t.Errorf("%s took %s, want %s", name, got, want)
		}
	}
}
