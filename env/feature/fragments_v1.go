package feature

import "github.com/berth/berth/env/cluster"

// Fragments measures idle GPU that typical tasks could not use (Weng et al., "Beware of Fragmentation",
// USENIX ATC 2023). A host that does not list its cards has none.
type Fragments struct {
	state   *cluster.State
	typical []cluster.TaskShape
	// idle is the thousandths that are free on each card of the host in hand.
	idle []int64
	// host is the last one measured, and before is its fragments without the task.
	host   cluster.HostIndex
	before float32
}

// Reset prepares f to measure the actions of one task.
func (f *Fragments) Reset(in *Input) {
	s, t := in.State, in.Actions[0].Task
	*f = Fragments{state: s, typical: in.Population, idle: f.idle, host: cluster.NoHost}
	if f.typical == nil {
		f.typical = s.Typical()
	}
	if len(f.typical) == 0 && s.HasCards() { // no running task is listed
		f.typical = []cluster.TaskShape{{CPU: t.Request[s.CPU], GPU: t.Request[s.GPU], Share: 1}}
	}
}

// Measure returns the expected thousandths of a card that cannot be used on an action's host, before and after it,
// and what it leaves idle on its card.
func (f *Fragments) Measure(a cluster.Action) (before, after, cardLeft float32) {
	s := f.state
	used := s.CardUse(a.Host)
	if used == nil {
		return 0, 0, 0
	}
	f.idle = cluster.Resize(f.idle, len(used))
	for i, use := range used {
		f.idle[i] = max(cluster.Unit-use, 0)
	}
	cpu := s.Free(a.Host)[s.CPU]
	if a.Host != f.host {
		f.host = a.Host
		f.before = f.unusable(cpu)
	}
	for card := range s.CardsFor(a).All {
		f.idle[card] -= min(a.Task.Request[s.GPU], cluster.Unit)
		cardLeft = float32(f.idle[card])
	}
	return f.before, f.unusable(cpu - a.Task.Request[s.CPU]), cardLeft
}

// unusable averages over the typical shapes. A shape that wants no GPU, or does not fit, can use nothing that is
// idle. Any other cannot use the idle parts of cards that are smaller than its request.
func (f *Fragments) unusable(freeCPU int64) (expected float32) {
	var all, crumbs, usable int64
	for _, idle := range f.idle {
		all += idle
	}
	for i, shape := range f.typical {
		if i == 0 || shape.GPU != f.typical[i-1].GPU {
			crumbs, usable = f.split(min(shape.GPU, cluster.Unit))
		}
		if shape.GPU == 0 || shape.CPU > freeCPU || shape.GPU > usable {
			expected += shape.Share * float32(all)
		} else {
			expected += shape.Share * float32(crumbs)
		}
	}
	return expected
}

// split adds up what is idle on the cards that have less than a share free, and a whole unit for each other card.
func (f *Fragments) split(share int64) (crumbs, usable int64) {
	for _, idle := range f.idle {
		if idle < share {
			crumbs += idle
		} else {
			usable += cluster.Unit
		}
	}
	return crumbs, usable
}
