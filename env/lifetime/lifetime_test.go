package lifetime

import (
	"strconv"
	"testing"

	"github.com/berth/berth/env/cluster"
)

var unknown cluster.Lifetime

func born(at float64) *cluster.Task { return &cluster.Task{Workload: "w", Born: cluster.Some(at)} }

func learned(seconds float64) cluster.Lifetime {
	return cluster.Lifetime{Seconds: seconds, Source: cluster.Learned}
}

func checkGuess(t *testing.T, b *Book, task *cluster.Task, now float64, want cluster.Lifetime) {
	t.Helper()
	if got := b.Guess(task, now); got != want {
		t.Errorf("at %v: got %v, want %v", now, got, want)
	}
}

func TestGuessesByHand(t *testing.T) {
	b := new(Book)
	b.Started(born(0))
	b.Started(born(0))
	checkGuess(t, b, born(30), 30, unknown)      // both are young
	checkGuess(t, b, born(80), 80, learned(640)) // 2 × 80 s running, over a quarter of an end
	b.Ended(born(0), 100)
	checkGuess(t, b, born(300), 300, learned(400)) // 100 s ended and 300 s running, over one end
	b.Ended(born(0), 500)
	checkGuess(t, b, born(900), 900, learned(300))
	checkGuess(t, b, &cluster.Task{Workload: "w", Lifetime: cluster.Lasting(7)}, 900, cluster.Lasting(7))
	checkGuess(t, b, &cluster.Task{Workload: "other"}, 900, unknown)
}

func TestSixteenRunningTasksCountAsOneEnd(t *testing.T) {
	b := new(Book)
	for range 32 {
		b.Started(born(0))
	}
	checkGuess(t, b, born(100), 100, learned(32*100/2))
}

func TestOnlyTasksWithAWorkloadAndABirthCount(t *testing.T) {
	for _, task := range []*cluster.Task{{Workload: "w"}, {Born: cluster.Some(0)}} {
		b := new(Book)
		b.Started(task)
		b.Ended(task, 100)
		checkGuess(t, b, task, 100, unknown)
	}
}

func TestAWithdrawnTaskTeachesNothing(t *testing.T) {
	b := new(Book)
	b.Started(born(0))
	b.Withdrawn(born(0))
	checkGuess(t, b, born(900), 900, unknown)
}

func TestSavedPutsAWorkloadBack(t *testing.T) {
	b := new(Book)
	forget := b.Saved("w")
	b.Started(born(0))
	resume := b.Saved("w")
	b.Ended(born(0), 10)
	resume()
	checkGuess(t, b, born(100), 100, learned(100/0.25))
	forget()
	checkGuess(t, b, born(100), 100, unknown)
}

func TestAFullBookForgetsOnlyWorkloadsWithNothingRunning(t *testing.T) {
	b := new(Book)
	b.Started(born(0))
	for i := range maxWorkloads + 10 {
		task := &cluster.Task{Workload: strconv.Itoa(i), Born: cluster.Some(0)}
		b.Started(task)
		b.Ended(task, 1)
	}
	if len(b.workloads) > maxWorkloads {
		t.Errorf("the book has %d workloads", len(b.workloads))
	}
	checkGuess(t, b, born(100), 100, learned(100/0.25))
}
