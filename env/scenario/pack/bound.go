package pack

import (
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
)

// spans is how many parts a series splits an episode into.
const spans = 200

// lowerBound integrates, over each span, the hosts that the scarcest resource needs at each
// instant if the largest are used. It also returns each resource's peak demand.
func lowerBound(fleet *workload.Fleet, trace *workload.Trace) (hostSeconds, peak []float64) {
	needs := fleet.Needs()
	hostSeconds = make([]float64, spans)
	peak = make([]float64, len(needs))
	width := trace.Span() / spans
	span, since, hosts := 0, 0.0, 0
	fitting, _ := placeable(fleet, trace)
	for now, demand := range fitting.Demand() {
		for ; span < spans-1 && float64(span+1)*width < now; span++ {
			hostSeconds[span] += float64(hosts) * (float64(span+1)*width - since)
			since = float64(span+1) * width
		}
		hostSeconds[span] += float64(hosts) * (now - since)
		since = now
		hosts = needs.Hosts(demand)
		for r, amount := range demand {
			peak[r] = max(peak[r], amount)
		}
	}
	return hostSeconds, peak
}

// placeable returns the trace with no demand from jobs that are too large for every host, and their number.
func placeable(fleet *workload.Fleet, trace *workload.Trace) (out *workload.Trace, tooLarge int) {
	shapes := make([]cluster.Vector, len(fleet.Hosts))
	for i := range shapes {
		shapes[i] = fleet.Hosts[i].Capacity
	}
	slices.SortFunc(shapes, slices.Compare)
	shapes = slices.CompactFunc(shapes, slices.Equal)
	slices.Reverse(shapes)
	out = trace
	for i := range trace.Jobs {
		if !slices.ContainsFunc(shapes, trace.Jobs[i].Request.Within) {
			if out == trace {
				out = &workload.Trace{Resources: trace.Resources, Jobs: slices.Clone(trace.Jobs)}
			}
			out.Jobs[i].Spec = new(workload.Spec)
			tooLarge++
		}
	}
	return out, tooLarge
}

// Filling returns the trace's jobs with nothing leaving, repeated if need be, up to the job with
// which demand for some resource reaches the fleet's capacity. Jobs that fit no host are left out.
func Filling(fleet *workload.Fleet, trace *workload.Trace) *workload.Trace {
	// A trace of very small jobs could go round for ever.
	limit := max(len(trace.Jobs), 200*len(fleet.Hosts))
	fitting, _ := placeable(fleet, trace)
	jobs := fitting.Jobs
	out := &workload.Trace{Resources: trace.Resources}
	left := fleet.Capacity()
	for i := 0; i < limit && len(jobs) > 0; i++ {
		job := jobs[i%len(jobs)]
		if job.Request == nil {
			continue
		}
		job.Arrival += float64(i/len(jobs)) * trace.Span()
		job.Seconds = math.Inf(1)
		out.Jobs = append(out.Jobs, job)
		for r, amount := range job.Request {
			left[r] -= float64(amount)
			if amount > 0 && left[r] <= 0 {
				return out
			}
		}
	}
	return out
}
