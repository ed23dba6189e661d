package controlplane

import (
	"testing"
	"time"
)

// The pause between two looks at a condition doubles, from the first of these to the second.
const (
	shortestPause = 10 * time.Millisecond
	longestPause  = 250 * time.Millisecond
)

// Within reports whether a condition comes true before the patience runs out.
func Within(patience time.Duration, done func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := shortestPause; !done(); pause = min(2*pause, longestPause) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Await waits for a condition. Its patience only ends a test that would hang.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !Within(3*time.Minute, done) {
		t.Fatal("gave up waiting for", what)
	}
}
