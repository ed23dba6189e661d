package cluster

// Task is a VM, pod or job. The State records its host, its cards and its start.
type Task struct {
	ID string
	// Workload names the application that the task belongs to.
	Workload string
	Request  Vector
	// Assumed, if not nil, is the part of Request that the task did not ask for. It counts when hosts are ranked,
	// and never keeps a task off a host.
	Assumed  Vector
	Lifetime Lifetime
	// Born is when the task was created.
	Born Optional
	// Pin, if not empty, says why the task may not be moved. It continues the words "the task".
	Pin string

	// Each of these may be nil. Tasks may share them.
	Constraints *Constraints
	Usage       *Usage
	Work        *Work
}

// Lifetime is how long a task is expected to run, from its start. The zero value is unknown.
type Lifetime struct {
	Seconds float64
	Source  LifetimeSource
}

// LifetimeSource says where a Lifetime comes from.
type LifetimeSource uint8

// The sources of a Lifetime.
const (
	Unknown LifetimeSource = iota
	// Stated is what the task's owner said.
	Stated
	// Learned is a guess from the history of the task's workload.
	Learned
)

// Lasting returns a stated lifetime.
func Lasting(seconds float64) Lifetime { return Lifetime{seconds, Stated} }

// Known reports whether there is a figure, stated or learned.
func (l Lifetime) Known() bool { return l.Source != Unknown }

// Work describes a task for hosts that run one at a time.
type Work struct {
	// Length is in the units of a host's Speed times seconds.
	Length Optional
	// Type is the kind of host that suits the task, such as "compute" or "io".
	Type string
	// Deadline is when the task must have ended.
	Deadline Optional
}

// Running is the State's record of a task on a host.
type Running struct {
	*Task
	// Cards is the GPU cards that the task holds, on a host that lists them.
	Cards Cards
	// Since is the instant from which its Lifetime counts.
	Since float64
}

// End is when the task is expected to end.
func (r Running) End() Optional {
	if !r.Lifetime.Known() {
		return Optional{}
	}
	return Some(r.Since + r.Lifetime.Seconds)
}
