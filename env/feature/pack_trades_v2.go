package feature

import "github.com/berth/berth/env/cluster"

// fillTrades describes hosts that could be emptied. Times are measured against the payback, so one model serves every
// cost of a move.
func fillTrades(m *Matrix, in *Input) {
	s := in.State
	clear(m.Data)
	in.Recent.measure(s)
	m.Row(len(in.Trades))[colWaits] = 1
	for i, trade := range in.Trades {
		row, h := (*packV2Row)(m.Row(i)), in.Actions[i].Host
		payback := logTime(trade.PaybackSeconds)
		row[colEmpties] = 1
		row[colMakesRoom] = flag(trade.MakesRoom)
		row[colReplaces] = flag(trade.Replaces)
		row[colTasks] = Log2(float32(1 + len(s.Tasks(h))))
		row[colHostsInUse] = Log2(float32(s.Active()))
		fillYouth(row, s, h, trade.PaybackSeconds)
		if in.Recent.opened.Known {
			row[colSinceOpened] = withinOctaves(logTime(s.Now-in.Recent.opened.Value) - payback)
		}
		fillSpare(row, s, h)
		if r := in.Recent.resource; r != noResource {
			row[colRecentLoad] = Log2(1 + in.Recent.within(payback)*s.Shape(h).PerUnit[r])
			row[colLongerLoad] = Log2(1 + in.Recent.within(payback+3)*s.Shape(h).PerUnit[r])
		}
		if s.Oldest(h).Known {
			row[colAgeOverPayback] = withinOctaves(fillAges(row, s, h) - payback)
		}
		if s.LastEnd(h).Known {
			row[colEndOverPayback] = withinOctaves(fillEnds(row, s, h) - payback)
		}
	}
}

// fillYouth writes the share of a host's tasks that are younger than the payback, and how many would end in that time
// if each ended at the rate of one over its age.
func fillYouth(row *packV2Row, s *cluster.State, h cluster.HostIndex, paybackSeconds float64) {
	var young, endings float64
	for _, t := range s.Tasks(h) {
		if !t.Born.Known {
			continue
		}
		age := max(s.Now-t.Born.Value, 0)
		endings += paybackSeconds / (age + minute)
		if age < paybackSeconds {
			young++
		}
	}
	tasks := float64(len(s.Tasks(h)))
	row[colYoungTasks] = float32(young / tasks)
	if endings > 0 {
		row[colEndings] = withinOctaves(Log2(float32(endings / tasks)))
	}
}

// fillSpare writes the room that a host has, and that the other hosts in use would have after taking its tasks. The
// latter is counted in hosts like this one, by the resource that there would be least of.
func fillSpare(row *packV2Row, s *cluster.State, h cluster.HostIndex) {
	var least, spare float32 = 1, unbounded
	for r, perUnit := range s.Shape(h).PerUnit {
		if perUnit > 0 && s.TotalUsed(r) > 0 {
			least = lesser(least, float32(max(s.Free(h)[r], 0))*perUnit)
			spare = lesser(spare, float32(s.FreeInUse(r))*perUnit-1)
		}
	}
	row[colLeftLeast] = root(least)
	row[colSpareAfter] = withinOctaves(Log2(1 + greater(spare, 0)))
}

// LoadByAge is what the running tasks request of the resource that the fleet is shortest of. Moves do not change it,
// so the decisions of one plan share one, which starts as the zero value.
type LoadByAge struct {
	measured bool
	resource int
	opened   cluster.Optional
	// amounts is by the whole part of the logTime of the tasks' ages.
	amounts [26]int64
}

// measure looks at every task that runs, the first time that it is called.
func (l *LoadByAge) measure(s *cluster.State) {
	if l.measured {
		return
	}
	l.measured = true
	l.resource = rolesOf(s, nil).resource[first]
	if l.resource == noResource {
		return
	}
	for _, h := range s.Hosts() {
		if born := s.Oldest(h); born.Known {
			l.opened = cluster.Some(max(l.opened.Or(born.Value), born.Value))
		}
		for _, t := range s.Tasks(h) {
			if t.Born.Known {
				l.amounts[int(logTime(s.Now-t.Born.Value))] += t.Request[l.resource]
			}
		}
	}
}

// within is the load that is younger than an age, given as its logTime.
func (l *LoadByAge) within(age float32) (load float32) {
	for octave, amount := range l.amounts {
		load += float32(amount) * clip(age-float32(octave), 0, 1)
	}
	return load
}
