package cluster

import "slices"

func (s *State) start(h HostIndex, running Running) {
	l := &s.loads[h]
	if l.empty() {
		s.open(h)
	}
	l.tasks = append(l.tasks, running)
	l.noteTimes(running)
	s.count(h, running, 1)
	s.charge(h, running.Request, 1)
	note(s, Stop{Task: running.Task, Host: h})
}

// stop takes off the task at a position of a host's list. The last task takes its place there.
func (s *State) stop(h HostIndex, position int) Running {
	l := &s.loads[h]
	running, last := l.tasks[position], len(l.tasks)-1
	l.tasks[position] = l.tasks[last]
	l.tasks[last] = Running{}
	l.tasks = l.tasks[:last]
	l.forgetTimes(running)
	s.count(h, running, -1)
	s.charge(h, running.Request, -1)
	if l.empty() {
		s.close(h)
	}
	note(s, restart{running: running, host: h, position: position})
	return running
}

func (s *State) replace(c Replace) {
	l := &s.loads[c.Host]
	running := &l.tasks[s.position(c.Old, c.Host)]
	old := *running
	running.Task = c.New
	s.count(c.Host, old, -1)
	s.count(c.Host, *running, 1)
	if !slices.Equal(c.Old.Request, c.New.Request) {
		s.charge(c.Host, c.Old.Request, -1)
		s.charge(c.Host, c.New.Request, 1)
	}
	if c.Old.Born != c.New.Born || c.Old.Lifetime != c.New.Lifetime {
		l.forgetTimes(old)
		l.noteTimes(*running)
	}
	note(s, Replace{Old: c.New, New: c.Old, Host: c.Host})
}

func (s *State) book(h HostIndex, busyUntil float64) {
	note(s, rebook{host: h, busyUntil: s.loads[h].busyUntil})
	s.loads[h].busyUntil = busyUntil
}

// count adds a task to every tally but that of requests. With the sign -1 it takes the task out of them.
func (s *State) count(h HostIndex, running Running, sign int32) {
	l := &s.loads[h]
	if running.Lifetime.Source == Stated {
		l.timed += sign
	}
	if running.Born.Known {
		l.countBirth(running.Born.Value, sign)
		for r, amount := range running.Request {
			s.aged[r].add(amount, int64(sign))
		}
	}
	if running.Constraints != nil {
		l.constrained += sign
		s.countConstraints(h, running.Constraints, sign)
	}
	if running.Assumed != nil {
		s.countAssumed(h, running.Assumed, sign)
	}
	if running.Cards != 0 {
		s.countCards(l, running, sign)
	}
	if s.census != nil {
		s.census.Count(running.Request[s.CPU], s.gpuRequest(running.Task), int(sign))
	}
	if s.measured {
		s.countUse(h, running.Task, int64(sign))
	}
	if s.outlooks != nil {
		s.outlooks[h].fresh = false
	}
}

// countConstraints is the part of count that daemons share with tasks.
func (s *State) countConstraints(h HostIndex, c *Constraints, sign int32) {
	l := &s.loads[h]
	l.ports += sign * int32(len(c.Ports))
	l.volumes += sign * int32(len(c.Volumes))
	if c.MaxPerHost > 0 {
		l.limited += sign
		s.limited += int(sign)
	}
	if len(c.Affinity)+len(c.AntiAffinity) > 0 {
		s.wary += int(sign)
	}
	if s.replicas != nil {
		s.replicas.file(c, h, sign > 0)
	}
	switch {
	case s.groups == nil:
	case sign > 0:
		s.groups.add(c, h)
	default:
		s.groups.remove(c, h)
	}
}

func (s *State) countAssumed(h HostIndex, assumed Vector, sign int32) {
	if len(s.assumed) == 0 {
		s.assumed = make([]int64, len(s.free))
	}
	for r, amount := range assumed {
		s.assumed[len(s.Resources)*int(h)+r] += int64(sign) * amount
	}
}

// charge takes amounts from what is free on a host that is in use. With the sign -1 it gives them back.
func (s *State) charge(h HostIndex, amounts Vector, sign int64) {
	free, pool := s.Free(h), s.pools[s.kinds[s.outlines[h].kind].Pool]
	for r, amount := range amounts {
		before := free[r]
		free[r] -= sign * amount
		s.spare[r].add(max(free[r], 0)-max(before, 0), 1)
		s.used[r].add(amount, sign)
		pool[r].add(amount, sign)
	}
}

func (l *load) countBirth(born float64, sign int32) {
	l.aged += sign
	l.births += float64(sign) * born
	if l.aged == 0 {
		l.births = 0 // so that errors of rounding cannot pile up
	}
}

func (l *load) noteTimes(running Running) {
	if end := running.End(); end.Known && (!l.lastEnd.Known || end.Value > l.lastEnd.Value) {
		l.lastEnd = end
	}
	if born := running.Born; born.Known && (!l.oldest.Known || born.Value < l.oldest.Value) {
		l.oldest = born
	}
}

// forgetTimes works out the last end and the oldest birth again, if either was that of a task that has left.
func (l *load) forgetTimes(left Running) {
	endedLast := l.lastEnd.Known && left.End() == l.lastEnd
	wasOldest := l.oldest.Known && left.Born == l.oldest
	if !endedLast && !wasOldest {
		return
	}
	lastEnd, oldest := l.lastEnd, l.oldest
	l.lastEnd = Optional{}
	l.oldest = Optional{}
	for _, running := range l.tasks {
		l.noteTimes(running)
		if l.lastEnd == lastEnd && l.oldest == oldest { // another task has the same times, and none can go beyond them
			return
		}
	}
}
