package cluster

func (p Port) clashes(other Port) bool {
	return p.Number == other.Number && p.Protocol == other.Protocol &&
		(p.Address == "" || other.Address == "" || p.Address == other.Address)
}

// clash returns the first wanted port that is taken, if there is one.
func clash(wanted, taken []Port) (Port, bool) {
	for _, port := range wanted {
		for _, other := range taken {
			if port.clashes(other) {
				return port, true
			}
		}
	}
	return Port{}, false
}

// preparePorts keeps the task from hosts where a task or a daemon has one of its ports.
func (f *Filter) preparePorts() {
	if len(f.constraints.Ports) == 0 {
		return
	}
	f.require(func(h HostIndex) Rejection {
		if f.state.loads[h].ports == 0 || h == f.from {
			return Rejection{}
		}
		for other := range f.state.residents(h) {
			if port, taken := clash(f.constraints.Ports, other.Ports); taken {
				return Rejection{Cause: PortTaken, Subject: port.Protocol, Wanted: int64(port.Number)}
			}
		}
		return Rejection{}
	})
}
