// Package consolidate is the scenario of the DR-CI paper: use varies over time, and every five
// minutes a policy moves guests so that hosts can sleep without being overloaded.
package consolidate

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/usage"
)

// Scenario implements scenario.Scenario.
type Scenario struct {
	// Setup is what to generate when there is no trace: "data-centre", "fog" or "snapshot".
	Setup string
	// Hosts sizes the data centre and the snapshot.
	Hosts int
	Fog
}

// New returns the scenario with its defaults.
func New() *Scenario {
	return &Scenario{Setup: "data-centre", Hosts: 800, Fog: Fog{
		Intervals: 100, MaxLive: 50, Arrivals: 5, ArrivalsDeviation: 1.5, Work: 20, WorkDeviation: 3,
		LinkMBps: 5000, DiskMBps: 500, FogLatency: 0.003, CloudLatency: 0.076,
		FogCoefficient: 1, CloudCoefficient: 1, Alpha: 0.5,
	}}
}

// Rules implements scenario.Scenario.
func (*Scenario) Rules() *rules.Set { return rules.Consolidate }

// Settings implements scenario.Scenario.
func (c *Scenario) Settings(s scenario.Settings) {
	s.Text(&c.Setup, "setup", "load to generate: data-centre, fog, or snapshot (one plan, requests only)")
	s.Count(&c.Hosts, "hosts", 100_000, "hosts of the data centre or the snapshot")
	s.Count(&c.Intervals, "intervals", 100_000, "fog: intervals of 300 s")
	s.Count(&c.MaxLive, "max-live", 100_000, "fog: most containers that run at once")
	s.Number(&c.Arrivals, "arrivals", 0, 1000, "fog: mean containers that arrive in an interval")
	s.Number(&c.ArrivalsDeviation, "arrivals-deviation", 0, 1000, "fog: deviation of that")
	s.Number(&c.Work, "work", 1, 1000, "fog: mean intervals of work in a container")
	s.Number(&c.WorkDeviation, "work-deviation", 0, 1000, "fog: deviation of that")
	s.Number(&c.LinkMBps, "link-mbps", 1, 1e9, "fog: megabytes a second of each host's link")
	s.Number(&c.DiskMBps, "disk-mbps", 1, 1e9, "fog: megabytes a second of each host's disk")
	s.Number(&c.FogLatency, "fog-latency", 0, 100, "fog: seconds to reach a fog host")
	s.Number(&c.CloudLatency, "cloud-latency", 0, 100, "fog: seconds to reach a cloud host")
	s.Number(&c.FogCoefficient, "fog-coefficient", 0.001, 1, "fog: weight of a fog host's power")
	s.Number(&c.CloudCoefficient, "cloud-coefficient", 0.001, 1, "fog: weight of a cloud host's power")
	s.Number(&c.Alpha, "alpha", 0, 1, "fog: weight of energy, against response, in the paper's reward")
}

// Training implements scenario.Scenario. It mixes the three set-ups, at sizes that play quickly.
func (c *Scenario) Training() scenario.Source {
	return func(seed uint64) (scenario.Episode, error) {
		r := workload.NewRand(seed, 0)
		switch kind := r.Float64(); {
		case kind < 0.25:
			return NewSnapshot(seed, r.LogBetween(30, 120)), nil
		case kind < 0.5:
			fog := c.Fog
			fog.Intervals = 60
			fog.MaxLive = int(r.LogBetween(40, 120))
			fog.Arrivals = float64(fog.MaxLive) / 10
			return fog.episode(r, usage.Business(r, 60, 100)), nil
		}
		vms := int(r.LogBetween(120, 400))
		return dataCentre(alternating(vms/3), usage.Percent(r, vms, 144)), nil
	}
}

// Load implements scenario.Scenario. PlanetLab's files select the data centre, with one day for
// each seed in turn, and Bitbrains' the fog.
func (c *Scenario) Load(in scenario.Input) (*scenario.Load, error) {
	series, err := c.read(in)
	switch {
	case err != nil:
		return nil, err
	case series == nil:
		return c.generated()
	case series[0].MemoryMB == nil:
		return c.planetLab(series), nil
	}
	held := stretch(series, 0.5, 1)
	note := fmt.Sprintf("Containers replay the later half of %d Bitbrains VMs, on DR-CI's 50 hosts.", len(held))
	what := fmt.Sprintf("%d intervals of five minutes on 50 hosts, with the use of %d VMs from %s",
		c.Intervals, len(held), filepath.Base(in.Trace))
	return &scenario.Load{Source: c.fogSource(held, cluster.Optional{}), What: what, Notes: []string{note}}, nil
}

