// Package suite measures pack policies on every public trace that suits them, on fleets of several
// sizes, equal and mixed, filling up and in steady state.
package suite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/internal/evaluate"
)

// Options says what to run.
type Options struct {
	// Traces is the folder of public traces, and Only, if not empty, names those to use.
	Traces string
	Only   []string
	Sizes  []int
	// HeldOut selects the later parts of the traces, which are for final figures only.
	HeldOut bool
	// Policies starts with the one under test.
	Policies []evaluate.Policy
	Log      io.Writer
}

// Row is one trace on one fleet.
type Row struct {
	Trace string `json:"trace"`
	Hosts int    `json:"hosts"`
	Fleet string `json:"fleet"`
	// Mode is "fill", or the run times that are known in steady state: "none" or "noisy".
	Mode string `json:"mode"`
	// Waste is each policy's percentage: of the scarcest resource stranded, or of host-hours over the lower bound.
	Waste map[string]float64 `json:"waste_percent"`
	// Rejected is each policy's percentage of jobs rejected in steady state.
	Rejected   map[string]float64 `json:"rejected_percent,omitempty"`
	BoundHours float64            `json:"lower_bound_host_hours,omitempty"`
}

const (
	// peakShare is how much of the fleet a steady row's peak demand takes.
	peakShare = 0.6
	// maxJobs bounds a row. A trace that would need more to fill a fleet has no steady row on it.
	maxJobs = 400_000
)

// Run plays every row.
func Run(ctx context.Context, o Options) (*Result, error) {
	if len(o.Policies) < 2 || len(o.Sizes) == 0 || slices.Min(o.Sizes) < 4 || slices.Max(o.Sizes) > 100_000 {
		return nil, errors.New("the suite needs at least two policies, and fleets of 4 to 100,000 hosts")
	}
	result := &Result{HeldOut: o.HeldOut}
	for _, p := range o.Policies {
		result.Policies = append(result.Policies, p.Name)
	}
	for _, s := range sources {
		if len(o.Only) > 0 && !slices.Contains(o.Only, s.name) {
			continue
		}
		_, _ = fmt.Fprintln(o.Log, "Replaying", s.name)
		rows, err := o.rows(ctx, &s, result)
		if err != nil {
			return nil, err
		}
		result.Rows = append(result.Rows, rows...)
	}
	if len(result.Rows) == 0 {
		return nil, fmt.Errorf("no trace is named %q", o.Only)
	}
	return result, nil
}

func (o *Options) rows(ctx context.Context, s *source, result *Result) (rows []Row, err error) {
	jobs, stretch, err := s.read(o.Traces, o.HeldOut)
	if err != nil {
		return nil, err
	}
	add := func(row Row, episode func(r workload.Rand, seed uint64) *pack.Episode) {
		if err == nil {
			err = o.play(ctx, &row, episode)
			rows = append(rows, row)
		}
	}
	fill := func(fleet *workload.Fleet) func(workload.Rand, uint64) *pack.Episode {
		return func(r workload.Rand, seed uint64) *pack.Episode {
			return pack.NewFill(fleet, jobs.Drawn(r, 60*len(fleet.Hosts)), pack.Knowledge{Unlisted: true}, seed)
		}
	}
	peak := stretch.Peak()
	for _, hosts := range o.Sizes {
		for _, kind := range []string{"equal", "mixed"} {
			fleet, factor := s.fleet(jobs.Resources, hosts, kind == "mixed"), math.Inf(1)
			add(Row{Trace: s.name, Hosts: hosts, Fleet: kind, Mode: "fill"}, fill(fleet))
			for r, capacity := range fleet.Capacity() {
				factor = min(factor, peakShare*capacity/peak[r])
			}
			if factor*float64(len(stretch.Jobs)) > maxJobs {
				result.Left = append(result.Left, fmt.Sprintf("%s on %d %s hosts", s.name, hosts, kind))
				continue
			}
			for i, known := range []pack.Knowledge{{Lifetimes: true}, {Timed: 1, Noise: 0.5}} {
				add(Row{Trace: s.name, Hosts: hosts, Fleet: kind, Mode: []string{"none", "noisy"}[i]}, func(r workload.Rand, seed uint64) *pack.Episode {
					return pack.NewEpisode(fleet, stretch.Scaled(r, factor), known, seed)
				})
			}
		}
	}
	if s.name == "alibaba-gpu-2023" && err == nil {
		var own *workload.Fleet
		own, err = formats.ReadFleet(filepath.Join(o.Traces, s.name, "openb_node_list_all_node.csv"), "")
		add(Row{Trace: s.name, Hosts: len(own.Hosts), Fleet: "its own", Mode: "fill"}, fill(own))
	}
	return rows, err
}

// play fills in a row. Small fleets are noisy, so they are played on more seeds.
func (o *Options) play(ctx context.Context, row *Row, draw func(workload.Rand, uint64) *pack.Episode) error {
	seeds := max(1, min(400/row.Hosts, 12))
	if row.Mode == "fill" {
		seeds *= 3
	}
	episodes := make([]*pack.Episode, seeds)
	for seed := range episodes {
		episodes[seed] = draw(workload.NewRand(uint64(seed), 7), uint64(seed))
	}
	n := len(o.Policies)
	// Each play gives its waste and bound, and its rejections and jobs.
	plays, err := parallel.Map(ctx, seeds*n, func(ctx context.Context, i int) ([4]float64, error) {
		episode, policy := episodes[i/n], o.Policies[i%n].New(uint64(i/n))
		if row.Mode == "fill" {
			stranded, err := episode.Unserved(ctx, policy)
			return [4]float64{stranded, 100}, err
		}
		r, err := episode.Play(ctx, policy, scenario.Options{})
		if err != nil {
			return [4]float64{}, err
		}
		bound := r.Metric("lower_bound_host_hours").Value
		return [4]float64{r.Metric("host_hours").Value - bound, bound, r.Metric("rejections").Value, float64(r.Decisions)}, nil
	})
	row.Waste, row.Rejected = map[string]float64{}, map[string]float64{}
	for i, policy := range o.Policies {
		var sum [4]float64
		for seed := range seeds {
			floats.Add(sum[:], plays[seed*n+i][:])
		}
		if row.Waste[policy.Name] = 100 * sum[0] / max(sum[1], 1e-9); row.Mode != "fill" {
			row.Rejected[policy.Name], row.BoundHours = 100*sum[2]/sum[3], sum[1]/float64(seeds)
		}
	}
	return err
}
