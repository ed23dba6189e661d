package suite

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/internal/evaluate"
)

// The kinds of fleet.
const (
	equalFleet = "equal"
	mixedFleet = "mixed"
	ownFleet   = "its own"
)

// fillMode is the mode of a row in which nothing leaves.
const fillMode = "fill"

// steadyModes are the other modes, with what policies know in each.
var steadyModes = []struct {
	name  string
	known pack.Knowledge
}{
	{"none", pack.Knowledge{Lifetimes: true}},
	{"noisy", pack.Knowledge{Timed: 1, Noise: 0.5}},
}

const (
	// peakShare is how much of the fleet a steady row's peak demand takes.
	peakShare = 0.6
	// maxJobs bounds a row. A trace that would need more to fill a fleet has no steady row on it.
	maxJobs = 400_000
	// drawStream is the random stream of a seed that draws an episode's jobs.
	drawStream = 7
)

// trial is a row that has no figures yet, and its episodes.
type trial struct {
	row    Row
	source scenario.Source
}

// trials returns a trace's trials, and names the steady rows that it is too small for.
func (s *source) trials(o *Options, jobs, stretch *workload.Trace) (trials []trial, leftOut []string, err error) {
	peak := stretch.Peak()
	for _, hosts := range o.Sizes {
		for _, kind := range []string{equalFleet, mixedFleet} {
			fleet := s.fleet(jobs.Resources, hosts, kind)
			row := Row{Trace: s.name, Hosts: hosts, Fleet: kind}
			trials = append(trials, filling(row, fleet, jobs))
			if factor := loadFactor(fleet, peak); factor*float64(len(stretch.Jobs)) > maxJobs {
				leftOut = append(leftOut, fmt.Sprintf("%s on %d %s hosts", s.name, hosts, kind))
			} else {
				trials = append(trials, steady(row, fleet, stretch, factor)...)
			}
		}
	}
	if s.ownFleet == "" || len(o.Sizes) == 0 {
		return trials, leftOut, nil
	}
	fleet, err := formats.ReadFleet(filepath.Join(o.Traces, s.ownFleet), "")
	if err != nil {
		return nil, nil, err
	}
	row := Row{Trace: s.name, Hosts: len(fleet.Hosts), Fleet: ownFleet}
	return append(trials, filling(row, fleet, jobs)), leftOut, nil
}

// loadFactor is what a load must be multiplied by for its peak to take peakShare of the scarcest resource.
func loadFactor(fleet *workload.Fleet, peak []float64) float64 {
	factor := math.Inf(1)
	for r, capacity := range fleet.Capacity() {
		factor = min(factor, peakShare*capacity/peak[r])
	}
	return factor
}

// filling returns the trial that fills a fleet with jobs drawn at random. Policies are told that it will run full,
// unless it has GPUs.
func filling(row Row, fleet *workload.Fleet, jobs *workload.Trace) trial {
	const drawsPerHost = 60
	row.Mode = fillMode
	known := pack.Knowledge{Unlisted: true, RunsFull: !slices.Contains(fleet.Resources, cluster.CardResource)}
	return trial{row, func(seed uint64) (scenario.Episode, error) {
		drawn := jobs.Drawn(workload.NewRand(seed, drawStream), drawsPerHost*len(fleet.Hosts))
		return pack.NewFill(fleet, drawn, known, seed), nil
	}}
}

// steady returns a trial for each steady mode, which replays a stretch of a trace at so many times its load.
func steady(row Row, fleet *workload.Fleet, stretch *workload.Trace, factor float64) (trials []trial) {
	for _, mode := range steadyModes {
		row.Mode = mode.name
		trials = append(trials, trial{row, func(seed uint64) (scenario.Episode, error) {
			scaled := stretch.Scaled(workload.NewRand(seed, drawStream), factor)
			return pack.NewEpisode(fleet, scaled, mode.known, seed), nil
		}})
	}
	return trials
}

// plan returns the comparison to run. Small fleets are noisy, so they are played on more seeds, and so are fills.
func (t trial) plan(policies []evaluate.Policy) evaluate.Plan {
	const hostsInAll, mostSeeds, timesForFills = 400, 12, 3
	seeds := max(1, min(hostsInAll/t.row.Hosts, mostSeeds))
	if t.row.Mode == fillMode {
		seeds *= timesForFills
	}
	return evaluate.Plan{Load: &scenario.Load{Source: t.source}, Policies: policies, Seeds: seeds, Brief: true}
}
