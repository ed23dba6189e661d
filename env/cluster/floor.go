package cluster

// service identifies one set of replicas. Two namespaces may each have a service of the same name.
type service struct{ namespace, name string }

func (c *Constraints) service() service { return service{c.Namespace, c.Service} }

// replicas lists the host of each replica of each service. A host with two replicas is listed twice.
type replicas map[service][]HostIndex

// file enters a replica on a host. If present is false, it takes the replica out.
func (r replicas) file(c *Constraints, h HostIndex, present bool) {
	if c.Service != "" && !c.Terminating {
		shelve(r, c.service(), h, present)
	}
}

// replicasOf returns the hosts of a service's replicas. It makes their index if there is none.
func (s *State) replicasOf(of service) []HostIndex {
	if s.replicas == nil {
		s.replicas = replicas{}
		for _, h := range s.Hosts() {
			for c := range s.residents(h) {
				s.replicas.file(c, h, true)
			}
		}
	}
	return s.replicas[of]
}

// Replicas returns the host of each replica of a task's service. It is valid until the state next changes.
func (s *State) Replicas(t *Task) []HostIndex { return s.replicasOf(t.constraints().service()) }

// prepareFloor keeps the replicas of the task's service apart. The size of the service is the replicas that run now
// plus this task, and not the number that it will reach. So the floor also holds while a service grows.
func (f *Filter) prepareFloor() {
	c := f.constraints
	if c.Service == "" || c.Floor == FloorOff {
		return
	}
	f.others = append(f.others[:0], f.state.replicasOf(c.service())...)
	if f.from != NoHost && !c.Terminating {
		f.others = without(f.others, f.from)
	}
	if len(f.others) == 0 {
		return
	}
	size := len(f.others) + 1
	most := (size + 1) / 2 // half, rounded up
	// A host that has so many has over half of the other replicas, so there is at most one.
	if crowded, count := majority(f.others); count >= most {
		excess := int64(count + 1 - most)
		f.prefer(floorWeight, func(h HostIndex) int64 { return excess * oneUnless(h != crowded) })
	}
	if c.Floor == FloorZones {
		f.preferSecondZone(f.others)
	}
}

// majority returns the host that is over half of a list, and how often it is listed. If none is, it returns any host
// of the list. This is Boyer and Moore's vote.
func majority(hosts []HostIndex) (leader HostIndex, count int) {
	lead := 0
	for _, h := range hosts {
		if lead == 0 {
			leader = h
		}
		if h == leader {
			lead++
		} else {
			lead--
		}
	}
	for _, h := range hosts {
		if h == leader {
			count++
		}
	}
	return leader, count
}

// preferSecondZone prefers another zone if all the other replicas are in one.
func (f *Filter) preferSecondZone(others []HostIndex) {
	zoneOf := f.state.topology(ZoneLabel).domainOf
	zone := zoneOf[others[0]]
	for _, h := range others {
		if zoneOf[h] != zone || zone == noDomain {
			return
		}
	}
	f.prefer(floorWeight, func(h HostIndex) int64 { return oneUnless(zoneOf[h] != zone && zoneOf[h] != noDomain) })
}
