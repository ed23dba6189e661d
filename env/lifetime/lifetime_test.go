package lifetime

import (
	"testing"

	"github.com/berth/berth/env/cluster"
)

func TestGuessesByHand(t *testing.T) {
	var b Book
	born := func(at float64) *cluster.Task { return &cluster.Task{Workload: "w", Born: cluster.Some(at)} }
	guess := func(now float64, task cluster.Task, want cluster.Optional) {
		t.Helper()
		if b.Guess(&task, now); task.Duration != want {
			t.Errorf("at %v: got %v, want %v", now, task.Duration, want)
		}
	}
	b.Started(born(0))
	b.Started(born(0))
	guess(30, *born(30), cluster.Optional{}) // both are young
	b.Ended(born(0), 100)
	guess(300, *born(300), cluster.Some(400)) // 100 s ended and 300 s running, over one end
	b.Ended(born(0), 500)
	guess(900, *born(900), cluster.Some(300))
	guess(900, cluster.Task{Workload: "w", Duration: cluster.Some(7)}, cluster.Some(7))
	guess(900, cluster.Task{Workload: "other"}, cluster.Optional{})
}
