package colocate

import (
	"fmt"
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/formats"
)

// task is a batch task.
type task struct{ seconds, cpus, memory float64 }

// read returns the usable tasks from one share of the way through a trace to another.
func (c *Scenario) read(in scenario.Input, from, to float64) (tasks []task, summary string, err error) {
	trace, err := formats.ReadTrace(in.Trace, in.Mapping)
	if err != nil {
		return nil, "", err
	}
	cpuAt, memoryAt := slices.Index(trace.Resources, "cpu"), slices.Index(trace.Resources, "memory")
	if cpuAt < 0 || memoryAt < 0 {
		return nil, "", fmt.Errorf("%s has the resources %q, and colocate needs cpu and memory",
			in.Trace, trace.Resources)
	}
	for _, job := range trace.Jobs {
		if cpus := float64(job.Request[cpuAt]) / cluster.Unit; job.Seconds > c.Longest || cpus > c.CPUs/2 {
			trace.Skipped["runs too long, or needs over half a server"]++
		} else {
			tasks = append(tasks, task{max(job.Seconds, 1), cpus, float64(job.Request[memoryAt])})
		}
	}
	usable := float64(len(tasks))
	tasks = tasks[int(from*usable):int(to*usable)]
	if len(tasks) < c.Tasks {
		return nil, "", fmt.Errorf("%.0f%% of %s has %d usable tasks, fewer than --colocate-tasks %d",
			100*(to-from), in.Trace, len(tasks), c.Tasks)
	}
	return tasks, trace.Summary(), nil
}

// onlineUse is what online services take when they use a share of CPU.
func (c *Scenario) onlineUse(share float64) amounts {
	return amounts{cpu: share * c.CPUs, memory: (c.OnlineMemory + share/4) * c.Memory}
}

// scaleMemory gives all tasks one scale of memory, at which it binds about as often as CPU does.
func (c *Scenario) scaleMemory(tasks []task, curves [][]float32) []task {
	meanShare, samples := typicalOnline, 0.0
	for _, sample := range slices.Concat(curves...) {
		samples++
		meanShare += (float64(sample) - meanShare) / samples
	}
	var work amounts
	for _, t := range tasks {
		ticks := math.Ceil(t.seconds / c.Tick)
		work[cpu] += ticks * t.cpus
		work[memory] += ticks * t.memory
	}
	taken := c.onlineUse(meanShare)
	cpuTicks := c.MemoryBinds * work[cpu] / max(c.CPUs-taken[cpu], 1e-9)
	scale := cpuTicks * (c.Memory - taken[memory]) / max(work[memory], 1e-9)
	for i := range tasks {
		tasks[i].memory *= scale
	}
	return tasks
}

// typicalOnline is the mean share of CPU that generated online services take.
const typicalOnline = 0.4

// generate draws tasks like those of Alibaba's 2017 trace: most take seconds, a few many minutes.
func generate(r workload.Rand, n int, longest float64) []task {
	median, spread := r.LogBetween(9, 28), r.Between(1.4, 1.9)
	longest *= r.Between(0.5, 1)
	tasks := make([]task, 0, n)
	for len(tasks) < n {
		jobSeconds := median * r.LogNormal(0.6*spread)
		for range min(1+int(4*r.ExpFloat64()), n-len(tasks)) {
			seconds := jobSeconds * r.LogNormal(0.8*spread)
			if seconds > longest && longest >= median {
				continue
			}
			tasks = append(tasks, task{
				seconds: max(min(seconds, longest), 1),
				cpus:    workload.Pick(r, 0.5, 0.5, 0.5, 0.6, 1, 1),
				memory:  workload.Pick(r, 0.5, 0.5, 0.8, 0.8, 1, 1.6, 1.6, 2.7) * r.LogNormal(0.1),
			})
		}
	}
	return tasks
}

// generateInPhases draws tasks whose mix changes every few hundred, as that of a real queue does. The tasks of a job
// are alike, and long ones tend to need more memory.
func generateInPhases(r workload.Rand, n int, longest float64) []task {
	median := r.LogBetween(10, 40)
	longest *= r.Between(0.5, 1)
	var tasks []task
	for len(tasks) < n {
		mix := phase{
			median:   median * r.LogNormal(0.4),
			wholeCPU: r.Between(0.1, 0.65),
			oddCPU:   workload.Pick(r, 0, 0, 0.05, 0.2),
			memory:   r.LogNormal(0.08),
		}
		for end := len(tasks) + int(r.Between(0.1, 0.6)*float64(n)); len(tasks) <= end; {
			tasks = mix.appendJob(r, tasks, longest)
		}
	}
	return tasks[:n]
}

// phase is a mix of tasks.
type phase struct {
	// median is of the run times, and memory scales the tasks' own.
	median, memory float64
	// wholeCPU is the share of jobs that take one CPU, and oddCPU of those that take neither one nor a half.
	wholeCPU, oddCPU float64
}

func (p phase) appendJob(r workload.Rand, tasks []task, longest float64) []task {
	cpus := 0.5
	memory := p.memory * r.LogNormal(0.25)
	if r.Chance(p.oddCPU) {
		cpus = workload.Pick(r, 0.4, 0.55, 0.6, 0.65, 0.75)
	} else if r.Chance(p.wholeCPU) {
		cpus = 1
		memory *= 0.8
	}
	jobSeconds := p.median * r.LogNormal(0.9)
	for range 1 + int(4*r.ExpFloat64()) {
		seconds := max(jobSeconds*r.LogNormal(1.1), 1)
		if seconds > longest && longest >= p.median {
			continue
		}
		tasks = append(tasks, task{
			seconds: min(seconds, max(longest, 1)),
			cpus:    cpus,
			memory:  memory * r.LogNormal(0.35) * math.Pow(seconds/p.median, 0.1),
		})
	}
	return tasks
}

// online returns one server's share of CPU in use at each sample: a stretch of a curve, or a random walk.
func online(r workload.Rand, curves [][]float32, samples int) []float64 {
	shares := make([]float64, samples)
	if curves != nil {
		curve := curves[r.IntN(len(curves))]
		from := r.IntN(len(curve))
		for i := range shares {
			shares[i] = float64(curve[(from+i)%len(curve)])
		}
		return shares
	}
	level, rough := typicalOnline+r.Between(-0.15, 0.15), r.LogBetween(0.01, 0.07)
	drift := 0.0
	for i := range shares {
		drift = 0.8*drift + rough*r.NormFloat64()
		shares[i] = math.Max(0.05, math.Min(level+drift, 0.85))
	}
	return shares
}
