package cluster

// Vacancy returns the index at which SetHost adds a host.
func (s *State) Vacancy() HostIndex {
	if len(s.vacant) > 0 {
		return s.vacant[len(s.vacant)-1]
	}
	return HostIndex(len(s.hosts))
}

func (s *State) setHost(h HostIndex, host *Host) {
	if int(h) == len(s.hosts) || !s.outlines[h].present {
		s.addHost(h, host)
		return
	}
	l := &s.loads[h]
	s.noteUsage(h)
	note(s, rebook{host: h, busyUntil: l.busyUntil})
	note(s, SetHost{At: h, Host: s.hosts[h]})
	old := s.outlines[h]
	s.withdraw(h)
	s.describe(h, host)
	free := s.Free(h)
	for _, running := range l.tasks {
		s.countCards(l, running, 1)
		for r, amount := range running.Request {
			free[r] -= amount
		}
	}
	s.enrol(h, 1)
	if s.measured {
		s.sumUsage(h)
	}
	if now := s.outlines[h]; now.kind != old.kind || now.inUse != old.inUse {
		s.stale = true
	}
	if s.tooManyKinds() { // hosts keep changing, and nobody asks for their order
		s.reindex()
	}
}

func (s *State) addHost(h HostIndex, host *Host) {
	if int(h) == len(s.hosts) {
		s.grow()
	} else {
		s.vacant = s.vacant[:len(s.vacant)-1]
	}
	s.describe(h, host)
	s.enrol(h, 1)
	s.joinOrder(h)
	if s.measured {
		s.measureHost(h)
	}
	note(s, RemoveHost{At: h})
}

// grow makes room for one more index.
func (s *State) grow() {
	row := make([]int64, len(s.Resources))
	s.hosts = append(s.hosts, Host{})
	s.loads = append(s.loads, load{})
	s.outlines = append(s.outlines, outline{})
	s.free = append(s.free, row...)
	if len(s.assumed) > 0 {
		s.assumed = append(s.assumed, row...)
	}
	if s.measured {
		s.usage = append(s.usage, row...)
		s.profiles = append(s.profiles, hostProfile{})
	}
	if s.outlooks != nil {
		s.outlooks = append(s.outlooks, outlook{})
	}
}

func (s *State) removeHost(h HostIndex) {
	s.noteUsage(h)
	for len(s.loads[h].tasks) > 0 {
		s.stop(h, len(s.loads[h].tasks)-1)
	}
	note(s, rebook{host: h, busyUntil: s.loads[h].busyUntil})
	note(s, SetHost{At: h, Host: s.hosts[h]})
	s.withdraw(h)
	s.hosts[h] = Host{}
	s.loads[h] = load{}
	s.outlines[h] = outline{}
	s.vacant = append(s.vacant, h)
	s.stale = true
}

// describe stores a host's description, and sets what follows from it as if the host had no tasks.
func (s *State) describe(h HostIndex, host *Host) {
	s.hosts[h] = *host
	l, o := &s.loads[h], &s.outlines[h]
	l.unlisted = host.Online != nil || !host.Unlisted.IsZero()
	o.present = true
	o.kind = s.kindOf(host)
	o.inUse = !l.empty()
	o.cordoned = host.Unschedulable
	o.tainted = len(host.restrictions().Taints) > 0
	l.busyUntil = 0
	if host.Queue != nil {
		l.busyUntil = host.Queue.BusyUntil.Value
	}
	l.cards = nil
	if host.Cards > 0 {
		l.cards = make([]int64, host.Cards)
		copy(l.cards, host.UnlistedCards)
	}
	free := s.Free(h)
	for r, capacity := range host.Capacity {
		free[r] = capacity - host.base(r)
	}
	s.countDescription(h, 1)
	if s.topologies != nil {
		s.updateTopologies(h)
	}
	if s.outlooks != nil {
		s.outlooks[h].fresh = false
	}
}

// withdraw takes a host out of all that describe and enrol put it in.
func (s *State) withdraw(h HostIndex) {
	s.enrol(h, -1)
	s.countDescription(h, -1)
}

func (s *State) countDescription(h HostIndex, sign int32) {
	host := &s.hosts[h]
	if s.byLabel != nil {
		s.byLabel.file(h, host.Labels, sign > 0)
	}
	if host.Cards > 0 {
		s.carded += int(sign)
	}
	if host.Unschedulable {
		s.cordoned += int(sign)
	}
	if host.Restrictions == nil {
		return
	}
	if len(host.Restrictions.Taints) > 0 {
		s.tainted += int(sign)
	}
	for _, daemon := range host.Restrictions.Daemons {
		s.countConstraints(h, daemon, sign)
	}
}
