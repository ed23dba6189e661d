package workload

import (
	"fmt"
	"slices"
	"testing"
)

func TestDemandChangesAtArrivalsAndEnds(t *testing.T) {
	var got []string
	for now, total := range fourJobs().Demand() {
		got = append(got, fmt.Sprint(now, total))
	}
	// At 20, a ends as c arrives, which is one change. The end of d is after the last arrival.
	want := []string{"0 [2000 0]", "10 [6000 0]", "15 [2000 0]", "20 [1000 500]", "40 [2000 500]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if peak := fourJobs().Peak(); !slices.Equal(peak, []float64{6000, 500}) {
		t.Errorf("the peak is %v", peak)
	}
}

func TestNeedsCountsTheLargestHostsFirst(t *testing.T) {
	needs := fleetOf(Amounts(2, 1), Amounts(8, 1), Amounts(4, 1)).Needs()
	for _, test := range []struct {
		cpu, gpu float64
		want     int
	}{
		{0, 0, 0},
		{8000, 0, 1},    // exactly the largest host
		{8001, 0, 2},    // 8 + 4 CPUs
		{1000, 2500, 3}, // GPUs are the scarcer
		{99_000, 0, 3},  // more than the fleet has
	} {
		if got := needs.Hosts([]float64{test.cpu, test.gpu}); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}
