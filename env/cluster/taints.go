package cluster

import "slices"

// Effect says what a taint does to a task that does not tolerate it.
type Effect string

// The effects. NoSchedule and NoExecute are the same to a task that is yet to be placed.
const (
	NoSchedule       Effect = "NoSchedule"
	NoExecute        Effect = "NoExecute"
	PreferNoSchedule Effect = "PreferNoSchedule"
)

// Taint keeps tasks off a host unless they tolerate it.
type Taint struct {
	Key, Value string
	Effect     Effect
}

// cordon is the taint that a task must tolerate to run on an unschedulable host.
var cordon = Taint{Key: "node.kubernetes.io/unschedulable", Effect: NoSchedule}

// Toleration lets a task pass some taints. An empty Key or Effect stands for any.
type Toleration struct {
	Key, Value string
	// AnyValue ignores Value, as the operator Exists does.
	AnyValue bool
	Effect   Effect
}

func (c *Constraints) tolerates(taint *Taint) bool {
	for i := range c.Tolerations {
		t := &c.Tolerations[i]
		if (t.Key == "" || t.Key == taint.Key) && (t.Effect == "" || t.Effect == taint.Effect) &&
			(t.AnyValue || t.Value == taint.Value) {
			return true
		}
	}
	return false
}

// barringTaint returns the first of a host's taints that keeps the task off it, or nil.
func (c *Constraints) barringTaint(h *Host) *Taint {
	taints := h.restrictions().Taints
	for i := range taints {
		if taints[i].Effect != PreferNoSchedule && !c.tolerates(&taints[i]) {
			return &taints[i]
		}
	}
	return nil
}

// Tolerates reports whether no taint of a host keeps the task off it.
func (t *Task) Tolerates(h *Host) bool { return t.constraints().barringTaint(h) == nil }

// expelledFrom reports whether a host has a NoExecute taint that the task does not tolerate.
func (c *Constraints) expelledFrom(h *Host) bool {
	return slices.ContainsFunc(h.restrictions().Taints, func(taint Taint) bool {
		return taint.Effect == NoExecute && !c.tolerates(&taint)
	})
}

func (f *Filter) prepareTaints() {
	s, c := f.state, f.constraints
	if s.tainted == 0 {
		return
	}
	f.require(func(h HostIndex) Rejection {
		if !s.outlines[h].tainted {
			return Rejection{}
		}
		if taint := c.barringTaint(&s.hosts[h]); taint != nil {
			return Rejection{Cause: Tainted, Subject: taint.Key}
		}
		return Rejection{}
	})
	f.prefer(taintWeight, func(h HostIndex) (untolerated int64) {
		if !s.outlines[h].tainted {
			return 0
		}
		taints := s.hosts[h].Restrictions.Taints
		for i := range taints {
			if taints[i].Effect == PreferNoSchedule && !c.tolerates(&taints[i]) {
				untolerated++
			}
		}
		return untolerated
	})
}
