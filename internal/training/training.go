// Package training turns settings into a trainer's job.
package training

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/all"
	"github.com/berth/berth/export"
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
	// Test is the part of a trace that training is kept from, and Start the model file that it begins with. Each may be nil.
	Test  *scenario.Load
	Start []byte

	name, from string
	paper      bool
	scenarios  all.Scenarios
}

// New returns a setup with no setting made.
func New() *Setup {
	s := &Setup{Flags: pflag.NewFlagSet("training", pflag.ContinueOnError), scenarios: all.New()}
	f := s.Flags
	s.Job.Flags(f)
	s.scenarios.Flags(f)
	f.StringVar(&s.name, "scenario", "pack", "one of "+strings.Join(rules.Names(), ", "))
	f.BoolVar(&s.paper, "paper", false, "train the paper's flat network on its set-up and reward (default: only with the paper's own learners)")
	f.StringVar(&s.from, "from", "", "model to fine-tune: an .onnx file, a shipped model, or scratch (default: with --trace the shipped model, else scratch)")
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
	if err := s.followRecipe(); err != nil {
		return err
	}
	job := &s.Job
	job.Rules, job.Schema, job.Training, s.Note = s.Scenario.Rules(), s.Scenario.Rules().Schema, s.Scenario.Training(), "Training on generated load"
	if s.Input.Trace != "" {
		s.Note = "Training on " + s.Input.Trace
	}
	if err := s.chooseLoad(); err != nil {
		return err
	}
	if err := s.chooseStart(); err != nil {
		return err
	}
	job.Settings = config.Values(s.Flags)
	maps.DeleteFunc(job.Settings, func(key, _ string) bool {
		owner, _, _ := strings.Cut(key, "-")
		return s.scenarios[owner] != nil && owner != s.name
	})
	// A model is passed around, and its owner's folders are nobody else's business.
	for _, key := range []string{"trace", "hosts", "mapping", "from", "colocate-online"} {
		if path := job.Settings[key]; path != "" {
			job.Settings[key] = filepath.Base(path)
		}
	}
	return nil
}

// followRecipe takes defaults from the config of a paper's learner, of fine-tuning, or of the shipped model.
func (s *Setup) followRecipe() error {
	recipe, ofPaper := models.Recipe(s.name + "." + s.Job.Algo)
	if !ofPaper && !s.paper {
		if s.from == "" && s.Input.Trace != "" {
			s.from = s.name
		}
		if recipe, _ = models.Recipe(s.name); s.from != "" && s.from != scratch {
			recipe, _ = models.Recipe(s.name + ".tune")
		}
	}
	return config.FromYAML(s.Flags, "the shipped config", recipe)
}

func (s *Setup) chooseLoad() (err error) {
	job := &s.Job
	paper, hasPaper := s.Scenario.(scenario.Paper)
	splitter, splits := s.Scenario.(scenario.Splitter)
	switch {
	case s.paper && !hasPaper:
		err = fmt.Errorf("the scenario %s has no paper", s.name)
	case s.paper:
		var hosts int
		job.Training, hosts, err = paper.PaperTraining(s.Input)
		job.Schema = job.Rules.Paper(hosts)
	case s.Input.Trace != "" && splits:
		job.Training, job.Validation, s.Test, err = splitter.Split(s.Input)
	case splits && s.Input != scenario.Input{}:
		err = errors.New("--hosts, --mapping and --durations describe a --trace, and there is none")
	default:
		err = s.Input.Only(s.name)
	}
	return err
}

// scratch is the --from that starts with a new network.
const scratch = "scratch"

func (s *Setup) chooseStart() (err error) {
	if s.from == "" || s.from == scratch {
		return nil
	}
	var shipped bool
	if s.Start, shipped = models.Shipped(s.from); !shipped {
		if s.Start, err = models.ReadFile(s.from); err != nil {
			return fmt.Errorf("--from is not a shipped model or %q, and: %w", scratch, err)
		}
	}
	m, err := models.Inspect(s.from, s.Start)
	if err != nil {
		return err
	}
	if s.Job.Start, err = export.Network(s.Start); err != nil {
		return fmt.Errorf("--from %s: %w", s.from, err)
	}
	if want := s.Job.Schema; m.Schema.Name != want.Name || m.Schema.Hosts != want.Hosts || s.Job.Start.In() != len(want.Columns)*max(want.Rows, 1) {
		return fmt.Errorf("--from %s has the features %s, and this run has %s", s.from, m.Schema.Name, want.Name)
	}
	s.Note += ", starting from " + s.from + " " + m.Version
	return nil
}
