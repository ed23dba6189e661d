// Package cluster holds hosts, tasks and the one feasibility check.
package cluster

import "slices"

// Optional is a measurement that may be missing. The zero value is missing.
type Optional struct {
	Value float64
	Known bool
}

// Some returns a known value.
func Some(value float64) Optional { return Optional{value, true} }

// Or returns the value, or otherwise if it is missing.
func (o Optional) Or(otherwise float64) float64 {
	if o.Known {
		return o.Value
	}
	return otherwise
}

// Label is one key and value of a host's labels or a task's selector.
type Label struct{ Key, Value string }

// HostSet has a bit for each host of a State.
type HostSet []uint64

// NewHostSet returns an empty set for a fleet of so many hosts.
func NewHostSet(hosts int) HostSet { return make(HostSet, (hosts+63)/64) }

// Add puts a host in the set.
func (set HostSet) Add(host int) { set[host/64] |= 1 << (host % 64) }

// Has reports whether a host is in the set.
func (set HostSet) Has(host int) bool { return set[host/64]&(1<<(host%64)) != 0 }

// Budget is how many more of a group's tasks may be moved, like a Kubernetes disruption budget.
type Budget struct {
	Name string
	Left int
}

// Task is a VM, pod or job. Times are in seconds, and instants are on the State's clock.
type Task struct {
	ID      string
	Request Vector
	// Usage is what the task was measured to use, or nil.
	Usage Vector
	// Workload names the application that the task belongs to.
	Workload string
	// MaxPerHost bounds the tasks of Workload on one host. Zero is no bound.
	MaxPerHost int
	// Selector lists labels that the task's host must have. Labels with one key are alternatives.
	Selector []Label
	// Only, if not nil, is the only hosts that it may go to.
	Only HostSet
	// Budget, if not nil, bounds the moves of the tasks that share it.
	Budget *Budget
	// Pinned, if not empty, says why the task may not be moved.
	Pinned string
	// History is recent samples of its CPU use, oldest first, in thousandths.
	History []float32
	// Duration is the expected run time of a task that is yet to be placed.
	Duration Optional
	// Guessed is true if Duration, and so End, comes from the history of its workload.
	Guessed bool
	// Cards is the GPU cards that it holds, on a host that lists them.
	Cards Cards
	// Born is when the task was created.
	Born Optional
	// End is when a running task is expected to end.
	End Optional
	// Deadline is when the task must have ended.
	Deadline Optional
	// Length is its work, in the units of a host's Speed times seconds.
	Length Optional
	// Type is the kind of host that suits it, such as "compute" or "io".
	Type string
	// Owner is the caller's own record of the task.
	Owner any

	slot    int // index in its host's Tasks
	profile Profile
}

// Host is a machine or node. Once it is in a State, only the State changes Used and Tasks.
type Host struct {
	ID       string
	Capacity Vector
	// Used is everything on the host, listed in Tasks or not. Nil means the sum of Tasks.
	Used Vector
	// Usage is what the host was measured to use, or nil.
	Usage         Vector
	Tasks         []*Task
	Labels        []Label
	Unschedulable bool
	// Power is nil when it is not known; DefaultPower then applies.
	Power Power
	// Cards, if not nil, is the use of each of its GPU cards, in thousandths.
	Cards []int64
	// Speed, Type and BusyUntil describe a host that runs one task at a time.
	Speed     Optional
	Type      string
	BusyUntil Optional
	// Utilisation is the share of time that it has been busy.
	Utilisation Optional
	// Online is what its online services use now and will use. Used includes the first of it.
	Online *Forecast

	profile  Profile
	estimate bool // Usage stands in for a measurement
	kind     int32
	rank     int32 // index in its kind's members
	unlisted bool  // Used holds more than Tasks
	limited  int32 // tasks with a MaxPerHost
	timed    int32 // tasks with an End
	lastEnd  Optional
	oldest   Optional
}

// Empty reports whether nothing runs on the host.
func (h *Host) Empty() bool { return len(h.Tasks) == 0 && !h.unlisted }

// Unlisted reports whether the host carries load that Tasks does not account for.
func (h *Host) Unlisted() bool { return h.unlisted }

// LastEnd is the latest expected end among the host's tasks that have one.
func (h *Host) LastEnd() Optional { return h.lastEnd }

// AllTimed reports whether everything on the host has stated its expected end.
func (h *Host) AllTimed() bool { return !h.unlisted && int(h.timed) == len(h.Tasks) }

// Oldest is the earliest Born among the host's tasks that have one.
func (h *Host) Oldest() Optional { return h.oldest }

// Matches reports whether the host has, for each key of selector, one of the values listed for it.
func (h *Host) Matches(selector []Label) bool {
	for _, label := range selector {
		if !slices.ContainsFunc(selector, func(l Label) bool { return l.Key == label.Key && slices.Contains(h.Labels, l) }) {
			return false
		}
	}
	return true
}

// count adds a task to, or with sign -1 takes it from, the host's tallies.
func (h *Host) count(t *Task, sign int32) {
	if t.MaxPerHost > 0 {
		h.limited += sign
	}
	if t.End.Known && !t.Guessed {
		h.timed += sign
	}
	if len(t.History) > 0 {
		h.profile.add(&t.profile, int64(sign))
	}
}

func (h *Host) noteTimes(t *Task) {
	if t.End.Known && (!h.lastEnd.Known || t.End.Value > h.lastEnd.Value) {
		h.lastEnd = t.End
	}
	if t.Born.Known && (!h.oldest.Known || t.Born.Value < h.oldest.Value) {
		h.oldest = t.Born
	}
}

// Kind says what an Action does.
type Kind uint8

// The kinds of action.
const (
	// Place puts Task on Host.
	Place Kind = iota
	// Drain empties Host.
	Drain
	// Keep leaves Host as it is, with Task too if there is one. A negative score calls it overloaded.
	Keep
	// Evict takes Task off Host.
	Evict
	// Assign is Place in a decision that gives every task a host at once. Host may be the task's own.
	Assign
	// Next ranks Task among those that wait. Host is unused.
	Next
	// Wait leaves Task for a later round. Host is unused.
	Wait
)

// Action is one candidate of a decision.
type Action struct {
	Task *Task
	// Host indexes State.Hosts.
	Host int32
	Kind Kind
	// Card is the GPU card to share, counted from 1. Zero leaves the choice to the State.
	Card uint8
}
