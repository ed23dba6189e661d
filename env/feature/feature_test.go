package feature

import (
	"math"
	"slices"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

type (
	vector = cluster.Vector
	// values is some columns of one row, by name.
	values map[string]float64
)

var (
	newState = clustertest.State
	host     = clustertest.Host
	task     = clustertest.Task
	sqrt     = math.Sqrt
)

// encoded is the features of one decision.
type encoded struct {
	Matrix
	t      *testing.T
	schema *Schema
}

// encode fills a matrix that held other values before, as one that is reused does.
func encode(t *testing.T, schema *Schema, in *Input) *encoded {
	e := &encoded{t: t, schema: schema}
	e.Data = slices.Repeat([]float32{99}, 2000)
	schema.Encode(&e.Matrix, in)
	return e
}

// has checks the named columns of a row.
func (e *encoded) has(row int, want values) {
	e.t.Helper()
	for name, value := range want {
		column := slices.Index(e.schema.Columns, name)
		if column < 0 {
			e.t.Fatalf("%s has no column %s", e.schema.Name, name)
		}
		if got := float64(e.Row(row)[column]); !(math.Abs(got-value) < 1e-5) {
			e.t.Errorf("row %d: %s is %v, want %v", row, name, got, value)
		}
	}
}

// is checks a whole row. The columns that are not named must be zero.
func (e *encoded) is(row int, parts ...values) {
	e.t.Helper()
	for _, name := range e.schema.Columns {
		want := 0.0
		for _, part := range parts {
			want += part[name]
		}
		e.has(row, values{name: want})
	}
}

// placing returns the decision that offers a task every host that it fits.
func placing(s *cluster.State, t *cluster.Task) *Input {
	return &Input{State: s, Actions: s.Filter(t).Candidates(nil, false), Waiting: []*cluster.Task{t}}
}

// ranking returns the decision that orders some tasks.
func ranking(s *cluster.State, tasks ...*cluster.Task) *Input {
	in := &Input{State: s, Waiting: tasks}
	for _, t := range tasks {
		in.Actions = append(in.Actions, cluster.Action{Verb: cluster.Next, Task: t})
	}
	return in
}

func TestLog2IsLinearBetweenPowersOfTwo(t *testing.T) {
	for x, want := range map[float32]float32{0.5: -1, 1: 0, 3: 1.5, 8: 3, 10: 3.25} {
		if got := Log2(x); got != want {
			t.Errorf("Log2(%v) is %v, want %v", x, got, want)
		}
	}
	if low, high := LogSeconds(-5), LogSeconds(1e12); low != 0 || high != 25 {
		t.Errorf("LogSeconds runs from %v to %v, want 0 to 25", low, high)
	}
}

func TestShortlists(t *testing.T) {
	// After ten seconds, online services leave the first host too little for the task.
	s := newState(t, "cpu",
		clustertest.Online(host("a", vector{10}), vector{0}, vector{8}),
		clustertest.Online(host("b", vector{10}), vector{0}))
	job := clustertest.Lasting("", 15, 3)
	for name, test := range map[string]struct {
		shortlist    func(*Input) []cluster.Action
		placed, next int
	}{
		"NeverWait":    {NeverWait, 2, 2},
		"NeverRank":    {NeverRank, 3, 0},
		"HostsOnly":    {HostsOnly, 2, 0},
		"LastingHosts": {LastingHosts, 1, 2},
	} {
		in := placing(s, job)
		in.Actions = append(in.Actions, cluster.Action{Verb: cluster.Wait, Task: job})
		placed, next := len(test.shortlist(in)), len(test.shortlist(ranking(s, job, job)))
		if placed != test.placed || next != test.next {
			t.Errorf("%s keeps %d and %d actions, want %d and %d", name, placed, next, test.placed, test.next)
		}
	}
}
