package cluster

import (
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestParseAmount(t *testing.T) {
	for text, want := range map[string][2]int64{
		"0.1": {100, 100}, "500m": {500, 500}, "2Gi": {2147483648000, 2147483648000}, "1.75Gi": {1879048192000, 1879048192000},
		"1k": {1e6, 1e6}, "1e3": {1e6, 1e6}, "6.7108864E7": {67108864000, 67108864000}, "-0": {0, 0}, ".5": {500, 500},
		"0.0004": {0, 1}, "1500u": {1, 2}, "1e-999999": {0, 1}, "0e999999": {0, 0}, "4Pi": {MaxAmount, MaxAmount},
		"0.30000000000000004": {300, 301}, "0.99999999999999999999999": {999, 1000},
	} {
		if down, up, err := ParseAmount([]byte(text)); err != nil || [2]int64{down, up} != want {
			t.Errorf("%q: got %d, %d, %v; want %v", text, down, up, err, want)
		}
	}
	for text, want := range map[string]error{
		"": ErrNotAmount, "Gi": ErrNotAmount, "2GB": ErrNotAmount, "1 k": ErrNotAmount, "1.2.3": ErrNotAmount, "NaN": ErrNotAmount, "1e": ErrNotAmount,
		"-1": ErrNegative, "-0.0001": ErrNegative, "5Pi": ErrTooLarge, "1E": ErrTooLarge, "1e999999": ErrTooLarge, "18446744073709551617": ErrTooLarge,
	} {
		if _, _, err := ParseAmount([]byte(text)); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}

func FuzzAmount(f *testing.F) {
	for _, seed := range []string{"1", "0.0625", "12e-2", "99999999999.9999", "3.5Gi", "7n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		down, up, err := ParseAmount([]byte(text))
		if err != nil {
			return
		}
		if again, _, err := ParseAmount([]byte(FormatAmount(down))); err != nil || again != down {
			t.Fatalf("%d is written as %q, which reads as %d, %v", down, FormatAmount(down), again, err)
		}
		if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); len(exponent) > 2 {
			return
		}
		if exact, ok := new(big.Rat).SetString(text); ok {
			exact.Mul(exact, big.NewRat(Unit, 1))
			if exact.Cmp(big.NewRat(down, 1)) < 0 || exact.Cmp(big.NewRat(up, 1)) > 0 || exact.IsInt() != (down == up) || up-down > 1 {
				t.Fatalf("%q is %v thousandths, and was rounded to %d and %d", text, exact, down, up)
			}
		}
	})
}

func TestCheck(t *testing.T) {
	web := func(limit int) *Task { return &Task{Request: Vector{1, 0}, Workload: "web", MaxPerHost: limit} }
	for name, test := range map[string]struct {
		host Host
		task *Task
		want Cause
	}{
		"an exact fit":               {Host{Used: Vector{3, 0}}, &Task{Request: Vector{1, 4}}, Fits},
		"one thousandth too much":    {Host{Used: Vector{3, 0}}, &Task{Request: Vector{2, 0}}, Lacking},
		"over capacity in the other": {Host{Used: Vector{0, 5}}, &Task{Request: Vector{1, 0}}, Lacking},
		"cordoned":                   {Host{Unschedulable: true}, web(0), Unschedulable},
		"a label with another value": {Host{Labels: []Label{{"zone", "a"}}}, &Task{Request: Vector{1, 1}, Selector: []Label{{"zone", "b"}}}, Mismatched},
		"below its own bound":        {Host{Tasks: []*Task{web(0)}}, web(2), Fits},
		"at its own bound":           {Host{Tasks: []*Task{web(0), web(0)}}, web(2), Crowded},
		"at a neighbour's bound":     {Host{Tasks: []*Task{web(1)}}, web(0), Crowded},
		"another workload's bound":   {Host{Tasks: []*Task{web(1)}}, &Task{Request: Vector{1, 1}, Workload: "db"}, Fits},
	} {
		test.host.Capacity = Vector{4, 4}
		s, err := NewState([]string{"cpu", "memory"}, []Host{test.host})
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := s.Check(test.task, 0); got != test.want || (s.Why(test.task, 0) == "") != (got == Fits) {
			t.Errorf("%s: cause %d (%q), want %d", name, got, s.Why(test.task, 0), test.want)
		}
	}
}

