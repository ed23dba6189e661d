package traceinfo

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/berth/berth/env/workload"
)

func traceOf(jobs ...workload.Job) *workload.Trace {
	return &workload.Trace{Resources: []string{"cpu"}, Jobs: jobs}
}

func job(arrival, seconds, cpus float64, name string) workload.Job {
	spec := &workload.Spec{Request: workload.Amounts(cpus), Workload: name}
	return workload.Job{Arrival: arrival, Seconds: seconds, Spec: spec}
}

func TestASmallTraceByHand(t *testing.T) {
	info := Of(traceOf(job(0, 25, 4, "web"), job(5, math.Inf(1), 1, "web"), job(120, 7, 1, "")))
	if info.Jobs != 3 || info.NeverEnd != 1 || info.Workloads != 1 || info.SpanSeconds != 120 {
		t.Errorf("got %+v", info)
	}
	if !slices.Equal(info.Sizes, []Size{{"1 cpu", 2}, {"4 cpu", 1}}) {
		t.Errorf("the sizes are %v", info.Sizes)
	}
	if !maps.Equal(info.LifetimeSeconds, map[string]float64{"p10": 7, "p50": 7, "p90": 25, "p99": 25, "p100": 25}) {
		t.Errorf("the lifetimes are %v", info.LifetimeSeconds)
	}
	// Periods are 10 s long. The first job ends in the third, and the last arrives in the twelfth.
	var peaks []float64
	for _, period := range info.Load {
		peaks = append(peaks, period.Peak[0])
	}
	if !slices.Equal(peaks, []float64{5, 5, 5, 1, 1, 1, 1, 1, 1, 1, 1, 2}) || info.Load[0].Arrivals != 2 {
		t.Errorf("the load is %v", info.Load)
	}
}

func TestOneEndlessJobHasOnePeriodAndNoLifetimes(t *testing.T) {
	tables := Of(traceOf(job(0, math.Inf(1), 2, ""))).Tables()
	got := fmt.Sprint(tables[1].Text(), tables[2].Text())
	if want := "[] [[from_hours arrivals peak_cpu] [0 1 2]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
