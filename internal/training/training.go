// Package training turns settings into a trainer's job.
package training

import (
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/pflag"

	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/all"
	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/models"
	"github.com/berth/berth/trainer"
)

// Setup is every setting that decides what a run learns.
type Setup struct {
	// Flags holds the settings. They are recorded in the model.
	Flags *pflag.FlagSet
	// Job, Scenario and Note are complete after Prepare. Note says what the run learns from.
	Job      trainer.Job
	Scenario scenario.Scenario
	Note     string
	Input    scenario.Input

	name      string
	paper     bool
	scenarios all.Scenarios
}

// New returns a setup with no setting made.
func New() *Setup {
	s := &Setup{Flags: pflag.NewFlagSet("training", pflag.ContinueOnError), scenarios: all.New()}
	f := s.Flags
	s.Job.Flags(f)
	s.scenarios.Flags(f)
	f.StringVar(&s.name, "scenario", "pack", "one of "+strings.Join(rules.Names(), ", "))
	f.BoolVar(&s.paper, "paper", false, "train the paper's flat network on its set-up and reward (default: only with the paper's own learners)")
	s.Input.Flags(f)
	return s
}

// Load returns the episodes on which policies are compared under these settings.
func (s *Setup) Load() (*scenario.Load, error) {
	found, err := s.scenarios.Find(s.name)
	if err != nil {
		return nil, err
	}
	return found.Load(s.Input)
}

// Prepare fills in the settings not made from the shipped config, and completes the job.
func (s *Setup) Prepare() (err error) {
	if s.Scenario, err = s.scenarios.Find(s.name); err != nil {
		return err
	}
	job := &s.Job
	recipe, ok := models.Recipe(s.name + "." + job.Algo)
	if !ok {
		recipe, _ = models.Recipe(s.name)
	}
	if ok || !s.paper {
		if err := config.FromYAML(s.Flags, "the shipped config", recipe); err != nil {
			return err
		}
	}
	job.Rules, job.Schema, job.Training, s.Note = s.Scenario.Rules(), s.Scenario.Rules().Schema, s.Scenario.Training(), "Training on generated load."
	job.Settings = config.Values(s.Flags)
	maps.DeleteFunc(job.Settings, func(key, _ string) bool {
		owner, _, _ := strings.Cut(key, "-")
		return s.scenarios[owner] != nil && owner != s.name
	})
	if s.Input.Trace != "" {
		s.Note = "Training on " + s.Input.Trace + "."
	}
	if !s.paper {
		return s.Input.Only("Berth's " + s.name)
	}
	paper, ok := s.Scenario.(scenario.Paper)
	if !ok {
		return fmt.Errorf("the scenario %s has no paper", s.name)
	}
	var hosts int
	job.Training, hosts, err = paper.PaperTraining(s.Input)
	job.Schema = job.Rules.Paper(hosts)
	return err
}
