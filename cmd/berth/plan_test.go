package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube/drain"
)

func summarised(t *testing.T, result *advisor.PlanResult, gains ...drain.Gain) string {
	t.Helper()
	var text strings.Builder
	summary := &planSummary{PlanResult: result, host: "node", task: "pod", gains: gains}
	if err := summary.write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestASummaryOfAPlan(t *testing.T) {
	result := &advisor.PlanResult{
		Basis: cost.Price, Saving: 2.5, Bound: 3,
		Freed: []string{"a", "b", "c", "d", "e"},
		Added: []advisor.Added{{Host: "small-1"}},
		Moves: []advisor.Move{{Task: "shop/api", From: "a", To: "f"}},
		Kept: []advisor.Rejection{
			{Host: "f", Reason: "its tasks request 3 cpu, and the other hosts in use have 1 free"},
			{Host: "g", Reason: `task "shop/db-0" has local storage (1 of its 4 tasks cannot move)`},
			{Host: "h", Reason: `task "shop/db-1" has local storage (2 of its 2 tasks cannot move)`},
		},
		Warnings: []string{"the list looks partial"},
	}
	got := summarised(t, result,
		drain.Gain{Allow: []string{"jobs"}},
		drain.Gain{Allow: []string{"local-storage"}, Nodes: 1, Saving: 0.5},
		drain.Gain{Allow: []string{"jobs", "local-storage"}, Nodes: 2, Saving: 1})
	const want = `Saving  2.500 an hour, in the currency of the prices
Bound   no plan within the same limits saves more than 3 an hour
Frees   5 of 8 nodes: a, b, c, d and 1 more
Adds    1 new node: small-1
Moves   1
        shop/api from a to f

What keeps 3 nodes on
  2  a pod has local storage
       such as shop/db-0 on g
  1  the other nodes have too little room
       such as f

What --allow would add
  jobs           nothing
  local-storage  0.5000 an hour, 1 node freed
  all of these   1 an hour, 2 nodes freed
  Some add only together, since a node may be kept for several reasons.

Warning: the list looks partial

--summary=false prints the whole plan as JSON.
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestASavingHasItsUnitAndNoFalseBound(t *testing.T) {
	for basis, want := range map[cost.Basis]string{cost.Watts: "2 W\n", cost.Estimate: "2 average nodes, an estimate"} {
		got := summarised(t, &advisor.PlanResult{Basis: basis, Saving: 2, Bound: 1})
		if !strings.Contains(got, want) || strings.Contains(got, "Bound") {
			t.Errorf("got %s, want %q", got, want)
		}
	}
}

func TestNamesCannotCommandTheTerminal(t *testing.T) {
	const name = "a\x1b[2J\t\n\u202eé"
	got := summarised(t, &advisor.PlanResult{
		Freed:    []string{name},
		Moves:    []advisor.Move{{Task: name, From: name, To: name}},
		Kept:     []advisor.Rejection{{Host: name, Reason: name}},
		Warnings: []string{name},
	})
	if strings.ContainsAny(got, "\x1b\u202e") || !strings.Contains(got, `a\x1b[2J\t\n\u202eé`) {
		t.Errorf("got %q", got)
	}
}

// runPlan plans for a text on standard input.
func runPlan(t *testing.T, input string, flags ...string) (stdout, stderr string, err error) {
	t.Helper()
	var out, errOut strings.Builder
	root := newRoot()
	root.SetIn(strings.NewReader(input))
	root.SetOut(&out)
	root.SetErr(&errOut)
	root.SetArgs(append([]string{"plan", "-"}, flags...))
	err = root.ExecuteContext(t.Context())
	return out.String(), errOut.String(), err
}

// In both of these, the one task keeps the host a on, and b is empty.
const (
	soleReplicaList = `{"items":[
		{"kind":"Node","metadata":{"name":"a"},"status":{"allocatable":{"cpu":"4","memory":"4Gi","pods":"9"}}},
		{"kind":"Node","metadata":{"name":"b"},"status":{"allocatable":{"cpu":"4","memory":"4Gi","pods":"9"}}},
		{"kind":"Pod","metadata":{"name":"p","ownerReferences":[{"kind":"ReplicaSet","uid":"r","controller":true}]},
			"spec":{"nodeName":"a"}}]}`
	largeTaskRequest = `{"hosts":[{"id":"a","capacity":{"cpu":4},"tasks":[{"id":"t","request":{"cpu":3}}]},
		{"id":"b","capacity":{"cpu":2}}]}`
)

func TestAPipeGetsJSONUnlessASummaryIsAskedFor(t *testing.T) {
	stdout, stderr, err := runPlan(t, soleReplicaList)
	if err != nil || !json.Valid([]byte(stdout)) || !strings.Contains(stderr, "looks partial") {
		t.Errorf("got %s, %q, %v", stdout, stderr, err)
	}
	stdout, _, err = runPlan(t, soleReplicaList, "--summary")
	for _, want := range []string{"1 of 2 nodes: b", "a pod is the sole replica", "sole-replicas", "looks partial"} {
		if err != nil || !strings.Contains(stdout, want) {
			t.Errorf("got %s, %v; want %q", stdout, err, want)
		}
	}
}

func TestAMoveCostOutOfRangeIsRefused(t *testing.T) {
	for _, value := range []string{"-1", "NaN", "+Inf"} {
		_, _, err := runPlan(t, largeTaskRequest, "--move-cost-hours="+value)
		if want := "--move-cost-hours " + value + " is not from 0 to 1000000"; fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheMoveCostFlagOverridesARequests(t *testing.T) {
	p, cmd := new(planFlags), new(cobra.Command)
	p.bind(cmd)
	if err := cmd.ParseFlags([]string{"--move-cost-hours=0.25"}); err != nil {
		t.Fatal(err)
	}
	var request advisor.PlanRequest
	request.Limits.MoveCostHours = 4
	p.override(&request, "move-cost-hours")
	if request.Limits.MoveCostHours != 0.25 {
		t.Errorf("a move costs %v", request.Limits.MoveCostHours)
	}
}

func TestADrainThatCannotBeDoneFails(t *testing.T) {
	for _, c := range []struct {
		input, why string
		flags      []string
	}{
		{soleReplicaList, "sole replica", []string{"--drain=a"}},
		{largeTaskRequest, `"t"`, []string{"--drain=a"}},
		{strings.Replace(largeTaskRequest, "{", `{"drain":["a"],`, 1), `"t"`, nil},
	} {
		stdout, _, err := runPlan(t, c.input, c.flags...)
		got := fmt.Sprint(err)
		if stdout != "" || !strings.Contains(got, `"a" cannot be drained`) || !strings.Contains(got, c.why) {
			t.Errorf("got %q, %v; want %q", stdout, err, c.why)
		}
	}
	if _, _, err := runPlan(t, soleReplicaList, "--drain=a", "--allow=sole-replicas"); err != nil {
		t.Error(err)
	}
}
