package mms

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func solve(t *testing.T, q Question) *Answer {
	t.Helper()
	reply, err := Solve(q)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestByHand(t *testing.T) {
	// A load of 2 on 3 servers: 1/P0 = 1 + 2 + 2 + (8/6)/(1 - 2/3) = 9, and the last term, 4, is those who wait.
	got := solve(t, Question{ArrivalRate: 4, ServiceRate: 2, Servers: 3})
	for name, pair := range map[string][2]float64{
		"P0":       {got.IdleProbability, 1.0 / 9},
		"Erlang C": {got.WaitProbability, 4.0 / 9},
		"Lq":       {got.MeanQueueLength, 8.0 / 9},
		"Wq":       {got.MeanWaitSeconds, 2.0 / 9},
		"Ls":       {got.MeanInSystem, 2 + 8.0/9},
		"Ws":       {got.MeanResponseSeconds, 0.5 + 2.0/9},
	} {
		if math.Abs(pair[0]-pair[1]) > 1e-12 {
			t.Errorf("%s is %v, want %v", name, pair[0], pair[1])
		}
	}
	for wait, want := range map[float64]int{0.23: 3, 0.22: 4} {
		got := solve(t, Question{ArrivalRate: 4, ServiceRate: 2, MaxWaitSeconds: wait}).Servers
		if got != want {
			t.Errorf("a wait of %v s needs %d servers, want %d", wait, got, want)
		}
	}
}

// Erlang B is a Poisson probability over its cumulative one, which gonum computes another way.
func TestAHundredThousandServers(t *testing.T) {
	const servers, load = 100_000, 99_700.0
	poisson := distuv.Poisson{Lambda: load}
	blocked := poisson.Prob(servers) / poisson.CDF(servers)
	want := blocked / (1 - load/servers*(1-blocked))
	got := solve(t, Question{ArrivalRate: load, ServiceRate: 1, Servers: servers}).WaitProbability
	if math.Abs(got/want-1) > 1e-6 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRefusals(t *testing.T) {
	for want, q := range map[string]Question{
		"unstable":     {ArrivalRate: 0.3, ServiceRate: 0.1, Servers: 3},
		"either":       {ArrivalRate: 1, ServiceRate: 1},
		"service rate": {ArrivalRate: 1, ServiceRate: math.NaN(), Servers: 2},
		"limit":        {ArrivalRate: 1e12, ServiceRate: 1, MaxWaitSeconds: 1},
	} {
		if _, err := Solve(q); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", q, err, want)
		}
	}
}
