package sim

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
)

func twoHosts(t *testing.T) *Sim {
	t.Helper()
	fleet := &workload.Fleet{Resources: []string{"cpu"}}
	offer := cluster.Offer{Capacity: cluster.Vector{4}, Power: cluster.Power{100, 200}, Price: cluster.Some(36)}
	fleet.Add(cluster.Host{ID: "h", Offer: offer}, 2)
	s, err := New(fleet)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// startOnFirst starts every job on the first host.
func startOnFirst(s *Sim) func(*Run) error {
	return func(r *Run) error {
		s.Start(r, 0, 0, r.Job.Seconds)
		return nil
	}
}

func TestOffIdleBusyJoulesByHand(t *testing.T) {
	s, finished := twoHosts(t), 0
	err := s.Play(t.Context(), Script{
		Jobs: []workload.Job{
			{Arrival: 10, Seconds: 50, Spec: &workload.Spec{Request: cluster.Vector{0}}},
			{Arrival: 30, Seconds: 20, Spec: &workload.Spec{Request: cluster.Vector{2}}},
			{Arrival: 100, Seconds: 5, Spec: &workload.Spec{Request: cluster.Vector{4}}},
		},
		Arrive: startOnFirst(s),
		Finish: func(*Run) error {
			finished++
			return nil
		},
		Done: func() bool { return finished == 3 },
	})
	// Off for 10 s, idle 20, half busy 20, idle 10, off 40, fully busy 5.
	if want := 100.0*20 + 150*20 + 100*10 + 200*5; err != nil || s.Joules != want || s.HostSeconds != 55 {
		t.Errorf("got %v J and %v host-seconds, %v; want %v and 55", s.Joules, s.HostSeconds, err, want)
	}
	if want := 55 * 36.0 / 3600; math.Abs(s.Money-want) > 1e-12 {
		t.Errorf("the hosts cost %v, want %v", s.Money, want)
	}
}

func TestEndingEarlyIsAnError(t *testing.T) {
	s := twoHosts(t)
	err := s.Play(t.Context(), Script{
		Jobs:   []workload.Job{{Seconds: math.Inf(1), Spec: &workload.Spec{Request: cluster.Vector{1}}}},
		Arrive: startOnFirst(s),
		Done:   func() bool { return s.Arrived == 1 && s.State.Active() == 0 },
	})
	if err == nil || !strings.Contains(err.Error(), "ended early") {
		t.Errorf("got %v", err)
	}
}

func TestEventsComeInOrder(t *testing.T) {
	var h events
	r, last := workload.NewRand(1, 1), 0.0
	for range 5000 {
		h.push(event{at: last + r.Float64()})
		if r.Chance(0.6) {
			e := h.pop()
			if e.at < last || e.at > h.next() {
				t.Fatalf("%v came between %v and %v", e.at, last, h.next())
			}
			last = e.at
		}
	}
}

func TestMigratingIntoAnExactFit(t *testing.T) {
	// The task fills a host from time 0, and migrates from 10 to 30.
	for seconds, want := range map[float64]string{
		50: "[4 0] [4 4] [4 4] [0 4] [0 4] [0 0]",
		15: "[4 0] [4 4] [0 0] [0 0] [0 0] [0 0]",
	} {
		s := twoHosts(t)
		var run *Run
		var charged []string
		err := s.Play(t.Context(), Script{
			Jobs: []workload.Job{{Seconds: seconds, Spec: &workload.Spec{Request: cluster.Vector{4}}}},
			Arrive: func(r *Run) error {
				run = r
				return startOnFirst(s)(r)
			},
			Done: func() bool { return len(charged) == 6 },
			Ticks: []Tick{{Seconds: 10, Do: func() error {
				if s.State.Now == 10 {
					s.Migrate(run, 1, 20)
				}
				charged = append(charged, fmt.Sprint([]int64{s.State.Used(0, 0), s.State.Used(1, 0)}))
				return nil
			}}},
		})
		got, on := strings.Join(charged, " "), seconds+min(seconds-10, 20)
		if err != nil || got != want || s.HostSeconds != on {
			t.Errorf("a task of %v s: charged %s and %v host-seconds, %v; want %s and %v",
				seconds, got, s.HostSeconds, err, want, on)
		}
	}
}
