package baselines

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// These rules read histories of use. Those that find overloads are negative for a host that is overloaded.

// below calls a host overloaded above a fixed share of its CPU.
func below(threshold float32) rule {
	return func(d *decide.Decision, a cluster.Action) float32 { return threshold - d.CPUUse(a.Host, a.Task).Now }
}

// meanPlus calls a host overloaded when its mean use and so many deviations pass a share of its CPU.
func meanPlus(deviations, threshold float32) rule {
	return func(d *decide.Decision, a cluster.Action) float32 {
		use := d.CPUUse(a.Host, a.Task)
		return threshold - use.Mean - deviations*float32(math.Sqrt(float64(use.Variance)))
	}
}

// withHysteresis fills a target short of where it would be called overloaded, so that a small rise does not send a
// task on again. Where demand is foreseen there is no such rise.
func withHysteresis(d *decide.Decision, a cluster.Action) float32 {
	if d.Foreseen {
		return meanPlus(2, 1)(d, a)
	}
	return meanPlus(2, 0.9)(d, a)
}

// shortHistory is the fixed threshold that stands in until there are enough samples, as in CloudSim.
const shortHistory = 0.7

// localRegression calls a host overloaded if 1.2 times its next sample, by regression, reaches 100%.
func localRegression(d *decide.Decision, a cluster.Action) float32 {
	use := d.CPUUse(a.Host, a.Task)
	if d.State.MeanSamples(a.Host, a.Task) < 10 {
		return shortHistory - use.Now
	}
	return 1 - 1.2*use.Trend
}

// medianDeviation calls a host overloaded above 1 less 2.5 median absolute deviations of its use.
func medianDeviation(d *decide.Decision, a cluster.Action) float32 {
	var buffer historyBuffer
	now, loads := d.CPUUse(a.Host, a.Task).Now, hostHistory(d.State, a, &buffer)
	if len(loads) < 12 {
		return shortHistory - now
	}
	centre := median(loads)
	for i, load := range loads {
		loads[i] = math.Abs(load - centre)
	}
	return 1 - 2.5*float32(median(loads)) - now
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

type historyBuffer [cluster.HistoryLength]float64

// hostHistory sums the histories of a host's tasks, and of the action's if that is joining, as shares of the host's
// CPU. The latest samples are aligned. The buffer must be all zeros.
func hostHistory(s *cluster.State, a cluster.Action, buffer *historyBuffer) []float64 {
	longest := 0
	add := func(samples []float32) {
		longest = max(longest, len(samples))
		sums := buffer[len(buffer)-len(samples):]
		for i, sample := range samples {
			sums[i] += float64(sample)
		}
	}
	for _, running := range s.Tasks(a.Host) {
		add(running.Samples())
	}
	if a.Task != nil && a.Verb != cluster.Evict {
		add(a.Task.Samples())
	}
	loads, share := buffer[len(buffer)-longest:], float64(perCPU(s, a.Host))
	for i := range loads {
		loads[i] *= share
	}
	return loads
}

// mostCorrelated evicts the task whose use follows the rest of its host's most closely.
func mostCorrelated(d *decide.Decision, a cluster.Action) float32 {
	const unknown = -1
	samples := a.Task.Samples()
	if len(samples) <= 2 {
		return unknown
	}
	var buffer historyBuffer
	rest, own := hostHistory(d.State, a, &buffer), make([]float64, len(samples))
	rest = rest[len(rest)-len(own):]
	for i, sample := range samples {
		own[i] = float64(sample) * float64(perCPU(d.State, a.Host))
		rest[i] -= own[i]
	}
	if correlation := stat.Correlation(own, rest, nil); math.Abs(correlation) <= 2 { // false for NaN
		return float32(correlation)
	}
	return unknown
}
