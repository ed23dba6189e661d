// Package mms has the formulas of the M/M/S queue (QTPRL's equations 7 to 12).
package mms

import (
	"fmt"
	"math"
)

// Question describes a queue. Rates are a second. Give Servers or MaxWaitSeconds.
type Question struct {
	ArrivalRate    float64
	ServiceRate    float64
	Servers        int
	MaxWaitSeconds float64
}

// Answer is the steady state of a queue.
type Answer struct {
	Servers             int
	Utilisation         float64
	IdleProbability     float64
	WaitProbability     float64
	MeanWaitSeconds     float64
	MeanQueueLength     float64
	MeanResponseSeconds float64
	MeanInSystem        float64
}

// MaxServers bounds the work of one answer, which grows with the servers.
const MaxServers = 10_000_000

const (
	// Rates and waits must be from smallest to largest.
	smallest = 1e-12
	largest  = 1e12
	// rounding is the relative error within which a load counts as equal to the servers.
	rounding = 1e-12
)

// Solve returns the figures of a number of servers, or else of the fewest that meet a mean wait.
func Solve(q Question) (*Answer, error) {
	if err := check(q); err != nil {
		return nil, err
	}
	load := q.ArrivalRate / q.ServiceRate
	// blocked is Erlang B. Its recurrence has no factorials, so it stays exact for any number of servers.
	blocked := 1.0
	// logSum is the logarithm of the sum of loadᵏ/k! for k from 0 to n.
	logSum := 0.0
	for n := 1; n <= MaxServers; n++ {
		servers := float64(n)
		logSum += math.Log1p(load * blocked / servers)
		blocked = load * blocked / (servers + load*blocked)
		if servers <= load || n < q.Servers {
			continue
		}
		busy := load / servers
		waitProbability := blocked / (1 - busy*(1-blocked)) // Erlang C
		wait := waitProbability / (servers - load) / q.ServiceRate
		if q.Servers > 0 || wait <= q.MaxWaitSeconds {
			return &Answer{
				Servers:             n,
				Utilisation:         busy,
				WaitProbability:     waitProbability,
				IdleProbability:     math.Exp(-logSum) / (1 + blocked*busy/(1-busy)),
				MeanWaitSeconds:     wait,
				MeanQueueLength:     wait * q.ArrivalRate,
				MeanResponseSeconds: wait + 1/q.ServiceRate,
				MeanInSystem:        wait*q.ArrivalRate + load,
			}, nil
		}
	}
	return nil, fmt.Errorf("it would take more than the limit of %d servers", MaxServers)
}

// usable is false for NaN too.
func usable(x float64) bool { return x >= smallest && x <= largest }

// check refuses a question that has no answer.
func check(q Question) error {
	load := q.ArrivalRate / q.ServiceRate
	paddedLoad := load * (1 + rounding)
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
		return fmt.Errorf("%d servers and a load of %g are not both from 0 to the limit of %d",
			q.Servers, load, MaxServers)
	case q.Servers > 0 && float64(q.Servers) <= paddedLoad:
		return fmt.Errorf("the queue is unstable and grows without end: "+
			"%g tasks arrive a second, and %d servers finish %g; it needs at least %d",
			q.ArrivalRate, q.Servers, float64(q.Servers)*q.ServiceRate, int(paddedLoad)+1)
	}
	return nil
}
