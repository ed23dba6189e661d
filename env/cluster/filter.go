package cluster

import (
	"cmp"
	"math"
)

// Filter is the one feasibility check, prepared for one task. It is valid until the State next changes.
// The zero value is ready for Reset.
//
// Hard rules say whether a host can take the task. Soft rules say which of those hosts it would rather have.
// Each kind of rule has a prepare method, which counts what the rule needs and then calls require or prefer.
type Filter struct {
	state       *State
	task        *Task
	constraints *Constraints
	// from is the host that the task is leaving, or NoHost.
	from HostIndex
	// among, if not nil, is the only hosts on offer.
	among HostSet
	// gpu is the task's request of CardResource.
	gpu int64
	// lenient is true if the task's request, or that of any running task, is partly assumed.
	lenient bool

	// rules is the hard rules and wishes the soft ones. tallies is the memory that newTally hands out.
	rules   []func(HostIndex) Rejection
	wishes  []wish
	tallies []*counter
	// others is the host of each other replica of the task's service.
	others []HostIndex
	// narrowing is what the latest call of Candidates dropped.
	narrowing narrowing
}

// Filter returns the check for a task that is not running.
func (s *State) Filter(t *Task) *Filter {
	f := new(Filter)
	f.Reset(s, t, NoHost)
	return f
}

// Reset prepares f for a task, reusing its memory. from is NoHost for a new task. For a task that is to move, from is
// its present host. The filter then judges the other hosts as if the task had already left that one.
func (f *Filter) Reset(s *State, t *Task, from HostIndex) {
	s.settle()
	f.state = s
	f.task = t
	f.constraints = t.constraints()
	f.from = from
	f.among = nil
	f.gpu = s.gpuRequest(t)
	f.lenient = t.Assumed != nil || len(s.assumed) > 0
	f.rules = f.rules[:0]
	f.wishes = f.wishes[:0]
	f.tallies = f.tallies[:0]
	if t.Constraints != nil || s.tainted > 0 || s.wary > 0 || f.lenient || s.devices != nil {
		f.prepare()
	}
}

func (f *Filter) prepare() {
	f.prepareHostRules()
	f.prepareTaints()
	f.preparePorts()
	f.prepareVolumes()
	f.prepareAffinity()
	f.prepareAntiAffinity()
	f.prepareOthersAffinity()
	f.prepareOthersAntiAffinity()
	f.prepareSpread()
	f.prepareFloor()
	f.prepareAssumed()
	f.prepareDevices()
}

// Among limits the filter to some hosts, such as those that a scheduler offers. Nil is no limit.
func (f *Filter) Among(hosts HostSet) { f.among = hosts }

// require adds a hard rule.
func (f *Filter) require(rule func(HostIndex) Rejection) { f.rules = append(f.rules, rule) }

// Check returns why a host cannot take the task. Its Cause is Fits if the host can.
func (f *Filter) Check(h HostIndex) Rejection {
	r := f.lacking(h)
	if r < 0 {
		return f.barred(h)
	}
	s := f.state
	return Rejection{
		Cause:   Lacking,
		Subject: s.Resources[r],
		Wanted:  f.asked(r),
		Present: s.Used(h, r) - s.assumedOn(h, r),
		Limit:   s.hosts[h].Capacity[r],
	}
}

// asked is what the task asks for of a resource, without what is only assumed.
func (f *Filter) asked(resource int) int64 {
	return f.task.Request[resource] - f.task.Assumed.At(resource)
}

// Fits is Check without the reason.
func (f *Filter) Fits(h HostIndex) bool {
	return f.lacking(h) < 0 && f.Admits(h)
}

// Admits is Fits for a caller that keeps count of the amounts itself.
func (f *Filter) Admits(h HostIndex) bool { return !f.mayBeBarred() || f.barred(h).Cause == Fits }

