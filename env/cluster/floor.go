package cluster

// service identifies one set of replicas. Two namespaces may each have a service of the same name.
type service struct{ namespace, name string }

func (c *Constraints) service() service { return service{c.Namespace, c.Service} }

// prepareFloor keeps the replicas of the task's service apart. The size of the service is the replicas that run now
// plus this task, and not the number that it will reach. So the floor also holds while a service grows.
func (f *Filter) prepareFloor() {
	c := f.constraints
	if c.Service == "" || c.Floor == FloorOff {
		return
	}
	others := f.otherReplicas()
	if len(others) == 0 {
		return
	}
	onHost := f.scratch(f.state.Slots())
	for _, h := range others {
		onHost[h]++
	}
	replicas := len(others) + 1
	most := int32(replicas+1) / 2 // half, rounded up
	f.prefer(floorWeight, func(h HostIndex) int64 { return int64(max(onHost[h]+1-most, 0)) })
	if c.Floor == FloorZones {
		f.preferSecondZone(others)
	}
}

// otherReplicas lists the host of each other replica of the task's service.
func (f *Filter) otherReplicas() (hosts []HostIndex) {
	for _, g := range f.state.peers().byService[f.constraints.service()] {
		if !g.Terminating {
			hosts = append(hosts, g.hosts...)
		}
	}
	if f.from != NoHost && !f.constraints.Terminating {
		hosts = without(hosts, f.from)
	}
	return hosts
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
