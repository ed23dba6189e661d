// Package traceinfo sums up a trace: its sizes, its lifetimes and its load over time.
package traceinfo

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/internal/output"
)

// Info describes a trace. Amounts are in whole units.
type Info struct {
	Format      string         `json:"format"`
	Rows        int            `json:"rows"`
	Jobs        int            `json:"jobs"`
	Skipped     map[string]int `json:"skipped"`
	NeverEnd    int            `json:"never_end"`
	Workloads   int            `json:"workloads"`
	SpanSeconds float64        `json:"span_seconds"`
	Resources   []string       `json:"resources"`
	// Sizes is the commonest requests.
	Sizes []Size `json:"sizes"`
	// LifetimeSeconds is percentiles of the run times of the jobs that end.
	LifetimeSeconds map[string]float64 `json:"lifetime_seconds"`
	Load            []Period           `json:"load"`

	summary string
}

// Size is a request and how many jobs make it.
type Size struct {
	Request string `json:"request"`
	Jobs    int    `json:"jobs"`
}

// Period is one of the equal spans of a trace, with the peak demand for each of its resources.
type Period struct {
	FromSeconds float64   `json:"from_seconds"`
	Arrivals    int       `json:"arrivals"`
	Peak        []float64 `json:"peak"`
}

const listedSizes, periods = 10, 12

var percentiles = []float64{10, 50, 90, 99, 100}

// Of describes a trace.
func Of(t *workload.Trace) *Info {
	info := &Info{Format: t.Format, Rows: t.Rows, Jobs: len(t.Jobs), Skipped: t.Skipped, SpanSeconds: t.Span(), Resources: t.Resources,
		LifetimeSeconds: map[string]float64{}, Load: load(t), summary: t.Summary()}
	lifetimes, specs := make([]float64, 0, len(t.Jobs)), map[*workload.Spec]int{}
	for _, job := range t.Jobs {
		if specs[job.Spec]++; !math.IsInf(job.Seconds, 1) {
			lifetimes = append(lifetimes, job.Seconds)
		}
	}
	slices.Sort(lifetimes)
	for i := 0; len(lifetimes) > 0 && i < len(percentiles); i++ {
		info.LifetimeSeconds[fmt.Sprint("p", percentiles[i])] = stat.Quantile(percentiles[i]/100, stat.Empirical, lifetimes, nil)
	}
	sizes, workloads := map[string]int{}, map[string]bool{}
	for spec, jobs := range specs {
		sizes[workload.Describe(t.Resources, spec.Request)] += jobs
		workloads[spec.Workload] = true
	}
	delete(workloads, "")
	info.NeverEnd, info.Workloads = len(t.Jobs)-len(lifetimes), len(workloads)
	commonest := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[b]-sizes[a], strings.Compare(a, b)) })
	for _, request := range commonest[:min(len(commonest), listedSizes)] {
		info.Sizes = append(info.Sizes, Size{request, sizes[request]})
	}
	return info
}

func load(t *workload.Trace) []Period {
	list, width := make([]Period, periods), t.Span()/periods
	if width == 0 {
		list, width = list[:1], 1
	}
	at := func(seconds float64) int { return min(int(seconds/width), len(list)-1) }
	for i := range list {
		list[i] = Period{FromSeconds: float64(i) * width, Peak: make([]float64, len(t.Resources))}
	}
	for _, job := range t.Jobs {
		list[at(job.Arrival)].Arrivals++
	}
	period, level := 0, make([]float64, len(t.Resources))
	for now, demand := range t.Demand() {
		for period < at(now) { // a period begins with what the last one left running
			period++
			copy(list[period].Peak, level)
		}
		for r := range level {
			level[r] = demand[r] / cluster.Unit
			list[period].Peak[r] = max(list[period].Peak[r], level[r])
		}
	}
	return list
}

// CSV implements output.Result.
func (i *Info) CSV() output.Table {
	t := output.Table{Notes: []string{"Load over time:"}, Header: []string{"from_hours", "arrivals"}}
	for _, name := range i.Resources {
		t.Header = append(t.Header, "peak_"+name)
	}
	for _, p := range i.Load {
		row := []any{p.FromSeconds / 3600, p.Arrivals}
		for _, peak := range p.Peak {
			row = append(row, peak)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// Tables implements output.Result.
func (i *Info) Tables() []output.Table {
	sizes := output.Table{Header: []string{"commonest sizes", "jobs", "percent"}, Notes: []string{i.summary + ".",
		fmt.Sprintf("Arrivals span %s hours. %d workloads are named.", output.Number(i.SpanSeconds/3600), i.Workloads)}}
	for _, s := range i.Sizes {
		sizes.Rows = append(sizes.Rows, []any{s.Request, s.Jobs, 100 * float64(s.Jobs) / float64(i.Jobs)})
	}
	lifetimes := output.Table{Notes: []string{fmt.Sprintf("%d jobs never end. Lifetimes of the others, in seconds:", i.NeverEnd)}, Rows: [][]any{nil}}
	for _, p := range percentiles {
		if seconds, ok := i.LifetimeSeconds[fmt.Sprint("p", p)]; ok {
			lifetimes.Header, lifetimes.Rows[0] = append(lifetimes.Header, fmt.Sprint("p", p)), append(lifetimes.Rows[0], seconds)
		}
	}
	return []output.Table{sizes, lifetimes, i.CSV()}
}
