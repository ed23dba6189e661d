package cluster

import "slices"

// prepareVolumes keeps the task to hosts that can reach its volumes and attach them.
func (f *Filter) prepareVolumes() {
	var drivers []string
	for _, volume := range f.constraints.Volumes {
		f.requireHosts(volume.Hosts, Rejection{Cause: VolumeElsewhere, Subject: volume.ID})
		if f.contested(volume) {
			f.requireHosts(Choice{Nothing}, Rejection{Cause: VolumeInUse, Subject: volume.ID})
		}
		if volume.Driver != "" && !slices.Contains(drivers, volume.Driver) {
			drivers = append(drivers, volume.Driver)
			f.require(func(h HostIndex) Rejection { return f.attaching(h, volume.Driver) })
		}
	}
}

// claim is one way in which tasks use a volume.
type claim struct {
	volume    string
	exclusive bool
}

// contested reports whether another task uses a volume, and either of the two wants it for itself.
func (f *Filter) contested(volume Volume) bool {
	return f.claimedByAnother(claim{volume: volume.ID, exclusive: true}) ||
		volume.Exclusive && f.claimedByAnother(claim{volume: volume.ID})
}

func (f *Filter) claimedByAnother(c claim) bool {
	for _, g := range f.state.peers().byVolume[c] {
		onlyItself := g.Constraints == f.constraints && f.from != NoHost && len(g.hosts) == 1
		if !onlyItself {
			return true
		}
	}
	return false
}

// attaching checks a host's limit for one driver. A volume that is attached there already needs no room.
func (f *Filter) attaching(h HostIndex, driver string) Rejection {
	s := f.state
	limit, limited := s.hosts[h].restrictions().AttachLimits[driver]
	if !limited || int(s.loads[h].volumes)+len(f.constraints.Volumes) <= limit {
		return Rejection{}
	}
	ids := map[string]bool{}
	collect := func(c *Constraints) {
		for _, volume := range c.Volumes {
			if volume.Driver == driver {
				ids[volume.ID] = true
			}
		}
	}
	for other := range s.residents(h) {
		collect(other)
	}
	attached := len(ids)
	collect(f.constraints)
	if len(ids) == attached || len(ids) <= limit {
		return Rejection{}
	}
	return Rejection{
		Cause:   AttachLimit,
		Subject: driver,
		Wanted:  int64(len(ids) - attached),
		Present: int64(attached),
		Limit:   int64(limit),
	}
}
