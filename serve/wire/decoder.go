// Package wire turns request bodies into the advisor's requests, and its results into replies.
// Decoding makes no map or allocation for each host.
package wire

import (
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/serve/fault"
)

// Decoder reads one body at a time, on a clock that stands at zero. What it returns is valid until its next use.
// Only a task's Constraints and Pin, and a host's Restrictions, last beyond that.
type Decoder struct {
	Limits Limits
	// Prices, which may be nil, prices the hosts that state no price of their own.
	Prices cost.Prices
	// RunsFull is the runs_full of a placement request that does not give it.
	RunsFull bool
	// Claim, if set, is told how much memory the decoder needs in all, as a body is read. Its error ends the reading.
	Claim func(bytes int) error

	// Claim is next called at the byte claimAt, and refusal is its error.
	claimAt int
	refusal error

	reader
	amounts amounts
	sharing sharing

	listings []cluster.Listing
	hostMaps []hostMaps
	// running is the tasks listed on hosts, and pending the others. Each has its maps at the same index.
	running                  []cluster.Running
	pending                  []*cluster.Task
	runningMaps, pendingMaps []taskMaps

	// These arenas hold what the hosts and tasks point to.
	tasks   []cluster.Task
	usages  []cluster.Usage
	works   []cluster.Work
	queues  []cluster.Queue
	labels  []cluster.Label
	numbers []float64
	cardUse []int64
	samples []float32

	ids   map[string]struct{}
	state cluster.State
}

func (d *Decoder) reset(body []byte) {
	d.reader.reset(body)
	d.claimAt = claimEvery
	d.refusal = nil
	d.amounts.reset()
	d.sharing = sharing{}
	d.listings = d.listings[:0]
	d.hostMaps = d.hostMaps[:0]
	d.running = d.running[:0]
	d.pending = d.pending[:0]
	d.runningMaps = d.runningMaps[:0]
	d.pendingMaps = d.pendingMaps[:0]
	d.tasks = d.tasks[:0]
	d.usages = d.usages[:0]
	d.works = d.works[:0]
	d.queues = d.queues[:0]
	d.labels = d.labels[:0]
	d.numbers = d.numbers[:0]
	d.cardUse = d.cardUse[:0]
	d.samples = d.samples[:0]
}

// withRoom returns an arena with room for n more values. One that is too full is replaced and not copied, so no value
// ever moves.
func withRoom[T any](arena []T, n int) []T {
	if len(arena)+n > cap(arena) {
		return make([]T, 0, 2*max(cap(arena), n))
	}
	return arena
}

// allocate returns a zero value from an arena.
func allocate[T any](arena *[]T) *T {
	*arena = withRoom(*arena, 1)
	return extend(arena)
}

// extend appends a zero value to a list, and returns it. It doubles a full list, where append would copy a long one
// far more often.
func extend[T any](list *[]T) *T {
	n := len(*list)
	if n == cap(*list) {
		*list = append(make([]T, 0, 2*n+1), *list...)
	}
	*list = (*list)[:n+1]
	var zero T
	(*list)[n] = zero
	return &(*list)[n]
}

// ClusterRef is the part of a request that refers to a kept cluster.
type ClusterRef struct {
	// Cluster, if set, stands for the hosts.
	Cluster string
	// Now is the time, for a cluster on the caller's clock.
	Now cluster.Optional
}

// now reads the value of now_seconds.
func (d *Decoder) now() cluster.Optional { return cluster.Some(d.number(0, maxSeconds)) }

// check refuses a request unless it gives either hosts or the name of a cluster, and a time only with a cluster.
func (ref ClusterRef) check(hosts bool) error {
	switch {
	case !hosts && ref.Cluster == "":
		return fault.Invalid("hosts: is missing; give hosts, or the name of a registered cluster")
	case hosts && ref.Cluster != "":
		return fault.Invalid("cluster: %q is given as well as hosts; give one of them", ref.Cluster)
	case hosts && ref.Now.Known:
		return fault.Invalid("now_seconds: is for a cluster on the caller's clock; " +
			"with hosts, every time counts from now, so leave it out")
	}
	return nil
}

// build makes a state of what was read.
func (d *Decoder) build() (*cluster.State, error) {
	if err := d.link(); err != nil {
		return nil, err
	}
	for i := range d.hostMaps {
		d.countHeld(&d.listings[i].Host, &d.hostMaps[i])
	}
	if err := d.state.Reset(d.amounts.resources, d.listings); err != nil {
		return nil, fault.Invalid("%v", err)
	}
	return &d.state, nil
}

// names reads an array of at most so many names.
func (d *Decoder) names(most int) []string { return listOf(&d.reader, most, "names", d.name) }
