package sim

// JoulesPerKWh converts the ledger's energy.
const JoulesPerKWh = 3.6e6

// Ledger integrates the fleet's state over time.
type Ledger struct {
	// HostSeconds is the time that hosts have been on.
	HostSeconds float64
	// OverloadedSeconds is the part of that time in which more CPU was wanted than the host has.
	OverloadedSeconds float64
	Joules            float64

	meters []meter
	total  meter
}

// meter is the rates at which one host, or all, add to the ledger.
type meter struct{ on, overloaded, watts float64 }

func (l *Ledger) accrue(seconds float64) {
	l.HostSeconds += l.total.on * seconds
	l.OverloadedSeconds += l.total.overloaded * seconds
	l.Joules += l.total.watts * seconds
}

// Meter reads a host's rates again after a change. An empty host is off and draws nothing, unless
// it has a queue.
func (s *Sim) Meter(host int) {
	var now meter
	if h := &s.State.Hosts[host]; !h.Empty() || h.BusyUntil.Known {
		load := s.State.Load(host)
		if now = (meter{on: 1, watts: h.Power.Watts(load)}); load > 1 {
			now.overloaded = 1
		}
		if s.Watts != nil {
			now.watts = s.Watts(host)
		}
	}
	was := &s.meters[host]
	s.total.on += now.on - was.on
	s.total.overloaded += now.overloaded - was.overloaded
	s.total.watts += now.watts - was.watts
	*was = now
}
