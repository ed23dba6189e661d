package baselines

import (
	"math"
	"slices"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/plan"
)

// using returns a task that requests a little CPU and some memory, and has a history of CPU use.
func using(id string, memory int64, samples ...float32) *cluster.Task {
	return clustertest.Sampled(clustertest.Task(id, 1, memory), samples...)
}

func server(id string, running ...*cluster.Task) cluster.Listing {
	return clustertest.Host(id, vector{100, 100}, running...)
}

func measured(t *testing.T, hosts ...cluster.Listing) *decide.Decision {
	d := new(decide.Decision)
	d.Reset(newState(t, "cpu memory", hosts...))
	d.State.Measure(nil)
	return d
}

func chosen(t *testing.T, name string, d *decide.Decision) cluster.Action {
	t.Helper()
	a, err := d.Second(t.Context(), policy(t, "consolidate", name))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestTheMarginBeforeAnOverload(t *testing.T) {
	swinging := slices.Repeat([]float32{40, 60}, 6) // the mean is 50, and both kinds of deviation are 10
	rising := []float32{15, 20, 25, 30, 35, 40, 45, 50, 55, 60}
	for _, test := range []struct {
		name    string
		samples []float32
		want    float64
	}{
		{"mean-headroom", swinging, 1 - 0.5 - 2*0.1},
		{"greedy-drain", swinging, 1 - 0.6},
		{"thr-mmt", swinging, 0.8 - 0.6},
		{"mad-mmt", swinging, 1 - 2.5*0.1 - 0.6},
		{"mad-mc", swinging, 1 - 2.5*0.1 - 0.6},
		{"mad-mmt", rising, 0.7 - 0.6}, // too few samples
		{"lr-mmt", rising, 1 - 1.2*0.65},
		{"lr-mmt", rising[1:], 0.7 - 0.6},                   // too few samples
		{"pond", []float32{50, 90, 100}, 0.2 - (0.1 + 0.2)}, // the use above 0.8 queues up
	} {
		d := measured(t, server("a", using("", 1, test.samples...)))
		d.Offer(cluster.Keep, nil, 0)
		scores, err := d.Scores(t.Context(), policy(t, "consolidate", test.name))
		if err != nil || math.Abs(float64(scores[0])-test.want) > 1e-5 {
			t.Errorf("%s, after %v: got %v, %v; want %v", test.name, test.samples, scores, err, test.want)
		}
	}
}

func TestWhichTaskIsEvicted(t *testing.T) {
	d := measured(t, server("a",
		using("busiest", 30, 50, 49, 48), using("smallest", 10, 5, 5, 5),
		using("in step", 20, 1, 10, 19), using("nearly in step", 20, 1, 2, 19)))
	for _, running := range d.State.Tasks(0) {
		d.Offer(cluster.Evict, running.Task, 0)
	}
	// Without "in step" the host uses 56, 56 and 72, and without "nearly in step" 56, 64 and 72.
	// Their correlations with those are 0.87 and 0.89.
	for name, want := range map[string]string{
		"mean-headroom": "busiest", "greedy-drain": "busiest", "mad-mc": "nearly in step",
		"lr-mmt": "smallest", "thr-mmt": "smallest", "mad-mmt": "smallest", "pond": "smallest",
	} {
		if got := chosen(t, name, d).Task.ID; got != want {
			t.Errorf("%s evicts %q, want %q", name, got, want)
		}
	}
}

func TestWhichHostIsEmptiedFirst(t *testing.T) {
	wasteful := server("wasteful", using("", 1, 50))
	wasteful.Power = cluster.Power{200, 500}
	d := measured(t, server("busy", using("", 1, 60)), server("idle", using("", 1, 10)), wasteful)
	for _, h := range d.State.Hosts() {
		d.Offer(cluster.Drain, nil, h)
	}
	for name, want := range map[string]string{
		"mean-headroom": "wasteful", "greedy-drain": "wasteful", // 4×0.5 + 0.5 is less than 4×1 + 0.1
		"lr-mmt": "idle", "thr-mmt": "idle", "mad-mmt": "idle", "mad-mc": "idle", "pond": "idle",
	} {
		if got := d.State.Host(chosen(t, name, d).Host).ID; got != want {
			t.Errorf("%s empties %s, want %s", name, got, want)
		}
	}
}

func TestWhichHostIsTheTarget(t *testing.T) {
	frugal := server("frugal", using("", 1, 10, 10))
	frugal.Power = cluster.Power{200, 250}
	d := measured(t, server("erratic", using("", 1, 50, 85)), frugal, server("steady", using("", 1, 70, 70)))
	moving := clustertest.Task("", 10, 1)
	for _, h := range d.State.Hosts() {
		d.Offer(cluster.Place, moving, h)
	}
	for name, want := range map[string]string{
		"greedy-drain":  "erratic", // the fullest, at 0.95
		"mean-headroom": "steady",  // 0.775 + 2 × 0.175 is too much
		"pond":          "frugal",  // the first with no use above 0.8
		// The task adds 5 W there, and 15 W elsewhere.
		"lr-mmt": "frugal", "thr-mmt": "frugal", "mad-mmt": "frugal", "mad-mc": "frugal",
	} {
		if got := d.State.Host(chosen(t, name, d).Host).ID; got != want {
			t.Errorf("%s chose %s, want %s", name, got, want)
		}
	}
}

func TestWithoutMeasurementsTheTargetIsTheHostThatTheTaskEvensOut(t *testing.T) {
	d := measured(t, server("a", clustertest.Task("", 60, 20)), server("b", clustertest.Task("", 10, 40)))
	moving := clustertest.Task("", 30, 0)
	d.Offer(cluster.Place, moving, 0)
	d.Offer(cluster.Place, moving, 1)
	if got := chosen(t, "mean-headroom", d).Host; got != 1 { // the gap of 0.3 closes, and that of 0.4 would be 0.7
		t.Errorf("it chose host %d, want 1", got)
	}
}

func TestTheGeneticSearchFindsTheLeastPower(t *testing.T) {
	// 30 + 20 + 30 is under the safe load of 90, so one host is enough. Moving the lone task takes fewest moves.
	s := measured(t, server("a", using("x", 1, 30)), server("b", using("y", 1, 20), using("z", 1, 30))).State
	limits := plan.Limits{MaxMoves: plan.Unlimited, Overload: 1}
	made, err := plan.For(policy(t, "consolidate", "genetic")).Plan(t.Context(), s, plan.Request{Limits: limits})
	if err != nil || len(made.Moves) != 1 || made.Moves[0].Task.ID != "x" {
		t.Errorf("got %+v, %v; want one move, of x", made, err)
	}
}
