// Package pack is the job of VM and pod schedulers: tasks arrive, hold their requests on one host
// until they end, and never move. An empty host is off.
package pack

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
)

// Scenario implements scenario.Scenario. Flags describes the fields.
type Scenario struct {
	Hosts     int
	FillShare float64
	Lifetimes bool
}

// New returns the scenario with its defaults.
func New() *Scenario { return &Scenario{Hosts: 100, FillShare: 0.2, Lifetimes: true} }

// Rules implements scenario.Scenario.
func (*Scenario) Rules() *decide.Rules { return rules.Pack }

// Flags implements scenario.Scenario.
func (p *Scenario) Flags(flags *pflag.FlagSet) {
	f := scenario.Settings{FlagSet: flags, Prefix: "pack"}
	f.Count(&p.Hosts, "hosts", 100_000, "hosts that the generated load fills at its peak")
	f.Number(&p.FillShare, "fill-share", 0, 1, "share of training episodes that fill the fleet with nothing leaving")
	flags.BoolVar(&p.Lifetimes, "pack-lifetimes", p.Lifetimes, "pack: guess missing run times from each workload's history, as a registered cluster does")
}

// Training implements scenario.Scenario. It mixes roomy fleets, tight ones and fleets that fill up,
// and every degree of knowledge that a caller may have.
func (p *Scenario) Training() scenario.Source {
	return func(seed uint64) (scenario.Episode, error) {
		r := workload.NewRand(seed, 1)
		size := workload.Size{Hosts: r.LogBetween(20, 150), Spare: r.Between(1.4, 3), Turnover: r.LogBetween(3, 16), MaxJobs: 8000, Seconds: r.LogBetween(4*3600, 40*86400)}
		fills := r.Chance(p.FillShare)
		if fills {
			size.Hosts, size.Turnover, size.Spare, size.Endless, size.MaxJobs = r.LogBetween(20, 200), 1, 1, true, 3000
		} else if r.Chance(0.08) {
			size.Spare = r.Between(1, 1.2)
		}
		fleet, trace := workload.Generate(seed, size)

		known := drawKnowledge(r)
		if known.Lifetimes = known.Lifetimes && p.Lifetimes; fills {
			return NewFill(fleet, trace, known, seed), nil
		}
		return NewEpisode(fleet, trace, known, seed), nil
	}
}

// Load implements scenario.Scenario.
func (p *Scenario) Load(in scenario.Input) (*scenario.Load, error) {
	if in.Trace != "" {
		replay, err := p.read(in)
		if err != nil {
			return nil, err
		}
		return replay.load(replay.trace), nil
	}
	known, note, err := p.knowledge(in.Durations)
	if err == nil && (in.Hosts != "" || in.Mapping != "") {
		err = errors.New("--hosts and --mapping need --trace")
	}
	load := scenario.Generated(fmt.Sprintf("each seed draws another cluster that fills about %d hosts in a week", p.Hosts), func(seed uint64) (scenario.Episode, error) {
		fleet, trace := workload.Generate(seed, workload.Size{Hosts: float64(p.Hosts), Spare: 1.6, Turnover: 10, MaxJobs: 400 * p.Hosts, Seconds: 7 * 86400})
		return NewEpisode(fleet, trace, known, seed), nil
	})
	load.Notes = append(load.Notes, note)
	return load, err
}
