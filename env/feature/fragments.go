package feature

import (
	"github.com/berth/berth/env/cluster"
)

// Fragments measures idle GPU that typical tasks could not use (Weng et al., "Beware of
// Fragmentation", USENIX ATC 2023). A host that does not list its cards has none.
type Fragments struct {
	state   *cluster.State
	typical []cluster.TaskShape
	idle    []int64 // of each card
	// host is the last one measured, and before its fragments then.
	host   int32
	before float32
}

// Reset prepares f to measure the actions of one task.
func (f *Fragments) Reset(s *cluster.State, t *cluster.Task) {
	if f.state, f.typical, f.host = s, s.Typical(), -1; len(f.typical) == 0 && s.HasCards() {
		f.typical = []cluster.TaskShape{{CPU: t.Request[s.CPU], GPU: t.Request[s.GPU], Share: 1}} // no running task is listed
	}
}

// Measure returns the expected thousandths of a card that cannot be used on an action's host,
// before and after it, and what it leaves idle on its card.
func (f *Fragments) Measure(a cluster.Action) (before, after, cardLeft float32) {
	s := f.state
	used := s.Hosts[a.Host].Cards
	if used == nil {
		return 0, 0, 0
	}
	f.idle = cluster.Resize(f.idle, len(used))
	for i, use := range used {
		f.idle[i] = max(cluster.Unit-use, 0)
	}
	cpu := s.Free(int(a.Host))[s.CPU]
	if a.Host != f.host {
		f.host, f.before = a.Host, f.unusable(cpu)
	}
	for i, cards := 0, s.CardsFor(a); cards>>i != 0; i++ {
		if cards>>i&1 != 0 {
			f.idle[i] -= min(a.Task.Request[s.GPU], cluster.Unit)
			cardLeft = float32(f.idle[i])
		}
	}
	return f.before, f.unusable(cpu - a.Task.Request[s.CPU]), cardLeft
}

// unusable is all that is idle for a shape that wants no GPU or does not fit, and otherwise the
// idle parts of cards that are smaller than its request.
func (f *Fragments) unusable(cpu int64) (expected float32) {
	var all, crumbs, cards int64
	for _, idle := range f.idle {
		all += idle
	}
	for i, shape := range f.typical {
		if i == 0 || shape.GPU != f.typical[i-1].GPU {
			crumbs, cards = 0, 0
			for _, idle := range f.idle {
				if idle < min(shape.GPU, cluster.Unit) {
					crumbs += idle
				} else {
					cards += cluster.Unit
				}
			}
		}
		if shape.GPU == 0 || shape.CPU > cpu || shape.GPU > cards {
			expected += shape.Share * float32(all)
		} else {
			expected += shape.Share * float32(crumbs)
		}
	}
	return expected
}
