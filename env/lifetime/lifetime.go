// Package lifetime guesses run times from the history of workloads, for tasks that state none.
package lifetime

import (
	"maps"
	"strings"

	"github.com/berth/berth/env/cluster"
)

// Book is what has been seen of each workload. The zero value is ready to use. It is not safe for
// concurrent use.
type Book struct {
	workloads map[string]*history
}

type history struct {
	ended, running float64
	// seconds is the run time of the tasks that have ended, and born the sum of the others' births.
	seconds, born float64
}

// maxWorkloads bounds a book. Past it, workloads with nothing running are forgotten.
const maxWorkloads = 100_000

// Started records a task that has begun to run. It needs a Workload and a Born to count.
func (b *Book) Started(t *cluster.Task) {
	if t.Workload == "" || !t.Born.Known {
		return
	}
	if b.workloads[t.Workload] == nil {
		if b.workloads == nil {
			b.workloads = map[string]*history{}
		}
		if len(b.workloads) > 0 && len(b.workloads)%maxWorkloads == 0 {
			maps.DeleteFunc(b.workloads, func(_ string, h *history) bool { return h.running == 0 })
		}
		b.workloads[strings.Clone(t.Workload)] = new(history)
	}
	h := b.workloads[t.Workload]
	h.running, h.born = h.running+1, h.born+t.Born.Value
}

// Withdrawn forgets a task that Started recorded, as if it had never run.
func (b *Book) Withdrawn(t *cluster.Task) {
	if h := b.workloads[t.Workload]; h != nil && t.Born.Known {
		h.running, h.born = h.running-1, h.born-t.Born.Value
	}
}

// Ended records the end of a task that Started recorded.
func (b *Book) Ended(t *cluster.Task, now float64) {
	b.Withdrawn(t)
	if h := b.workloads[t.Workload]; h != nil && t.Born.Known {
		h.ended, h.seconds = h.ended+1, h.seconds+max(now-t.Born.Value, 0)
	}
}

// Guess gives a task with no Duration its workload's: all the time that its tasks have run, over the
// number that have ended. Counting tasks that still run keeps the short ones, which end first, from
// biasing it. While none has ended and all are young, nothing is known.
func (b *Book) Guess(t *cluster.Task, now float64) {
	const young = 60 // seconds
	h := b.workloads[t.Workload]
	if t.Duration.Known || h == nil {
		return
	}
	ages := max(h.running*now-h.born, 0)
	if h.ended > 0 || ages > young*h.running && h.running > 0 {
		// Tasks of one workload tend to end together, so many that still run prove less than their number.
		t.Duration, t.Guessed = cluster.Some((h.seconds+ages)/max(h.ended, h.running/16, 0.25)), true
	}
}
