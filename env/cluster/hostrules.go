package cluster

import "fmt"

// FitsEver reports whether some host could take the task once the tasks on it have ended.
func (f *Filter) FitsEver() bool {
	for _, h := range f.state.Hosts() {
		if f.largeEnough(&f.state.hosts[h]) && f.MayEverUse(h) {
			return true
		}
	}
	return false
}

// largeEnough reports whether a host's whole capacity would hold what the task asks for.
func (f *Filter) largeEnough(host *Host) bool {
	for r := range f.task.Request {
		if f.asked(r) > host.Capacity[r] {
			return false
		}
	}
	return true
}

// MayEverUse checks the hard rules that do not depend on which tasks run.
func (f *Filter) MayEverUse(h HostIndex) bool {
	c, host := f.constraints, &f.state.hosts[h]
	if c.Unmet != "" || host.Unschedulable && !c.tolerates(&cordon) {
		return false
	}
	for _, volume := range c.Volumes {
		if !volume.Hosts.Allows(host) {
			return false
		}
	}
	return f.suits(host) && c.barringTaint(host) == nil
}

// HostRules returns a text that is the same for two tasks only if MayEverUse is.
func (f *Filter) HostRules() string {
	c := f.constraints
	rules := []any{c.Unmet, c.HostSelector, c.HostAffinity, c.Tolerations}
	for _, volume := range c.Volumes {
		rules = append(rules, volume.Hosts)
	}
	return fmt.Sprintf("%#v", rules)
}

// suits reports whether a host meets the task's selector and host affinity.
func (f *Filter) suits(host *Host) bool {
	return f.constraints.HostSelector.Matches(host.ID, host.Labels) && f.constraints.HostAffinity.Allows(host)
}

// MaySuit lists every host that meets the task's selector and host affinity, and some others. The list is in no
// order, may have repeats, and must not be changed.
func (f *Filter) MaySuit() []HostIndex {
	c, hosts := f.constraints, f.state.order
	narrow := func(selector Selector) {
		if few, found := f.state.hostsByLabel().narrowest(selector, len(hosts)); found {
			hosts = few
		}
	}
	if len(c.HostSelector) > 0 {
		narrow(c.HostSelector)
	}
	if len(c.HostAffinity) == 1 {
		narrow(c.HostAffinity[0])
	}
	return hosts
}

// hostsByLabel returns the index of the hosts, which it makes if there is none.
func (s *State) hostsByLabel() *labelIndex[HostIndex] {
	if s.byLabel == nil {
		s.byLabel = newLabelIndex(func(yield func(HostIndex, Labels) bool) {
			for _, h := range s.Hosts() {
				if !yield(h, s.hosts[h].Labels) {
					return
				}
			}
		})
	}
	return s.byLabel
}

// requireHosts adds a rule that allows only some hosts.
func (f *Filter) requireHosts(choice Choice, rejection Rejection) {
	if len(choice) == 0 {
		return
	}
	f.require(func(h HostIndex) Rejection {
		if choice.Allows(&f.state.hosts[h]) {
			return Rejection{}
		}
		return rejection
	})
}

// prepareHostRules adds the rules that look only at a host's ID and labels.
func (f *Filter) prepareHostRules() {
	c := f.constraints
	if c.Unmet != "" {
		f.requireHosts(Choice{Nothing}, Rejection{Cause: Unmet, Subject: c.Unmet})
	}
	if len(c.HostSelector) > 0 {
		f.require(func(h HostIndex) Rejection {
			if host := &f.state.hosts[h]; !c.HostSelector.Matches(host.ID, host.Labels) {
				return Rejection{Cause: Mismatched}
			}
			return Rejection{}
		})
	}
	f.requireHosts(c.HostAffinity, Rejection{Cause: OutsideAffinity})
	f.requireHosts(c.Devices, Rejection{Cause: NoDevice})
	for _, preferred := range c.PreferredHosts {
		f.prefer(termWeight*int64(preferred.Weight), func(h HostIndex) int64 {
			host := &f.state.hosts[h]
			return oneUnless(preferred.Selector.Matches(host.ID, host.Labels))
		})
	}
}
