package sim

import (
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
)

// These convert the ledger's figures.
const (
	JoulesPerKWh   = 3.6e6
	SecondsPerHour = 3600
)

// Ledger integrates the fleet's state over time.
type Ledger struct {
	// HostSeconds is the time that hosts have been on.
	HostSeconds float64
	// OverloadedSeconds is the part of that time in which more CPU was wanted than the host has.
	OverloadedSeconds float64
	Joules            float64
	// Money is what the hosts have cost. It stays 0 unless they have prices.
	Money float64

	// priced is nil unless hosts have prices.
	priced *cost.Objective
	meters []meter
	total  meter
}

// meter is the rates at which one host, or all, add to the ledger.
type meter struct{ on, overloaded, watts, pricePerHour float64 }

func newLedger(s *cluster.State) Ledger {
	l := Ledger{meters: make([]meter, s.Slots())}
	if objective := cost.Of(s); objective.Basis == cost.Price {
		l.priced = objective
	}
	return l
}

// Priced reports whether the hosts have prices.
func (l *Ledger) Priced() bool { return l.priced != nil }

// HostHours is HostSeconds in hours.
func (l *Ledger) HostHours() float64 { return l.HostSeconds / SecondsPerHour }

// KWh is Joules in kilowatt-hours.
func (l *Ledger) KWh() float64 { return l.Joules / JoulesPerKWh }

func (l *Ledger) accrue(seconds float64) {
	l.HostSeconds += l.total.on * seconds
	l.OverloadedSeconds += l.total.overloaded * seconds
	l.Joules += l.total.watts * seconds
	l.Money += l.total.pricePerHour * seconds * (1.0 / SecondsPerHour)
}

// Meter reads a host's rates again after a change. An empty host is off and costs nothing, unless it has a queue.
func (s *Sim) Meter(h cluster.HostIndex) {
	var now meter
	if host := s.State.Host(h); !s.State.Empty(h) || host.Queue != nil {
		load := s.State.Load(h)
		now = meter{on: 1, watts: host.Power.Watts(load)}
		if load > 1 {
			now.overloaded = 1
		}
		if s.Watts != nil {
			now.watts = s.Watts(h)
		}
		if s.priced != nil {
			now.pricePerHour = s.priced.Host(s.State, h)
		}
	}
	was := &s.meters[h]
	s.total.on += now.on - was.on
	s.total.overloaded += now.overloaded - was.overloaded
	s.total.watts += now.watts - was.watts
	s.total.pricePerHour += now.pricePerHour - was.pricePerHour
	*was = now
}

// MeterAll is Meter for every host.
func (s *Sim) MeterAll() {
	for _, h := range s.State.Hosts() {
		s.Meter(h)
	}
}
