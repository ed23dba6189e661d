package workload

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
)

func job(id string, arrival, seconds, cpu, gpu float64) Job {
	return Job{ID: id, Arrival: arrival, Seconds: seconds, Spec: &Spec{Request: Amounts(cpu, gpu)}}
}

// fourJobs has a from 0 to 20, b from 10 to 15, c from 20 for ever, and d from 40 to 50.
func fourJobs() *Trace {
	return &Trace{Resources: []string{"cpu", "gpu"}, Jobs: []Job{
		job("a", 0, 20, 2, 0), job("b", 10, 5, 4, 0), job("c", 20, math.Inf(1), 1, 0.5), job("d", 40, 10, 1, 0),
	}}
}

func fleetOf(capacities ...cluster.Vector) *Fleet {
	fleet := &Fleet{Resources: []string{"cpu", "gpu"}}
	for i, capacity := range capacities {
		fleet.Add(cluster.Host{ID: strconv.Itoa(i), Offer: cluster.Offer{Capacity: capacity}}, 1)
	}
	return fleet
}

// timeline lists jobs as id@arrival+seconds.
func timeline(t *Trace) string {
	var jobs []string
	for _, j := range t.Jobs {
		jobs = append(jobs, fmt.Sprintf("%s@%g+%g", j.ID, j.Arrival, j.Seconds))
	}
	return strings.Join(jobs, " ")
}

func TestSlicesRestartTheClockAndLeaveTheTraceAlone(t *testing.T) {
	trace := fourJobs()
	for _, test := range []struct {
		name string
		got  *Trace
		want string
	}{
		{"the later half", trace.Part(0.5, 1), "c@0++Inf d@20+10"},
		{"an empty part", trace.Part(0, 0.2), ""},
		{"a window in which a and b still run", trace.Window(12, 20), "a@0+8 b@0+3 c@8++Inf"},
		{"a window after a and b have ended", trace.Window(30, 99), "c@0++Inf d@10+10"},
		{"a scale of one", trace.Scaled(NewRand(1, 0), 1), timeline(fourJobs())},
		{"the trace itself", trace, timeline(fourJobs())},
	} {
		if got := timeline(test.got); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestScaledAddsCopiesWithinTheSpan(t *testing.T) {
	scaled := fourJobs().Scaled(NewRand(1, 0), 3)
	inOrder := slices.IsSortedFunc(scaled.Jobs, func(a, b Job) int { return cmp.Compare(a.Arrival, b.Arrival) })
	got := timeline(scaled)
	if len(scaled.Jobs) != 12 || !inOrder || scaled.Span() != 40 {
		t.Errorf("got %s", got)
	}
	// Every copy of a is there at the start, and only the first of b keeps its time.
	if strings.Count(got, "a@0+") != 3 || strings.Count(got, "b@10+") != 1 {
		t.Errorf("got %s", got)
	}
}

func TestScaledDropsJobsButNeverAll(t *testing.T) {
	r := NewRand(1, 0)
	many := fourJobs().Drawn(r, 1000)
	if len(many.Jobs) != 1000 || many.Span() != 999 {
		t.Fatalf("drew %d jobs over %g s", len(many.Jobs), many.Span())
	}
	// A quarter of 1,000 has a standard deviation of 14.
	if kept := len(many.Scaled(r, 0.25).Jobs); kept < 200 || kept > 300 {
		t.Errorf("a quarter is %d jobs", kept)
	}
	if kept := len(many.Scaled(r, 1e-12).Jobs); kept != 1 {
		t.Errorf("next to nothing is %d jobs", kept)
	}
}

func TestAnEmptyTraceStaysEmptyAtAnyScale(t *testing.T) {
	for _, factor := range []float64{0, 0.5, 3} {
		if got := new(Trace).Scaled(NewRand(1, 0), factor); len(got.Jobs) != 0 {
			t.Errorf("times %g: got %s", factor, timeline(got))
		}
	}
}

func TestSampleTakesDistinctHostsAndAtLeastOne(t *testing.T) {
	fleet := fleetOf(Amounts(1, 0), Amounts(2, 0), Amounts(4, 0))
	for asked, want := range map[int]int{0: 1, 2: 2, 9: 3} {
		ids := map[string]bool{}
		for _, host := range fleet.Sample(NewRand(1, 0), asked).Hosts {
			ids[host.ID] = true
		}
		if len(ids) != want {
			t.Errorf("a sample of %d is %v", asked, ids)
		}
	}
}

func TestGPUsBecomeCardsOnlyForATraceThatSharesThem(t *testing.T) {
	fleet := fleetOf(Amounts(8, 2), Amounts(8, 0))
	if hosts := fleet.For(fourJobs()).Hosts; hosts[0].Cards != 2 || hosts[1].Cards != 0 {
		t.Errorf("got %+v", hosts)
	}
	if hosts := fleet.For(fourJobs().Part(0, 0.5)).Hosts; hosts[0].Cards != 0 {
		t.Errorf("with no share asked for, got %+v", hosts)
	}
}

func TestASizedHostHasWholeGPUs(t *testing.T) {
	// Twelve jobs are 0.24 of each resource, which rounds up to a quarter. That will do for a CPU, but not for a card.
	trace := &Trace{Resources: []string{"cpu", "gpu"}, Jobs: []Job{job("a", 0, 1, 0.02, 0.02)}}
	host := trace.SizeFleet().For(trace).Hosts[0]
	if got := Describe(trace.Resources, host.Capacity); got != "0.25 cpu, 1 gpu" || host.Cards != 1 {
		t.Errorf("got %s, and %d cards", got, host.Cards)
	}
}

func TestSizeFleet(t *testing.T) {
	// Twelve mean jobs are 24 CPUs and 1.5 GPUs, which round up to 32 and 2. The peak is a quarter of
	// a host's GPUs, so there are ceil(1.5 × 0.25) + 2 hosts.
	fleet := fourJobs().SizeFleet()
	if got := Describe(fleet.Resources, fleet.Hosts[0].Capacity); got != "32 cpu, 2 gpu" || len(fleet.Hosts) != 3 {
		t.Errorf("got %d hosts of %s", len(fleet.Hosts), got)
	}
}
