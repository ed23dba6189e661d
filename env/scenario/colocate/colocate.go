// Package colocate is the scenario of the AC-TS paper: batch tasks run in what online services
// leave free, and are killed when the services need it back.
package colocate

import (
	"fmt"
	"math"
	"slices"

	"github.com/spf13/pflag"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/env/workload/usage"
)

// Scenario implements scenario.Scenario. Flags describes the fields.
type Scenario struct {
	Servers, Tasks, Queue      int
	CPUs, Memory               float64
	Tick, Longest, MemoryBinds float64
	OnlineMemory               float64
	Online                     string
}

// New returns the scenario with the paper's set-up.
func New() *Scenario {
	return &Scenario{Servers: 10, Tasks: 2000, Queue: 200, CPUs: 10, Memory: 4, Tick: 30, Longest: 1000, MemoryBinds: 1, OnlineMemory: 0.3}
}

// Rules implements scenario.Scenario.
func (*Scenario) Rules() *decide.Rules { return rules.Colocate }

// Flags implements scenario.Scenario.
func (c *Scenario) Flags(flags *pflag.FlagSet) {
	f := scenario.Settings{FlagSet: flags, Prefix: "colocate"}
	f.Count(&c.Servers, "servers", 10_000, "equal servers")
	f.Count(&c.Tasks, "tasks", 10_000_000, "batch tasks in an episode")
	f.Count(&c.Queue, "queue", 1_000_000, "tasks that the scheduler sees")
	f.Number(&c.CPUs, "cpus", 2, 1e6, "CPUs of a server")
	f.Number(&c.Memory, "memory", 1, 1e6, "memory units of a server")
	f.Number(&c.Tick, "tick", 1, 3600, "seconds between rounds")
	f.Number(&c.Longest, "longest", 1, 1e5, "longest run time in seconds; longer tasks are left out")
	f.Number(&c.MemoryBinds, "memory-binds", 0, 10, "batch memory is scaled to take this many times as long as CPU to serve")
	f.Number(&c.OnlineMemory, "online-memory", 0, 0.7, "share of memory that online services hold besides a quarter of their CPU share")
	flags.StringVar(&c.Online, "colocate-online", c.Online, "colocate: file or folder of CPU load curves for the online services (default: generated)")
}

// Training implements scenario.Scenario. It varies the fleet and the work.
func (c *Scenario) Training() scenario.Source {
	return func(seed uint64) (scenario.Episode, error) {
		r, wide := workload.NewRand(seed, 1), *c
		wide.Servers = workload.Pick(r, 6, 10, 10, 10, 10, 14, 20)
		wide.Tasks, wide.Queue, wide.MemoryBinds = wide.Servers*int(r.Between(120, 280)), 20*wide.Servers, r.Between(0.75, 1.25)
		return wide.episode(r, wide.scaleMemory(generate(r, wide.Tasks, c.Longest), nil), nil), nil
	}
}

// Load implements scenario.Scenario. Each seed takes another window of the later half of a trace.
func (c *Scenario) Load(in scenario.Input) (*scenario.Load, error) { return c.load(in, 0.5, 1, false) }

// PaperTraining implements scenario.Paper. It takes windows of the earlier half.
func (c *Scenario) PaperTraining(in scenario.Input) (scenario.Source, int, error) {
	load, err := c.load(in, 0, 0.5, true)
	if err != nil {
		return nil, 0, err
	}
	return load.Source, c.Servers, nil
}

// Split implements scenario.Splitter.
func (c *Scenario) Split(in scenario.Input) (training, validation scenario.Source, test *scenario.Load, err error) {
	return scenario.SplitBy(func(from, to float64) (*scenario.Load, error) { return c.load(in, from, to, false) })
}

