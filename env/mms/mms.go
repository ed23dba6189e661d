// Package mms has the formulas of the M/M/S queue (QTPRL's equations 7 to 12).
package mms

import (
	"fmt"
	"math"

	"github.com/berth/berth/api"
)

// MaxServers bounds the work of one answer, which grows with the servers.
const MaxServers = 10_000_000

// Solve returns the figures of a number of servers, or else of the fewest that meet a mean wait.
func Solve(q api.CapacityRequest) (*api.CapacityReply, error) {
	if err := check(q); err != nil {
		return nil, err
	}
	load := q.ArrivalRate / q.ServiceRate
	// Erlang B's recurrence has no factorials, so it stays exact for any number of servers. Its
	// inverse is the sum of loadⁿ/n! over the last term, and logSum the logarithm of that sum.
	blocked, logSum := 1.0, 0.0
	for n := 1; n <= MaxServers; n++ {
		servers := float64(n)
		logSum += math.Log1p(load * blocked / servers)
		blocked = load * blocked / (servers + load*blocked)
		if servers <= load || n < q.Servers {
			continue
		}
		busy := load / servers
		waits := blocked / (1 - busy*(1-blocked))
		wait := waits / (servers - load) / q.ServiceRate
		if q.Servers > 0 || wait <= q.MaxWaitSeconds {
			return &api.CapacityReply{
				Servers: n, Utilisation: busy, WaitProbability: waits, IdleProbability: math.Exp(-logSum) / (1 + blocked*busy/(1-busy)),
				MeanWaitSeconds: wait, MeanQueueLength: wait * q.ArrivalRate,
				MeanResponseSeconds: wait + 1/q.ServiceRate, MeanInSystem: wait*q.ArrivalRate + load,
			}, nil
		}
	}
	return nil, fmt.Errorf("it would take more than the limit of %d servers", MaxServers)
}

func check(q api.CapacityRequest) error {
	usable := func(x float64) bool { return x >= 1e-12 && x <= 1e12 }
	load := q.ArrivalRate / q.ServiceRate
	switch {
	case !usable(q.ArrivalRate):
		return fmt.Errorf("the arrival rate %v is not from 1e-12 to 1e12 a second", q.ArrivalRate)
	case !usable(q.ServiceRate):
		return fmt.Errorf("the service rate %v is not from 1e-12 to 1e12 a second", q.ServiceRate)
	case (q.Servers == 0) == (q.MaxWaitSeconds == 0):
		return fmt.Errorf("give either the servers or a max wait above zero, and not both")
	case q.Servers == 0 && !usable(q.MaxWaitSeconds):
		return fmt.Errorf("the max wait %v is not from 1e-12 to 1e12 seconds", q.MaxWaitSeconds)
	case q.Servers < 0 || q.Servers > MaxServers || load >= MaxServers:
		return fmt.Errorf("%d servers and a load of %g are not both from 0 to the limit of %d", q.Servers, load, MaxServers)
	case q.Servers > 0 && float64(q.Servers) <= load*(1+1e-12):
		return fmt.Errorf("the queue is unstable and grows without end: %g tasks arrive a second, and %d servers finish %g; it needs at least %d",
			q.ArrivalRate, q.Servers, float64(q.Servers)*q.ServiceRate, int(load*(1+1e-12))+1)
	}
	return nil
}
