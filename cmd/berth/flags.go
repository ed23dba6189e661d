package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/internal/report"
	"github.com/berth/berth/internal/scenarios"
	"github.com/berth/berth/models"
	"github.com/berth/berth/models/ort"
)

// modelFlags are the settings of every command that runs a model.
type modelFlags struct {
	library ort.Library
	dir     string
}

func (m *modelFlags) bind(f *pflag.FlagSet) {
	bindLibrary(f, &m.library)
	f.StringVar(&m.dir, "models", "", "folder of models to offer beside the shipped ones")
}

func (m *modelFlags) catalog(ctx context.Context) (*models.Catalog, error) {
	return models.NewCatalog(ctx, models.Config{Library: m.library, Dir: m.dir, Trial: models.IsolatedTrial})
}

func (m *modelFlags) finder(ctx context.Context) (evaluate.Finder, error) {
	catalog, err := m.catalog(ctx)
	return evaluate.Finder{Library: m.library, Catalog: catalog}, err
}

func formatFlag(f *pflag.FlagSet) *output.Format {
	format := output.Format("table")
	f.Var(&format, "format", "how to print the result")
	return &format
}

// pricesFile is the path of a price list, or "" for none.
type pricesFile string

func bindPrices(f *pflag.FlagSet) *pricesFile {
	return (*pricesFile)(f.String("prices", "",
		"CSV file of instance_type,price_per_hour; further columns are named after node labels"))
}

// read returns the price list, which is nil if none was given.
func (p *pricesFile) read() (cost.Prices, error) {
	if *p == "" {
		return nil, nil
	}
	prices, err := formats.ReadPrices(string(*p))
	if err != nil {
		return nil, fmt.Errorf("--prices: %w", err)
	}
	return prices, nil
}

// loadFlags are the settings of every command that plays episodes.
type loadFlags struct {
	modelFlags
	scenarios scenarios.Scenarios
	name      string
	input     scenario.Input
	prices    *pricesFile
	seeds     int
	firstSeed uint64
	flags     *pflag.FlagSet
}

func (l *loadFlags) bind(f *pflag.FlagSet) {
	l.modelFlags.bind(f)
	f.StringVar(&l.name, "scenario", "pack", "one of "+strings.Join(rules.Names(), ", "))
	l.scenarios = scenarios.New()
	l.scenarios.Bind(f)
	scenarios.BindInputOfAny(f, &l.input)
	l.prices = bindPrices(f)
	scenarios.Give(f.Lookup("prices"), rules.Pack.Scenario)
	l.flags = f
	f.IntVar(&l.seeds, "seeds", 0, "episodes to play (default: 1 for a replay or a dump, and otherwise about 10)")
	f.Uint64Var(&l.firstSeed, "first-seed", 1, "seed of the first episode")
}

// open checks the settings, and returns the scenario and the finder of policies.
func (l *loadFlags) open(ctx context.Context) (scenario.Scenario, evaluate.Finder, error) {
	const maxSeeds = 100_000
	s, err := l.scenarios.Find(l.name)
	if err != nil {
		return nil, evaluate.Finder{}, err
	}
	if l.seeds < 0 || l.seeds > maxSeeds {
		return nil, evaluate.Finder{}, fmt.Errorf("--seeds %d is not from 1 to 100,000", l.seeds)
	}
	if err := l.checkUsed(); err != nil {
		return nil, evaluate.Finder{}, err
	}
	// A list from a variable or the config file may be meant for the server, and needs hosts to be of use here.
	if isTyped(l.flags, "prices") || l.name == rules.Pack.Scenario && pack.HostsOf(l.input) != "" {
		l.input.Prices = string(*l.prices)
	}
	finder, err := l.finder(ctx)
	return s, finder, err
}

func (l *loadFlags) checkUsed() error {
	return cmp.Or(
		needs(l.flags, l.input.Trace == "", "generated load; leave out --trace", "pack-hosts"),
		needs(l.flags, false, "berth train", "pack-fill-share", "pack-move-share", "queue-shaped-rewards"),
	)
}

// reportFile is where to write an HTML report, or "" for none.
type reportFile string

func reportFlag(f *pflag.FlagSet) *reportFile {
	return (*reportFile)(f.String("report", "", "also write a self-contained HTML page to this file"))
}

// check finds a missing folder, or a file that is in the way, before the work is done and not after.
func (r *reportFile) check() error {
	if _, err := os.Stat(filepath.Dir(string(*r))); err != nil || *r == "" {
		return err
	}
	return checkReplaceable(string(*r), "a report", report.IsOurs)
}

func (r *reportFile) write(page func() *report.Page) error {
	if *r == "" {
		return nil
	}
	return page().Write(string(*r))
}
