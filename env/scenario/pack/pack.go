// Package pack is the job of VM and pod schedulers: tasks arrive, hold their requests on one host
// until they end, and never move. An empty host is off.
package pack

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/formats"
)

// Scenario implements scenario.Scenario.
type Scenario struct {
	// Hosts is about how many hosts the generated load fills.
	Hosts int
}

// New returns the scenario with its defaults.
func New() *Scenario { return &Scenario{Hosts: 100} }

// Rules implements scenario.Scenario.
func (*Scenario) Rules() *decide.Rules { return rules.Pack }

// Flags implements scenario.Scenario.
func (p *Scenario) Flags(flags *pflag.FlagSet) {
	scenario.Settings{FlagSet: flags, Prefix: "pack"}.Count(&p.Hosts, "hosts", 100_000, "hosts that the generated load fills at its peak")
}

// Training implements scenario.Scenario. It mixes roomy fleets, tight ones and fleets that fill up,
// and every degree of knowledge that a caller may have.
func (*Scenario) Training() scenario.Source {
	return func(seed uint64) (scenario.Episode, error) {
		r := workload.NewRand(seed, 1)
		spec := workload.Size{Hosts: r.LogBetween(8, 80), Spare: r.Between(1.4, 3), Turnover: r.LogBetween(4, 16), MaxJobs: 5000,
			Seconds: r.LogBetween(4*3600, 40*86400)}
		fills := r.Chance(0.3)
		if fills {
			spec.Hosts, spec.Turnover, spec.Spare = r.LogBetween(20, 200), 1, 2
		} else if r.Chance(0.2) {
			spec.Spare = r.Between(0.95, 1.15)
		}
		fleet, trace := workload.Generate(seed, spec)
		if fills {
			trace = Filling(fleet, trace)
		}
		return NewEpisode(fleet, trace, drawKnowledge(r), seed), nil
	}
}

// Load implements scenario.Scenario.
func (p *Scenario) Load(in scenario.Input) (*scenario.Load, error) {
	durations := cmp.Or(in.Durations, "none")
	known, ok := knowledgeOf[durations]
	if !ok {
		return nil, fmt.Errorf("--durations %q is not none, noisy or exact", durations)
	}
	runTimes := "Run times known to policies: " + durations + "."
	if in.Trace == "" {
		if in.Hosts != "" {
			return nil, errors.New("--hosts needs --trace")
		}
		return &scenario.Load{
			Notes: []string{fmt.Sprintf("Generated load: each seed draws another cluster that fills about %d hosts.", p.Hosts), runTimes},
			Source: func(seed uint64) (scenario.Episode, error) {
				fleet, trace := workload.Generate(seed, workload.Size{Hosts: float64(p.Hosts), Spare: 1.6, Turnover: 10, MaxJobs: 400 * p.Hosts, Seconds: 7 * 86400})
				return NewEpisode(fleet, trace, known, seed), nil
			},
		}, nil
	}
	if in.Hosts == "" {
		return nil, errors.New("--trace needs --hosts")
	}
	fleet, err := formats.ReadFleet(in.Hosts, in.Mapping)
	if err != nil {
		return nil, err
	}
	trace, err := formats.ReadTrace(in.Trace, in.Mapping)
	if err != nil {
		return nil, err
	}
	if trace, err = trace.On(fleet); err != nil {
		return nil, err
	}
	notes := []string{fmt.Sprintf("Replay of %d jobs on %d hosts.", len(trace.Jobs), len(fleet.Hosts)), runTimes}
	if slices.ContainsFunc(fleet.Hosts, func(h cluster.Host) bool { return h.Power == nil }) {
		notes = append(notes, fmt.Sprintf("Hosts without watts are taken to draw %g W idle and %g W at full CPU.", cluster.DefaultPower[0], cluster.DefaultPower[1]))
	}
	return &scenario.Load{Replay: true, Seeds: 1, Notes: notes, Source: func(seed uint64) (scenario.Episode, error) {
		return NewEpisode(fleet, trace, known, seed), nil
	}}, nil
}