// Broken reports whether a running task breaks a hard rule on its own host. A cordon, a NoSchedule taint, a lack of
// room and a lack of free devices only keep new tasks off.
func (f *Filter) Broken() bool {
	for _, rule := range f.rules {
		switch rule(f.from).Cause {
		case Fits, NoDevice, Unmet, AttachLimit:
		case Tainted:
			if f.constraints.expelledFrom(&f.state.hosts[f.from]) {
				return true
			}
		default:
			return true
		}
	}
	count, limit := f.crowding(&f.state.loads[f.from])
	return count >= limit
}

// MayBeBroken is false if no task on a host could be Broken, since no rule bears on any of them.
func (s *State) MayBeBroken(h HostIndex) bool {
	return s.loads[h].constrained > 0 || s.tainted > 0 || s.wary > 0 || s.limited > 0
}

// lacking returns the first resource of which a host has too little, or -1.
// Only what the task requests must fit: a host that is over capacity in something else can still take it.
func (f *Filter) lacking(h HostIndex) int {
	free := f.state.Free(h)
	for r, amount := range f.task.Request {
		if amount > free[r] && amount > 0 && (!f.lenient || f.lacksAsked(h, r)) {
			return r
		}
	}
	return -1
}

// barred checks the hard rules that are not amounts.
func (f *Filter) barred(h HostIndex) Rejection {
	if rejection := f.closed(h); rejection.Cause != Fits {
		return rejection
	}
	for _, rule := range f.rules {
		if rejection := rule(h); rejection.Cause != Fits {
			return rejection
		}
	}
	return f.full(h)
}

// mayBeBarred is false if barred would pass every host.
func (f *Filter) mayBeBarred() bool { return len(f.rules) > 0 || f.mayBeClosed() || f.mayBeFull() }

// closed checks that a host is schedulable and on offer.
func (f *Filter) closed(h HostIndex) Rejection {
	switch {
	case f.state.outlines[h].cordoned && !f.constraints.tolerates(&cordon):
		return Rejection{Cause: Unschedulable}
	case f.among != nil && !f.among.Has(h):
		return Rejection{Cause: NotOffered}
	}
	return Rejection{}
}

// mayBeClosed is false if closed would pass every host.
func (f *Filter) mayBeClosed() bool { return f.state.cordoned > 0 || f.among != nil }

// full checks that a host has cards for the task, and room for one more of its workload.
func (f *Filter) full(h HostIndex) Rejection {
	if !f.mayBeFull() {
		return Rejection{}
	}
	l := &f.state.loads[h]
	if f.lacksCards(l) {
		return Rejection{Cause: NoCard, Wanted: f.gpu}
	}
	if count, limit := f.crowding(l); count >= limit {
		return Rejection{Cause: Crowded, Subject: f.task.Workload, Present: int64(count), Limit: int64(limit)}
	}
	return Rejection{}
}

// isFull is full without the reason, which takes longer to pass back than to find.
func (f *Filter) isFull(h HostIndex) bool {
	l := &f.state.loads[h]
	count, limit := f.crowding(l)
	return count >= limit || f.lacksCards(l)
}

func (f *Filter) lacksCards(l *load) bool {
	return f.gpu > 0 && l.cards != nil && pickCards(l.cards, f.gpu) == 0
}

// mayBeFull is false if full would pass every host.
func (f *Filter) mayBeFull() bool {
	return f.gpu > 0 && f.state.carded > 0 || f.constraints.MaxPerHost > 0 || f.state.limited > 0
}

// crowding counts a host's tasks of the same workload. The limit is the lowest MaxPerHost that the task or they set.
// Where nothing sets one, it does not count.
func (f *Filter) crowding(l *load) (count, limit int) {
	const unbounded = math.MaxInt
	limit = cmp.Or(f.constraints.MaxPerHost, unbounded)
	if limit == unbounded && l.limited == 0 {
		return 0, limit
	}
	task, workload := f.task, f.task.Workload
	for i := range l.tasks {
		if other := l.tasks[i].Task; other.Workload == workload && other != task {
			count++
			limit = min(limit, cmp.Or(other.constraints().MaxPerHost, unbounded))
		}
	}
	return count, limit
}