// load takes windows from one share of the way through a trace to another.
func (c *Scenario) load(in scenario.Input, from, to float64, paper bool) (*scenario.Load, error) {
	if err := in.Only("colocate", "trace", "mapping"); err != nil {
		return nil, err
	}
	load := &scenario.Load{Seeds: 20, Notes: []string{fmt.Sprintf("Generated load: %d batch tasks on %d servers.", c.Tasks, c.Servers), "Online load is generated."}}
	var curves [][]float32
	var tasks []task
	var err error
	if c.Online != "" {
		if curves, err = usage.ReadCurves(c.Online); err != nil {
			return nil, err
		}
		load.Notes[1] = fmt.Sprintf("Online load follows %d curves from %s.", len(curves), c.Online)
	}
	if in.Trace != "" {
		var summary string
		if tasks, summary, err = c.read(in, from, to); err != nil {
			return nil, err
		}
		tasks = c.scaleMemory(tasks, curves)
		load.Notes[0] = fmt.Sprintf("Windows of %d batch tasks on %d servers, from %g%% to %g%% of the way through %s.", c.Tasks, c.Servers, 100*from, 100*to, summary)
	}
	settings := *c
	load.Source = func(seed uint64) (scenario.Episode, error) {
		r := workload.NewRand(seed, 0)
		var window []task
		if tasks == nil {
			window = settings.scaleMemory(generate(r, settings.Tasks, settings.Longest), curves)
		} else {
			window = tasks[r.IntN(len(tasks)-settings.Tasks+1):][:settings.Tasks]
		}
		e := settings.episode(r, window, curves)
		e.paper = paper
		return e, nil
	}
	return load, nil
}

// task is a batch task.
type task struct{ seconds, cpus, memory float64 }

func (c *Scenario) read(in scenario.Input, from, to float64) (tasks []task, summary string, err error) {
	trace, err := formats.ReadTrace(in.Trace, in.Mapping)
	if err != nil {
		return nil, "", err
	}
	cpu, memory := slices.Index(trace.Resources, "cpu"), slices.Index(trace.Resources, "memory")
	if cpu < 0 || memory < 0 {
		return nil, "", fmt.Errorf("%s has the resources %q, and colocate needs cpu and memory", in.Trace, trace.Resources)
	}
	for _, job := range trace.Jobs {
		if cpus := float64(job.Request[cpu]) / cluster.Unit; job.Seconds > c.Longest || cpus > c.CPUs/2 {
			trace.Skipped["runs too long, or needs over half a server"]++
		} else {
			tasks = append(tasks, task{max(job.Seconds, 1), cpus, float64(job.Request[memory])})
		}
	}
	if tasks = tasks[int(from*float64(len(tasks))):int(to*float64(len(tasks)))]; len(tasks) < c.Tasks {
		return nil, "", fmt.Errorf("%.0f%% of %s has %d usable tasks, fewer than --colocate-tasks %d", 100*(to-from), in.Trace, len(tasks), c.Tasks)
	}
	return tasks, trace.Summary(), nil
}

// onlineUse is the CPUs and memory that online services take at a share of CPU.
func (c *Scenario) onlineUse(share float64) [2]float64 {
	return [2]float64{share * c.CPUs, (c.OnlineMemory + share/4) * c.Memory}
}

// scaleMemory gives all tasks one scale of memory, at which it binds about as often as CPU does.
func (c *Scenario) scaleMemory(tasks []task, curves [][]float32) []task {
	share, samples := typicalOnline, 0.0
	for _, sample := range slices.Concat(curves...) {
		samples++
		share += (float64(sample) - share) / samples
	}
	var cpu, memory float64
	for _, t := range tasks {
		ticks := math.Ceil(t.seconds / c.Tick)
		cpu, memory = cpu+ticks*t.cpus, memory+ticks*t.memory
	}
	online := c.onlineUse(share)
	scale := c.MemoryBinds * cpu / max(c.CPUs-online[0], 1e-9) * (c.Memory - online[1]) / max(memory, 1e-9)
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
		job := median * r.LogNormal(0.6*spread)
		for range min(1+int(4*r.ExpFloat64()), n-len(tasks)) {
			if seconds := job * r.LogNormal(0.8*spread); seconds <= longest || longest < median {
				tasks = append(tasks, task{max(min(seconds, longest), 1), workload.Pick(r, 0.5, 0.5, 0.5, 0.6, 1, 1), workload.Pick(r, 0.5, 0.5, 0.8, 0.8, 1, 1.6, 1.6, 2.7) * r.LogNormal(0.1)})
			}
		}
	}
	return tasks
}

// online returns one server's share of CPU in use at each sample: a stretch of a curve, or a random walk.
func online(r workload.Rand, curves [][]float32, samples int) []float64 {
	shares := make([]float64, samples)
	if curves != nil {
		curve := curves[r.IntN(len(curves))]
		for i, from := 0, r.IntN(len(curve)); i < samples; i++ {
			shares[i] = float64(curve[(from+i)%len(curve)])
		}
		return shares
	}
	level, drift, rough := typicalOnline+r.Between(-0.15, 0.15), 0.0, r.LogBetween(0.01, 0.07)
	for i := range shares {
		drift = 0.8*drift + rough*r.NormFloat64()
		shares[i] = math.Max(0.05, math.Min(level+drift, 0.85))
	}
	return shares
}
