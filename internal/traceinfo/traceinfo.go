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

const (
	listedSizes    = 10
	periods        = 12
	secondsPerHour = 3600
)

var percentiles = []float64{10, 50, 90, 99, 100}

// Of describes a trace.
func Of(t *workload.Trace) *Info {
	lifetimes := sortedLifetimes(t)
	jobsBySpec := map[*workload.Spec]int{}
	for _, job := range t.Jobs {
		jobsBySpec[job.Spec]++
	}
	return &Info{
		Format:          t.Format,
		Rows:            t.Rows,
		Jobs:            len(t.Jobs),
		Skipped:         t.Skipped,
		NeverEnd:        len(t.Jobs) - len(lifetimes),
		Workloads:       countWorkloads(jobsBySpec),
		SpanSeconds:     t.Span(),
		Resources:       t.Resources,
		Sizes:           commonestSizes(t.Resources, jobsBySpec),
		LifetimeSeconds: percentilesOf(lifetimes),
		Load:            load(t),
		summary:         t.Summary(),
	}
}

// sortedLifetimes returns the run times of the jobs that end.
func sortedLifetimes(t *workload.Trace) []float64 {
	lifetimes := make([]float64, 0, len(t.Jobs))
	for _, job := range t.Jobs {
		if !math.IsInf(job.Seconds, 1) {
			lifetimes = append(lifetimes, job.Seconds)
		}
	}
	slices.Sort(lifetimes)
	return lifetimes
}

func percentileName(percent float64) string { return fmt.Sprint("p", percent) }

// percentilesOf is by name, and empty if there are no values.
func percentilesOf(sorted []float64) map[string]float64 {
	byName := map[string]float64{}
	if len(sorted) == 0 {
		return byName
	}
	for _, percent := range percentiles {
		byName[percentileName(percent)] = stat.Quantile(percent/100, stat.Empirical, sorted, nil)
	}
	return byName
}

func countWorkloads(jobsBySpec map[*workload.Spec]int) int {
	named := map[string]bool{}
	for spec := range jobsBySpec {
		if spec.Workload != "" {
			named[spec.Workload] = true
		}
	}
	return len(named)
}

func commonestSizes(resources []string, jobsBySpec map[*workload.Spec]int) []Size {
	jobs := map[string]int{}
	for spec, count := range jobsBySpec {
		jobs[workload.Describe(resources, spec.Request)] += count
	}
	requests := slices.SortedFunc(maps.Keys(jobs), func(a, b string) int {
		return cmp.Or(jobs[b]-jobs[a], strings.Compare(a, b))
	})
	var sizes []Size
	for _, request := range requests[:min(len(requests), listedSizes)] {
		sizes = append(sizes, Size{request, jobs[request]})
	}
	return sizes
}

// load divides a trace into equal periods.
func load(t *workload.Trace) []Period {
	list := make([]Period, periods)
	width := t.Span() / periods
	if width == 0 { // all jobs arrive at once
		list = list[:1]
		width = 1
	}
	at := func(seconds float64) int { return min(int(seconds/width), len(list)-1) }
	for i := range list {
		list[i] = Period{FromSeconds: float64(i) * width, Peak: make([]float64, len(t.Resources))}
	}
	for _, job := range t.Jobs {
		list[at(job.Arrival)].Arrivals++
	}
	period := 0
	level := make([]float64, len(t.Resources))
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
		row := []any{p.FromSeconds / secondsPerHour, p.Arrivals}
		for _, peak := range p.Peak {
			row = append(row, peak)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// Tables implements output.Result.
func (i *Info) Tables() []output.Table {
	return []output.Table{i.sizesTable(), i.lifetimesTable(), i.CSV()}
}

func (i *Info) sizesTable() output.Table {
	hours := output.Number(i.SpanSeconds / secondsPerHour)
	span := fmt.Sprintf("Arrivals span %s hours. %d workloads are named.", hours, i.Workloads)
	t := output.Table{Notes: []string{i.summary + ".", span}, Header: []string{"commonest sizes", "jobs", "percent"}}
	for _, s := range i.Sizes {
		t.Rows = append(t.Rows, []any{s.Request, s.Jobs, 100 * float64(s.Jobs) / float64(i.Jobs)})
	}
	return t
}

func (i *Info) lifetimesTable() output.Table {
	var header []string
	var row []any
	for _, percent := range percentiles {
		name := percentileName(percent)
		if seconds, ok := i.LifetimeSeconds[name]; ok {
			header = append(header, name)
			row = append(row, seconds)
		}
	}
	note := fmt.Sprintf("%d jobs never end. Lifetimes of the others, in seconds:", i.NeverEnd)
	return output.Table{Notes: []string{note}, Header: header, Rows: [][]any{row}}
}
