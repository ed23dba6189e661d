// Package pack is the job of VM and pod schedulers: tasks arrive, and hold their requests on a host until they
// end. They move only if a move has been given a cost. An empty host is off.
package pack

import (
	"errors"
	"fmt"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
)

// Scenario implements scenario.Scenario. Settings describes the fields.
type Scenario struct {
	Hosts     int
	FillShare float64
	MoveShare float64
	RunsFull  bool
	Lifetimes bool

	readers Readers
}

// Readers reads the formats that belong to the server.
type Readers struct {
	// Fleet reads a user's file of hosts, by a column mapping that may be "".
	Fleet func(path, mapping string) (*workload.Fleet, error)
	// Constraints reads the JSON of a task's constraints.
	Constraints func([]byte) (*cluster.Constraints, error)
}

// New returns the scenario with its defaults.
func New(readers Readers) *Scenario {
	return &Scenario{Hosts: 100, FillShare: 0.2, MoveShare: 0.5, Lifetimes: true, readers: readers}
}

// Rules implements scenario.Scenario.
func (*Scenario) Rules() *rules.Set { return rules.Pack }

// Settings implements scenario.Scenario.
func (p *Scenario) Settings(s scenario.Settings) {
	s.Count(&p.Hosts, "hosts", 100_000, "hosts that the generated load fills at its peak")
	s.Number(&p.FillShare, "fill-share", 0, 1, "share of training episodes that fill the fleet with nothing leaving")
	s.Number(&p.MoveShare, "move-share", 0, 1, "share of the other generated training episodes in which tasks may move")
	s.Switch(&p.RunsFull, "runs-full", "tell policies that demand will reach the fleet's capacity")
	s.Switch(&p.Lifetimes, "lifetimes",
		"guess missing run times from each workload's history, as a registered cluster does")
}

const (
	hour = 3600
	day  = 24 * hour
)

// Load implements scenario.Scenario.
func (p *Scenario) Load(in scenario.Input) (*scenario.Load, error) {
	if in.Prices != "" && HostsOf(in) == "" {
		return nil, errors.New("--prices needs --hosts, whose instance types it is matched to")
	}
	if in.Trace != "" {
		replay, err := p.read(in)
		if err != nil {
			return nil, err
		}
		return replay.load(replay.trace), nil
	}
	known, note, err := p.knowledge(in.Durations)
	if err != nil {
		return nil, err
	}
	if in.Hosts != "" || in.Mapping != "" {
		return nil, errors.New("--hosts and --mapping need --trace")
	}
	size := workload.Size{Hosts: float64(p.Hosts), Spare: 1.6, Turnover: 10, MaxJobs: 400 * p.Hosts, Seconds: 7 * day}
	what := fmt.Sprintf("a week of a cluster that fills about %d hosts, another for each seed", p.Hosts)
	load := scenario.Generated(what, func(seed uint64) (scenario.Episode, error) {
		fleet, trace := workload.Generate(seed, size)
		return NewEpisode(fleet, trace, known, seed).WithMoves(in.MoveCostHours), nil
	})
	load.Notes = append(load.Notes, note)
	load.Notes = append(load.Notes, moveNotes(in.MoveCostHours)...)
	return load, nil
}
