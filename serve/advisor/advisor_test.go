package advisor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/metrics"
)

// advisorOf offers the shipped models, and those in a folder that may be "".
func advisorOf(t *testing.T, dir string) *Advisor {
	catalog, err := models.NewCatalog(t.Context(), models.Config{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return New(catalog, metrics.New())
}

func cpuTask(id string, cpus int64) *cluster.Task {
	return &cluster.Task{ID: id, Request: cluster.Vector{cpus * cluster.Unit}}
}

// fleetUsing has the hosts a, b and so on, of 10 CPUs. Each runs one task of so many CPUs, unless that is 0.
func fleetUsing(t *testing.T, cpus ...int64) *cluster.State {
	listings := make([]cluster.Listing, len(cpus))
	for i, used := range cpus {
		id := string(rune('a' + i))
		listings[i].Host = cluster.Host{ID: id, Offer: cluster.Offer{Capacity: cluster.Vector{10 * cluster.Unit}}}
		if used > 0 {
			listings[i].Tasks = []cluster.Running{{Task: cpuTask("on-"+id, used)}}
		}
	}
	s := new(cluster.State)
	if err := s.Reset([]string{"cpu"}, listings); err != nil {
		t.Fatal(err)
	}
	return s
}

func mustPlace(t *testing.T, a *Advisor, request PlaceRequest) *PlaceResult {
	t.Helper()
	result, err := a.Place(t.Context(), &request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestABatchIsFeasibleTogetherAndLeavesTheStateAlone(t *testing.T) {
	s := fleetUsing(t, 4, 6)
	tasks := []*cluster.Task{cpuTask("x", 4), cpuTask("y", 4), cpuTask("z", 4)}
	result := mustPlace(t, advisorOf(t, ""), PlaceRequest{Policy: "best-fit", State: s, Tasks: tasks})
	// x fills b, and y leaves 2 on a.
	want := []Placement{
		{Task: "x", Host: "b"},
		{Task: "y", Host: "a"},
		{
			Task: "z", Status: decide.FitsNowhere,
			Reason: "fits nowhere; it fits 0 of 2 hosts: 2 short of cpu (needs 4, at most 2 free)",
		},
	}
	if fmt.Sprint(result.Placements) != fmt.Sprint(want) {
		t.Errorf("got %+v", result.Placements)
	}
	if used := s.TotalUsed(0); used != (4+6)*cluster.Unit {
		t.Errorf("the state now uses %v", used)
	}
}

func TestOnlyOfferedHostsAreChosen(t *testing.T) {
	e := mustPlace(t, advisorOf(t, ""), PlaceRequest{
		Policy:  "least-allocated",
		State:   fleetUsing(t, 1, 2, 3, 10),
		Tasks:   []*cluster.Task{cpuTask("x", 1)},
		Offered: []cluster.HostIndex{3, cluster.NoHost, 2, 1},
		Explain: true,
	}).Placements[0].Explanation
	got := fmt.Sprintln(len(e.Alternatives), e.Alternatives[0].Host, e.Heuristic, e.HeuristicHost, e.Rejected)
	want := "2 b best-fit c [{a the scheduler did not offer the host} {d needs 1 cpu, and 10 of 10 is used}]\n"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestBestHostsListsEachHostOnce(t *testing.T) {
	actions := []cluster.Action{{Host: 0, Card: 1}, {Host: 0, Card: 2}, {Host: 1}, {Host: 2}, {Host: 3}}
	actions = append(actions, cluster.Action{Verb: cluster.Wait})
	// The second card is host 0's better one, hosts 1 and 3 tie, and to wait is no host.
	if got := fmt.Sprint(bestHosts(actions, []float32{8, 9, 5, 1, 5, 10}, 3)); got != "[1 2 4]" {
		t.Errorf("got %s", got)
	}
}

func TestARequestThatItsPolicyCannotAnswer(t *testing.T) {
	a := advisorOf(t, "")
	for _, test := range []struct {
		request PlaceRequest
		kind    fault.Kind
		why     string
	}{
		{PlaceRequest{Policy: "nothing"}, fault.KindInvalid, `"nothing" is unknown`},
		{PlaceRequest{Policy: "consolidate"}, fault.KindInvalid, "send it to /v1/plans"},
		{PlaceRequest{Policy: "pack", Scenario: "queue"}, fault.KindInvalid, "is not that of the policy"},
		{PlaceRequest{Scenario: "dispatch"}, fault.KindInvalid, `speed is missing from host "a"`},
		{PlaceRequest{Scenario: "queue", Kept: "east"}, fault.KindUnprocessable, "go stale in seconds"},
	} {
		test.request.State = fleetUsing(t, 0)
		_, err := a.Place(t.Context(), &test.request)
		if fault.KindOf(err) != test.kind || !strings.Contains(err.Error(), test.why) {
			t.Errorf("got %v, want %s", err, test.why)
		}
	}
	if a.CheckPacks("best-fit") != nil || a.CheckPacks("queue") == nil {
		t.Error("CheckPacks does not tell the policies of pack from others")
	}
}

func TestABrokenModelGivesWayToTheHeuristicUnlessThatIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "pack.onnx"), []byte("not a model"), 0o600); err != nil {
		t.Fatal(err)
	}
	a := advisorOf(t, dir)
	request := PlaceRequest{State: fleetUsing(t, 1, 5), Tasks: []*cluster.Task{cpuTask("x", 1)}}
	result := mustPlace(t, a, request)
	if d := result.Decider; d.Name != "best-fit" || d.Fallback == "" || result.Placements[0].Host != "b" {
		t.Errorf("got %+v", result)
	}
	request.NoFallback = true
	if _, err := a.Place(t.Context(), &request); err == nil || fault.KindOf(err) != fault.None {
		t.Errorf("with no fallback: %v", err)
	}
}

func TestAPlanAccountsForEveryHost(t *testing.T) {
	a := advisorOf(t, "")
	request := &PlanRequest{State: fleetUsing(t, 2, 7, 0), Limits: DefaultLimits, Drain: []string{"a", "a"}}
	result, err := a.Plan(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(result.Moves, result.Freed, result.Started, result.Idle, len(result.Kept), result.Kept[0].Host)
	if got != "[{on-a a b 0}] [a] [] [c] 1 b\n" {
		t.Errorf("got %s", got)
	}
	// One host of the three, which are alike, and its 100 W when idle.
	if got := fmt.Sprintf("%.3f %.1f", result.Saving, result.WattsSaved); got != "1.000 100.0" {
		t.Errorf("the savings are %s", got)
	}
	record, _ := a.Log.Find(result.ID)
	if result.Basis != cost.Estimate || record.Summary != "1 moves free 1 of 3 hosts" {
		t.Errorf("the basis is %s, and the log has %+v", result.Basis, record)
	}
	request.Drain = []string{"a", "z"}
	if _, err := a.Plan(t.Context(), request); err == nil || err.Error() != `drain[1]: "z" is not one of the hosts` {
		t.Errorf("got %v", err)
	}
}

func TestACauseHasNoParticulars(t *testing.T) {
	for reason, want := range map[string]string{
		`task "a/\"b" is not ready (1 of its 9 tasks cannot move)`: "a task is not ready",
		`task "a" is under the disruption budget a/b-2, which never allows an eviction`: "a task is under " +
			"a disruption budget that never allows an eviction",
		`no other host in use can take task "a" [1 cpu]; on "b", why`: "no other host can take one of its tasks",
		`moving 12 tasks to "b" costs 0.5`:                            "moving N tasks to … costs N",
	} {
		if got := causeOf(reason); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheLogExplainsWhatTheReplyDoesNot(t *testing.T) {
	a := advisorOf(t, "")
	tasks := make([]*cluster.Task, secondOpinions+2)
	for i := range tasks {
		tasks[i] = cpuTask(fmt.Sprint(i), 1)
	}
	result := mustPlace(t, a, PlaceRequest{Source: "test", State: fleetUsing(t, 5, 6), Tasks: tasks})
	record, found := a.Decision(result.ID)
	if !found || record.Summary != "placed 9 of 10 tasks" || len(record.Placements) != len(tasks) { // 5 + 4 are free
		t.Fatalf("the log has %+v", record)
	}
	asked := mustPlace(t, a, PlaceRequest{State: fleetUsing(t, 5, 6), Tasks: tasks, Explain: true})
	for i, p := range record.Placements {
		if result.Placements[i].Explanation != nil || p.Explanation.Why != asked.Placements[i].Explanation.Why ||
			(p.Explanation.Why == "") != (p.Host == "") {
			t.Errorf("the log has %+v, and a reply %+v", p.Explanation, asked.Placements[i].Explanation)
		}
	}
}

func TestTheLogForgetsTheOldest(t *testing.T) {
	l := newLog()
	var ids []string
	for range remembered + 1 {
		ids = append(ids, l.add(Record{}))
	}
	for id, want := range map[string]bool{ids[0]: false, ids[1]: true, ids[remembered]: true, "2": false, "": false} {
		if _, found := l.Find(id); found != want {
			t.Errorf("%q: found is %t", id, found)
		}
	}
	if all, forgotten := l.all(); len(all) != remembered || all[0].ID != ids[remembered] || forgotten != 1 {
		t.Errorf("it has %d, from %s, and has forgotten %d", len(all), all[0].ID, forgotten)
	}
}

func TestTheLogIsBoundedInTextToo(t *testing.T) {
	l, name := newLog(), strings.Repeat("n", 1024)
	for range 20 {
		l.add(Record{Moves: slices.Repeat([]Move{{Task: name, From: name, To: name}}, 1024)})
	}
	if records, _ := l.all(); len(records) != 10 { // each has 3 MiB
		t.Errorf("%d are kept", len(records))
	}
}

func TestTheLogIsBoundedAndSaysWhatItLeavesOut(t *testing.T) {
	batch := make([]Placement, itemsOfOne+5)
	batch[len(batch)-1] = Placement{Task: "last", Status: decide.FitsNowhere}
	l := newLog()
	for range 5 {
		l.add(Record{Placements: batch})
	}
	all, forgotten := l.all()
	kept := all[0].Placements
	if len(all) != rememberedItems/itemsOfOne || forgotten != 2 || all[0].Omitted != 5 ||
		kept[len(kept)-1].Task != "last" {
		t.Errorf("it has %d decisions and has forgotten %d; the latest omits %d", len(all), forgotten, all[0].Omitted)
	}
}

func TestDecisionsAreFoundByTaskHostAndCluster(t *testing.T) {
	a := advisorOf(t, "")
	a.Log.add(Record{Cluster: "east", Placements: []Placement{
		{Task: "Web-1", Host: "a"}, {Task: "web-2", Host: "b"}, {Task: "db", Status: decide.FitsNowhere},
	}})
	a.Log.add(Record{Cluster: "west", Moves: []Move{{Task: "web-1", From: "b", To: "c"}}})
	for query, want := range map[Query]string{
		{}:                            "2: west web-1 +0 east Web-1 db +1",
		{Task: "WEB-1"}:               "2: west web-1 +0 east Web-1 +2",
		{Host: "b"}:                   "2: west web-1 +0 east web-2 +2",
		{Host: "c", Cluster: "east"}:  "0:",
		{Task: "web", Cluster: "wes"}: "0:",
		{Trouble: true}:               "1: east db +2",
	} {
		query.Most, query.MostItems = 10, 2
		found := a.Search(query)
		got := fmt.Sprint(found.Matching, ":")
		for _, r := range found.Records {
			got += " " + r.Cluster
			for _, p := range r.Placements {
				got += " " + p.Task
			}
			for _, m := range r.Moves {
				got += " " + m.Task
			}
			got += fmt.Sprint(" +", r.Omitted)
		}
		if got != want {
			t.Errorf("%+v: got %q, want %q", query, got, want)
		}
	}
}
