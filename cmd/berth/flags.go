package main

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/models"
	"github.com/berth/berth/models/ort"
)

// modelFlags are the settings of every command that runs a model.
type modelFlags struct {
	library ort.Library
	dir     string
}

func (m *modelFlags) bind(f *pflag.FlagSet) {
	m.library.Flags(f)
	f.StringVar(&m.dir, "models", "", "folder of models to offer beside the shipped ones")
}

func (m *modelFlags) finder(ctx context.Context) (evaluate.Finder, error) {
	catalog, err := models.NewCatalog(ctx, m.library, m.dir)
	return evaluate.Finder{Library: m.library, Catalog: catalog}, err
}

func formatFlag(f *pflag.FlagSet) *output.Format {
	format := output.Format("table")
	f.Var(&format, "format", "how to print the result")
	return &format
}

func scenarioFlag(f *pflag.FlagSet) *string {
	return f.String("scenario", "pack", "one of "+strings.Join(rules.Names(), ", "))
}