// However tasks come and go, the state equals one built afresh, and offers what Check accepts.
func TestIncrementalStateEqualsAFreshOne(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	hosts := make([]Host, 70)
	for i := range hosts {
		hosts[i] = Host{ID: fmt.Sprint(rng.Uint64()), Capacity: Vector{4 << rng.IntN(2), MaxAmount}, Unschedulable: i%9 == 0}
	}
	s, _ := NewState([]string{"cpu", "disk"}, hosts)
	for range 3000 {
		task := &Task{Request: Vector{rng.Int64N(4), rng.Int64N(MaxAmount / 3)}, Duration: Some(rng.Float64()), Born: Some(rng.Float64())}
		host := rng.IntN(len(hosts))
		if running := s.Hosts[host].Tasks; len(running) > 0 && rng.IntN(3) > 0 {
			s.Remove(running[rng.IntN(len(running))], host)
		} else if cause, _ := s.Check(task, host); cause == Fits {
			s.Add(task, host)
		}
		fresh, _ := NewState(s.Resources, s.Hosts)
		var all, merged []Action
		seen := map[int64]bool{}
		for i := range s.Hosts {
			h, want := &s.Hosts[i], &fresh.Hosts[i]
			if h.LastEnd() != want.LastEnd() || h.Oldest() != want.Oldest() || want.Unlisted() || !slices.Equal(s.Free(i), fresh.Free(i)) {
				t.Fatalf("host %d is %+v, want %+v", i, h, want)
			}
			if cause, _ := s.Check(task, i); cause == Fits {
				all = append(all, Action{Task: task, Host: int32(i)})
				if !h.Empty() || !seen[h.Capacity[0]] {
					merged = append(merged, all[len(all)-1])
				}
				seen[h.Capacity[0]] = seen[h.Capacity[0]] || h.Empty()
			}
		}
		if !slices.Equal(s.Feasible(nil, task, false), all) || !slices.Equal(s.Feasible(nil, task, true), merged) || !slices.Equal(fresh.Feasible(nil, task, true), merged) {
			t.Fatalf("offered %v, want %v", s.Feasible(nil, task, true), merged)
		}
		if s.TotalUsed(1) != fresh.TotalUsed(1) || s.Active() != fresh.Active() || s.FreeInUse(1) != fresh.FreeInUse(1) {
			t.Fatalf("totals %v and %d, want %v and %d", s.TotalUsed(1), s.Active(), fresh.TotalUsed(1), fresh.Active())
		}
	}
}

func TestPowerInterpolates(t *testing.T) {
	curve := Power{50, 90, 100}
	for load, want := range map[float64]float64{0: 50, 0.25: 70, 0.75: 95, 1: 100, 1.5: 100} {
		if got := curve.Watts(load); got != want {
			t.Errorf("at load %v: %v W, want %v", load, got, want)
		}
	}
}

func TestFreeForFollowsTheForecastAndTheEnds(t *testing.T) {
	s, _ := NewState([]string{"cpu"}, []Host{{Capacity: Vector{10}, Online: &Forecast{StepSeconds: 10, Steps: []Vector{{2}, {5}, {7}, {9}}},
		Tasks: []*Task{{Request: Vector{3}, End: Some(15)}}}})
	// Free in each step: 10-2-3, 10-5-3, then without the task 10-7 and 10-9.
	for seconds, want := range map[float64]int64{0: 5, 10: 5, 11: 2, 30: 2, 31: 1, 1e9: 1} {
		if got := s.FreeFor(0, seconds)[0]; got != want {
			t.Errorf("for %v s: %d free, want %d", seconds, got, want)
		}
	}
}

func TestOutlookByHand(t *testing.T) {
	rising := &Task{Request: Vector{0}, History: []float32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}}
	s, _ := NewState([]string{"cpu"}, []Host{{Capacity: Vector{100}, Tasks: []*Task{rising, {Request: Vector{20}}}}})
	s.Measure(nil)
	// The task with no history counts as a steady 20. The other's variance is (10² - 1)/12.
	got, want := s.Outlook(0, nil), Outlook{Now: 0.30, Mean: 0.255, Trend: 0.31, Variance: 8.25e-4}
	for i, gap := range []float32{got.Now - want.Now, got.Mean - want.Mean, got.Trend - want.Trend, got.Variance - want.Variance} {
		if gap > 1e-6 || gap < -1e-6 {
			t.Errorf("figure %d: got %+v, want %+v", i, got, want)
		}
	}
}
