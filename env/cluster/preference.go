package cluster

// wish is one soft rule.
type wish struct {
	weight int64
	// miss is how far a host falls short of the rule, or 0 if it meets it.
	miss func(HostIndex) int64
}

// The weights of soft rules. The floor outweighs a task's own rules, and those outweigh having room for requests that
// are only assumed, and for idle devices. Among the task's own rules, the ratios are those of kube-scheduler's
// default plugins.
const (
	deviceWeight  = 1
	assumedWeight = 1
	// maxAssumedMiss caps the miss of an overfull host, so that it never outweighs one of the task's own rules.
	maxAssumedMiss = termWeight - 1
	// termWeight multiplies the Weight, from 1 to 100, of a Term or of PreferredHosts.
	termWeight   = 1000
	spreadWeight = 100 * termWeight
	taintWeight  = 150 * termWeight
	floorWeight  = 1e13
)

// prefer adds a soft rule.
func (f *Filter) prefer(weight int64, miss func(HostIndex) int64) {
	f.wishes = append(f.wishes, wish{weight, miss})
}

// preserve adds a rule that only NoWorse heeds: a move must not raise its miss, but it makes no host preferred.
func (f *Filter) preserve(miss func(HostIndex) int64) { f.prefer(0, miss) }

// oneUnless is the miss of a rule that is either met or not.
func oneUnless(met bool) int64 {
	if met {
		return 0
	}
	return 1
}

// Preference is 0 for a host that meets all the task's soft rules, and lower the worse it meets them.
func (f *Filter) Preference(h HostIndex) (preference int64) {
	for _, w := range f.wishes {
		preference -= w.weight * w.miss(h)
	}
	return preference
}

// NoWorse reports whether a host meets each soft rule at least as well as the host that the task is leaving.
// It is also false if the move would widen a spread past its MaxSkew, or take another task's last peer from it.
func (f *Filter) NoWorse(h HostIndex) bool { return f.from == NoHost || f.NoWorseThan(h, f.from) }

// NoWorseThan is NoWorse against any host, such as one that the task was on before.
func (f *Filter) NoWorseThan(h, other HostIndex) bool {
	for _, w := range f.wishes {
		if w.miss(h) > w.miss(other) {
			return false
		}
	}
	return true
}