func (c *Scenario) generated() (*scenario.Load, error) {
	switch c.Setup {
	case "snapshot":
		what := fmt.Sprintf("a spread-out cluster of about %d hosts, with requests only", c.Hosts)
		return scenario.Generated(what, func(seed uint64) (scenario.Episode, error) {
			return NewSnapshot(seed, float64(c.Hosts)), nil
		}), nil
	case "data-centre":
		const samplesInADay = 288
		vms := c.Hosts * 4 / 3
		what := fmt.Sprintf("a day of %d VMs like PlanetLab's, on %d hosts", vms, c.Hosts)
		load := scenario.Generated(what, func(seed uint64) (scenario.Episode, error) {
			return dataCentre(alternating(c.Hosts), usage.Percent(workload.NewRand(seed, 0), vms, samplesInADay)), nil
		})
		load.Seeds = 3
		return load, nil
	case "fog":
		const what = "containers like Bitbrains' VMs, on DR-CI's 50 hosts"
		return scenario.Generated(what, c.fogSource(nil, cluster.Optional{})), nil
	}
	return nil, fmt.Errorf("--consolidate-setup %q is not data-centre, fog or snapshot", c.Setup)
}

// planetLab replays one day for each seed in turn. A day is the series of one folder.
func (c *Scenario) planetLab(series []usage.Series) *scenario.Load {
	var days [][]usage.Series
	var names []string
	for _, s := range series {
		if day := path.Base(path.Dir(s.Name)); len(names) == 0 || day != names[len(names)-1] {
			days = append(days, nil)
			names = append(names, day)
		}
		days[len(days)-1] = append(days[len(days)-1], s)
	}
	source := func(seed uint64) (scenario.Episode, error) {
		day := (seed + uint64(len(days)) - 1) % uint64(len(days)) // seeds count from 1
		return dataCentre(alternating(c.Hosts), days[day]), nil
	}
	note := fmt.Sprintf("Replay of %d PlanetLab VM-days on %d hosts, one day a seed: %s.",
		len(series), c.Hosts, strings.Join(names, ", "))
	what := fmt.Sprintf("PlanetLab's VMs on %d hosts, a day at a time (%s)", c.Hosts, strings.Join(names, ", "))
	return &scenario.Load{Source: source, Replay: len(days) == 1, Seeds: len(days), What: what, Notes: []string{note}}
}

// Split implements scenario.Splitter. Each VM's series is cut by time.
func (c *Scenario) Split(in scenario.Input) (training, validation scenario.Source, test *scenario.Load, err error) {
	series, err := c.read(in)
	if err != nil {
		return nil, nil, nil, err
	}
	return scenario.SplitBy(func(from, to float64) (*scenario.Load, error) {
		part := stretch(series, from, to)
		source := c.fogSource(part, cluster.Optional{})
		if part[0].MemoryMB == nil {
			source = drawnDataCentre(part)
		}
		note := fmt.Sprintf("Each seed replays a draw from %d VMs.", len(part))
		what := fmt.Sprintf("draws from %d VMs of %s", len(part), filepath.Base(in.Trace))
		return &scenario.Load{Source: source, What: what, Notes: []string{note}}, nil
	})
}

// drawnDataCentre runs a small data centre of VMs that are drawn from some series.
func drawnDataCentre(series []usage.Series) scenario.Source {
	const vms = 300
	return func(seed uint64) (scenario.Episode, error) {
		r, drawn := workload.NewRand(seed, 0), make([]usage.Series, vms)
		for i := range drawn {
			drawn[i] = workload.Pick(r, series...)
		}
		return dataCentre(alternating(vms/2), drawn), nil
	}
}

// PaperTraining implements scenario.Paper.
func (c *Scenario) PaperTraining(in scenario.Input) (scenario.Source, int, error) {
	series, err := c.read(in)
	if err == nil && series != nil && series[0].MemoryMB == nil {
		err = errors.New("DR-CI trains on Bitbrains' files, not PlanetLab's")
	}
	fleet, _ := c.fleet()
	return c.fogSource(stretch(series, 0, 0.5), cluster.Some(c.Alpha)), len(fleet.Hosts), err
}

func (c *Scenario) read(in scenario.Input) ([]usage.Series, error) {
	if err := in.Only("consolidate", "trace"); err != nil || in.Trace == "" {
		return nil, err
	}
	return usage.Read(in.Trace)
}

// stretch returns each series from one share of the way through it to another, and at least one sample.
func stretch(series []usage.Series, from, to float64) []usage.Series {
	parts := slices.Clone(series)
	for i := range parts {
		s := &parts[i]
		for _, values := range []*[]float32{&s.CPU, &s.MemoryMB, &s.DiskMBps, &s.NetworkMBps} {
			if n := float64(len(*values)); n > 0 {
				*values = (*values)[int(from*n):max(int(to*n), int(from*n)+1)]
			}
		}
	}
	return parts
}

func (c *Scenario) fogSource(series []usage.Series, alpha cluster.Optional) scenario.Source {
	return func(seed uint64) (scenario.Episode, error) {
		r, from := workload.NewRand(seed, 0), series
		if from == nil {
			from = usage.Business(r, 200, 100)
		}
		e := c.episode(r, from)
		e.paperAlpha = alpha
		return e, nil
	}
}
