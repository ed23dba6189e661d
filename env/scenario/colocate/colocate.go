// Package colocate is the scenario of the AC-TS paper: batch tasks run in what online services leave free, and are
// killed when the services need it back.
package colocate

import (
	"fmt"
	"path/filepath"

	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/usage"
)

// Scenario implements scenario.Scenario. Settings describes the fields.
type Scenario struct {
	Servers, Tasks, Queue      int
	CPUs, Memory               float64
	Tick, Longest, MemoryBinds float64
	OnlineMemory               float64
	Online                     string
}

// New returns the scenario with the paper's set-up.
func New() *Scenario {
	return &Scenario{
		Servers: 10, Tasks: 2000, Queue: 200, CPUs: 10, Memory: 4,
		Tick: 30, Longest: 1000, MemoryBinds: 1, OnlineMemory: 0.3,
	}
}

// Rules implements scenario.Scenario.
func (*Scenario) Rules() *rules.Set { return rules.Colocate }

// Settings implements scenario.Scenario.
func (c *Scenario) Settings(s scenario.Settings) {
	s.Count(&c.Servers, "servers", 10_000, "equal servers")
	s.Count(&c.Tasks, "tasks", 10_000_000, "batch tasks in an episode")
	s.Count(&c.Queue, "queue", 1_000_000, "tasks that the scheduler sees")
	s.Number(&c.CPUs, "cpus", 2, 1e6, "CPUs of a server")
	s.Number(&c.Memory, "memory", 1, 1e6, "memory units of a server")
	s.Number(&c.Tick, "tick", 1, 3600, "seconds between rounds")
	s.Number(&c.Longest, "longest", 1, 1e5, "longest run time in seconds; longer tasks are left out")
	s.Number(&c.MemoryBinds, "memory-binds", 0, 10,
		"batch memory is scaled to take this many times as long as CPU to serve")
	s.Number(&c.OnlineMemory, "online-memory", 0, 0.7,
		"share of memory that online services hold besides a quarter of their CPU share")
	s.Text(&c.Online, "online", "file or folder of CPU load curves for the online services (default: generated)")
}

// Training implements scenario.Scenario. It varies the fleet and the work.
func (c *Scenario) Training() scenario.Source {
	return func(seed uint64) (scenario.Episode, error) {
		r, wide := workload.NewRand(seed, 1), *c
		wide.Servers = workload.Pick(r, 6, 10, 10, 10, 10, 14, 20)
		wide.Tasks = wide.Servers * int(r.Between(120, 280))
		wide.Queue = 20 * wide.Servers
		wide.MemoryBinds = r.Between(0.8, 1.25)
		return wide.episode(r, wide.scaleMemory(generateInPhases(r, wide.Tasks, c.Longest), nil), nil), nil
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
func (c *Scenario) load(in scenario.Input, from, to float64, paper bool) (_ *scenario.Load, err error) {
	if err := in.Only("colocate", "trace", "mapping"); err != nil {
		return nil, err
	}
	var curves [][]float32
	onlineNote := "Online load is generated."
	if c.Online != "" {
		curves, err = usage.ReadCurves(c.Online)
		if err != nil {
			return nil, err
		}
		onlineNote = fmt.Sprintf("Online load follows %d curves from %s.", len(curves), c.Online)
	}
	var tasks []task
	batchNote := fmt.Sprintf("Generated load: %d batch tasks on %d servers.", c.Tasks, c.Servers)
	origin := "made-up batch tasks"
	if in.Trace != "" {
		origin = "batch tasks from " + filepath.Base(in.Trace)
		read, summary, err := c.read(in, from, to)
		if err != nil {
			return nil, err
		}
		tasks = c.scaleMemory(read, curves)
		batchNote = fmt.Sprintf("Windows of %d batch tasks on %d servers, from %g%% to %g%% of the way through %s.",
			c.Tasks, c.Servers, 100*from, 100*to, summary)
	}
	settings := *c
	source := func(seed uint64) (scenario.Episode, error) {
		r := workload.NewRand(seed, 0)
		e := settings.episode(r, settings.window(r, tasks, curves), curves)
		e.paper = paper
		return e, nil
	}
	what := fmt.Sprintf("%d %s on %d servers, beside online services", c.Tasks, origin, c.Servers)
	return &scenario.Load{Source: source, Seeds: 20, What: what, Notes: []string{batchNote, onlineNote}}, nil
}

// window returns one episode's stretch of a trace's tasks, or generates them if there is no trace.
func (c *Scenario) window(r workload.Rand, tasks []task, curves [][]float32) []task {
	if tasks == nil {
		return c.scaleMemory(generate(r, c.Tasks, c.Longest), curves)
	}
	return tasks[r.IntN(len(tasks)-c.Tasks+1):][:c.Tasks]
}
