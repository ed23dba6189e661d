// Package lifetime guesses run times from the history of workloads, for tasks that state none.
package lifetime

import (
	"strings"

	"github.com/berth/berth/env/cluster"
)

// Book is what has been seen of each workload. Only tasks with a Workload and a Born count.
// The zero value is ready to use. It is not safe for concurrent use.
type Book struct {
	workloads map[string]*history
	// nameBytes is the length of the workloads' names.
	nameBytes int
}

// Bytes is about how much memory the book holds.
func (b *Book) Bytes() int {
	const perWorkload = 100
	return perWorkload*len(b.workloads) + b.nameBytes
}

type history struct {
	// ended counts the tasks that have ended, and seconds adds up their run times.
	ended, seconds float64
	// running counts the others, and born adds up their births.
	running, born float64
}

// maxWorkloads bounds a book. Past it, workloads with nothing running are forgotten.
const maxWorkloads = 100_000

// Started records a task that has begun to run.
func (b *Book) Started(t *cluster.Task) {
	if t.Workload == "" || !t.Born.Known {
		return
	}
	h := b.workloads[t.Workload]
	if h == nil {
		h = b.add(t.Workload)
	}
	h.running++
	h.born += t.Born.Value
}

func (b *Book) add(workload string) *history {
	if b.workloads == nil {
		b.workloads = map[string]*history{}
	}
	if len(b.workloads) > 0 && len(b.workloads)%maxWorkloads == 0 {
		for name, h := range b.workloads {
			if h.running == 0 {
				b.forget(name)
			}
		}
	}
	h := new(history)
	b.nameBytes += len(workload)
	b.workloads[strings.Clone(workload)] = h
	return h
}

func (b *Book) forget(workload string) {
	if b.workloads[workload] != nil {
		delete(b.workloads, workload)
		b.nameBytes -= len(workload)
	}
}

// Withdrawn forgets a task that Started recorded, as if it had never run.
func (b *Book) Withdrawn(t *cluster.Task) {
	if h := b.workloads[t.Workload]; h != nil && t.Born.Known {
		h.running--
		h.born -= t.Born.Value
	}
}

// Ended records the end of a task that Started recorded.
func (b *Book) Ended(t *cluster.Task, now float64) {
	b.Withdrawn(t)
	if h := b.workloads[t.Workload]; h != nil && t.Born.Known {
		h.ended++
		h.seconds += max(now-t.Born.Value, 0)
	}
}

// Saved returns a function that puts back what the book now has on a workload.
func (b *Book) Saved(workload string) (restore func()) {
	h := b.workloads[workload]
	if h == nil {
		return func() { b.forget(workload) }
	}
	saved := *h
	return func() {
		b.forget(workload)
		b.workloads[workload] = &saved
		b.nameBytes += len(workload)
	}
}

// Guess returns a task's own lifetime if it has one, and otherwise its workload's: all the time that its tasks have
// run, over the number that have ended. Counting tasks that still run keeps the short ones, which end first, from
// biasing it. While none has ended and all are young, nothing is known.
func (b *Book) Guess(t *cluster.Task, now float64) cluster.Lifetime {
	const youngSeconds = 60
	h := b.workloads[t.Workload]
	if t.Lifetime.Known() || h == nil {
		return t.Lifetime
	}
	ages := max(h.running*now-h.born, 0)
	if h.ended == 0 && (h.running == 0 || ages <= youngSeconds*h.running) {
		return t.Lifetime
	}
	// Tasks of one workload tend to end together, so many that still run prove less than their number.
	ends := max(h.ended, h.running/16, 0.25)
	return cluster.Lifetime{Seconds: (h.seconds + ages) / ends, Source: cluster.Learned}
}
