package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/all"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/internal/report"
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

// loadFlags are the settings of every command that plays episodes.
type loadFlags struct {
	modelFlags
	scenarios all.Scenarios
	name      *string
	input     scenario.Input
	seeds     int
	firstSeed uint64
}

func (l *loadFlags) bind(f *pflag.FlagSet) {
	l.modelFlags.bind(f)
	l.scenarios, l.name = all.New(), f.String("scenario", "pack", "one of "+strings.Join(rules.Names(), ", "))
	l.scenarios.Flags(f)
	l.input.Flags(f)
	f.IntVar(&l.seeds, "seeds", 0, "episodes to play (default: 1 for a replay or a dump, and otherwise about 10)")
	f.Uint64Var(&l.firstSeed, "first-seed", 1, "seed of the first episode")
}

func (l *loadFlags) open(ctx context.Context) (scenario.Scenario, evaluate.Finder, error) {
	s, err := l.scenarios.Find(*l.name)
	if err == nil && (l.seeds < 0 || l.seeds > 100_000) {
		err = fmt.Errorf("--seeds %d is not from 1 to 100,000", l.seeds)
	}
	finder, failure := l.finder(ctx)
	return s, finder, cmp.Or(err, failure)
}

// reportFile is where to write an HTML report, or "" for none.
type reportFile string

func reportFlag(f *pflag.FlagSet) *reportFile {
	return (*reportFile)(f.String("report", "", "also write a self-contained HTML page to this file"))
}

// check finds a missing folder before the work is done, and not after.
func (r *reportFile) check() error {
	_, err := os.Stat(filepath.Dir(string(*r)))
	return err
}

func (r *reportFile) write(page func() *report.Page) error {
	if *r == "" {
		return nil
	}
	return page().Write(string(*r))
}
