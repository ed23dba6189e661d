package cluster

// group is the running tasks and daemons that share one Constraints.
type group struct {
	*Constraints
	// hosts has the host of each member, so a host with two members is listed twice.
	hosts []HostIndex
}

// groups indexes the running tasks, so that a rule can find the ones that it selects without looking at the others.
type groups struct {
	all      map[*Constraints]*group
	byLabel  *labelIndex[*group]
	byVolume map[claim][]*group
	// affinity and antiAffinity have the terms of the running tasks.
	affinity, antiAffinity termIndex
}

// peers returns the index of the running tasks, which it makes if there is none.
func (s *State) peers() *groups {
	if s.groups != nil {
		return s.groups
	}
	s.groups = &groups{
		all:          map[*Constraints]*group{},
		byVolume:     map[claim][]*group{},
		affinity:     termIndex{},
		antiAffinity: termIndex{},
	}
	s.groups.byLabel = newLabelIndex(s.groups.labelled)
	for _, h := range s.Hosts() {
		for c := range s.residents(h) {
			s.groups.add(c, h)
		}
	}
	return s.groups
}

// residents yields the constraints of a host's daemons, and of its tasks that have any.
func (s *State) residents(h HostIndex) func(yield func(*Constraints) bool) {
	return func(yield func(*Constraints) bool) {
		for _, daemon := range s.hosts[h].restrictions().Daemons {
			if !yield(daemon) {
				return
			}
		}
		for _, running := range s.loads[h].tasks {
			if running.Constraints != nil && !yield(running.Constraints) {
				return
			}
		}
	}
}

func (gs *groups) add(c *Constraints, h HostIndex) {
	g := gs.all[c]
	if g == nil {
		g = &group{Constraints: c}
		gs.all[c] = g
		gs.file(g, true)
	}
	g.hosts = append(g.hosts, h)
}

func (gs *groups) remove(c *Constraints, h HostIndex) {
	g := gs.all[c]
	g.hosts = without(g.hosts, h)
	if len(g.hosts) == 0 {
		delete(gs.all, c)
		gs.file(g, false)
	}
}

// file enters a group in every index. If present is false, it takes the group out of them.
func (gs *groups) file(g *group, present bool) {
	gs.byLabel.file(g, g.Labels, present)
	for _, volume := range g.Volumes {
		shelve(gs.byVolume, claim{volume.ID, volume.Exclusive}, g, present)
	}
	gs.affinity.file(g, g.Affinity, present)
	gs.antiAffinity.file(g, g.AntiAffinity, present)
}

// labelled yields each group and its labels.
func (gs *groups) labelled(yield func(*group, Labels) bool) {
	for _, g := range gs.all {
		if !yield(g, g.Labels) {
			return
		}
	}
}

// mayMatch calls visit with every group that a selector matches, and with some others.
func (gs *groups) mayMatch(selector Selector, visit func(*group)) {
	few, found := gs.byLabel.narrowest(selector, len(gs.all))
	if !found {
		for _, g := range gs.all {
			visit(g)
		}
	}
	for _, g := range few {
		visit(g)
	}
}
