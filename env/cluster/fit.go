package cluster

import (
	"fmt"
	"math/bits"
)

// Cause says why a task does not fit a host.
type Cause uint8

// The causes, in the order in which they are checked.
const (
	Fits Cause = iota
	Lacking
	Unschedulable
	Mismatched
	NoCard
	Crowded
)

// Check is the feasibility check. With the cause Lacking it also returns the resource.
// A host that is over capacity in any resource is full for every task.
func (s *State) Check(t *Task, host int) (cause Cause, resource int) {
	if r := lacking(t.Request, s.Free(host)); r >= 0 {
		return Lacking, r
	}
	return s.barred(t, host), 0
}

// lacking returns the first resource of which less is free than requested, or -1.
func lacking(request, free Vector) int {
	for r, amount := range request {
		if amount > free[r] {
			return r
		}
	}
	return -1
}

// barred checks the constraints that are not amounts.
func (s *State) barred(t *Task, host int) Cause {
	h := &s.Hosts[host]
	switch {
	case h.Unschedulable:
		return Unschedulable
	case len(t.Selector) > 0 && !h.Matches(t.Selector) || t.Only != nil && !t.Only.Has(host):
		return Mismatched
	case h.Cards != nil && s.gpuRequest(t) > 0 && pickCards(h.Cards, s.gpuRequest(t)) == 0:
		return NoCard
	case t.MaxPerHost > 0 || h.limited > 0:
		if count, limit := crowding(t, h); limit > 0 && count >= limit {
			return Crowded
		}
	}
	return Fits
}

// crowding counts a host's tasks of t's workload, and finds the tightest bound that t or they set.
func crowding(t *Task, h *Host) (count, limit int) {
	limit = t.MaxPerHost
	for _, other := range h.Tasks {
		if other.Workload == t.Workload && other != t {
			count++
			if other.MaxPerHost > 0 && (limit == 0 || other.MaxPerHost < limit) {
				limit = other.MaxPerHost
			}
		}
	}
	return count, limit
}

// Feasible appends an action for each host that t fits, in host order. With merge, only the first
// of identical empty hosts is offered.
func (s *State) Feasible(actions []Action, t *Task, merge bool) []Action {
	// The index of distinct hosts serves unless the task tells identical hosts apart.
	indexed := merge && len(t.Selector) == 0 && t.Only == nil
	from, request, free, n := len(actions), t.Request, s.free, len(s.Resources)
	s.scans++
	for w, word := range s.distinct {
		if t.Only != nil {
			word = t.Only[w]
		} else if !indexed {
			word = ^uint64(0) >> max(0, 64*(w+1)-len(s.Hosts))
		}
		for ; word != 0; word &= word - 1 {
			host := 64*w + bits.TrailingZeros64(word)
			if lacking(request, free[n*host:]) >= 0 || s.barred(t, host) != Fits {
				continue
			}
			if h := &s.Hosts[host]; merge && !indexed && h.Empty() {
				if s.kinds[h.kind].offered == s.scans {
					continue
				}
				s.kinds[h.kind].offered = s.scans
			}
			actions = append(actions, Action{Task: t, Host: int32(host)})
		}
	}
	if s.shapes != nil && s.gpuRequest(t) > 0 && s.gpuRequest(t) < Unit {
		return s.perCard(actions, from)
	}
	return actions
}

// Why words the outcome of Check, with its numbers. It is empty if t fits.
func (s *State) Why(t *Task, host int) string {
	h := &s.Hosts[host]
	switch cause, r := s.Check(t, host); cause {
	case Lacking:
		return fmt.Sprintf("needs %s %s, and %s of %s is used", FormatAmount(t.Request[r]), s.Resources[r],
			FormatAmount(h.Used[r]), FormatAmount(h.Capacity[r]))
	case Unschedulable:
		return "the host is unschedulable"
	case Mismatched:
		return "the host's labels do not match host_selector"
	case NoCard:
		return fmt.Sprintf("needs %s gpu, and the cards have %v thousandths in use", FormatAmount(s.gpuRequest(t)), h.Cards)
	case Crowded:
		count, limit := crowding(t, h)
		return fmt.Sprintf("the host has %d of workload %q, and max_per_host is %d", count, t.Workload, limit)
	}
	return ""
}

// Within reports whether no amount of v is above that of limit.
func (v Vector) Within(limit Vector) bool { return lacking(v, limit) < 0 }

// FitsEver reports whether some host could take t once its other tasks have ended.
func (s *State) FitsEver(t *Task) bool {
	for i := range s.Hosts {
		if h := &s.Hosts[i]; t.Request.Within(h.Capacity) && !h.Unschedulable && h.Matches(t.Selector) {
			return true
		}
	}
	return false
}
