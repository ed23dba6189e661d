package cluster

import (
	"math"
	"math/bits"
	"slices"
)

// Feasible returns an action for each host that can take the task, in the order of their IDs, reusing buffer.
// With merge, it may leave out an empty host if an identical one comes before it.
func (f *Filter) Feasible(buffer []Action, merge bool) []Action {
	return f.feasible(buffer, merge, len(f.state.order))
}

// feasible is Feasible among the first so many hosts. That must be all of them, or a multiple of 64.
func (f *Filter) feasible(buffer []Action, merge bool, reach int) []Action {
	actions := buffer[:0]
	f.narrowing = narrowing{reach: reach, distinctOnly: merge && !f.tellsHostsApart()}
	if f.lenient { // what is free does not settle it
		actions = keep(f.withRoom(actions, nil), func(h HostIndex) bool { return f.lacking(h) < 0 })
	} else {
		actions = f.withRoom(actions, f.task.Request)
	}
	f.narrowing.withRoom = len(actions)
	if f.mayBeClosed() {
		actions = keep(actions, func(h HostIndex) bool { return f.passes(f.closed(h).Cause) })
	}
	for _, rule := range f.rules {
		actions = keep(actions, func(h HostIndex) bool { return f.passes(rule(h).Cause) })
	}
	if f.mayBeFull() {
		actions = keep(actions, func(h HostIndex) bool { return !f.isFull(h) || f.passes(f.full(h).Cause) })
	}
	return actions
}

// passes reports whether a host fits, and counts it if not.
func (f *Filter) passes(cause Cause) bool {
	if cause != Fits {
		f.narrowing.barred[cause]++
	}
	return cause == Fits
}

// keep returns the actions whose hosts pass a test.
func keep(actions []Action, passes func(HostIndex) bool) []Action {
	kept := actions[:0]
	for _, a := range actions {
		if passes(a.Host) {
			kept = append(kept, a)
		}
	}
	return kept
}

// withRoom appends an action for each host that has a request free. Most of a simulation's time is spent here, so it
// reads only the table of what is free.
func (f *Filter) withRoom(actions []Action, request Vector) []Action {
	s := f.state
	free, resources := s.free, len(s.Resources)
	for i, ranks := range f.narrowing.within(s.distinct) {
		hosts := s.order[64*i:]
		if !f.narrowing.distinctOnly {
			ranks = math.MaxUint64 >> max(0, 64-len(hosts))
		}
		for ; ranks != 0; ranks &= ranks - 1 {
			h := hosts[bits.TrailingZeros64(ranks)]
			if request.Within(free[resources*int(h):][:len(request)]) {
				actions = append(actions, Action{Task: f.task, Host: h})
			}
		}
	}
	return actions
}

// tellsHostsApart reports whether empty hosts of one kind could differ for the task.
func (f *Filter) tellsHostsApart() bool { return f.among != nil || len(f.rules)+len(f.wishes) > 0 }

// Candidates returns what a policy may choose from, reusing buffer: the feasible hosts that best meet the task's
// soft rules, with an action for each card that the task could share.
//
// With merge, it keeps only the first empty host of each Offer. It merges after the rules have been applied, so a host
// is only ever hidden by one that costs the same and meets the task's rules equally well.
func (f *Filter) Candidates(buffer []Action, merge bool) []Action {
	return f.candidates(buffer, merge, len(f.state.order))
}

// FirstCandidates is Candidates for a caller that would use only the first of them. It may stop short of the fleet's
// end once it has enough, so that a decision in a large fleet costs no more than in a small one.
func (f *Filter) FirstCandidates(buffer []Action, merge bool, enough func([]Action) bool) []Action {
	const firstReach, growth = 1024, 4
	for reach := firstReach; 2*reach < len(f.state.order); reach *= growth {
		buffer = f.candidates(buffer, merge, reach)
		// No later host can be preferred to one that meets every soft rule.
		if enough(buffer) && f.Preference(buffer[0].Host) == 0 {
			return buffer
		}
	}
	return f.Candidates(buffer, merge)
}

func (f *Filter) candidates(buffer []Action, merge bool, reach int) []Action {
	actions := f.feasible(buffer, merge, reach)
	feasible := len(actions)
	if len(f.wishes) > 0 {
		actions = f.mostPreferred(actions)
	}
	preferred := len(actions)
	if merge && f.tellsHostsApart() {
		actions = f.state.mergeEmpty(actions)
	}
	f.narrowing.unpreferred = feasible - preferred
	f.narrowing.merged = preferred - len(actions)
	if f.gpu > 0 && f.gpu < Unit && f.state.HasCards() {
		actions = f.state.perCard(actions)
	}
	return actions
}

func (f *Filter) mostPreferred(actions []Action) []Action {
	kept, best := actions[:0], int64(math.MinInt64)
	for _, a := range actions {
		preference := f.Preference(a.Host)
		if preference > best {
			best = preference
			kept = kept[:0]
		}
		if preference == best {
			kept = append(kept, a)
		}
	}
	return kept
}

// mergeEmpty drops each empty host whose kind has already been offered in this scan.
func (s *State) mergeEmpty(actions []Action) []Action {
	s.scans++
	return slices.DeleteFunc(actions, func(a Action) bool {
		if !s.Empty(a.Host) {
			return false
		}
		k := &s.kinds[s.Kind(a.Host)]
		repeated := k.offered == s.scans
		k.offered = s.scans
		return repeated
	})
}
