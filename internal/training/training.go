// Package training turns settings into a trainer's job.
package training

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/scenarios"
	"github.com/berth/berth/models"
	"github.com/berth/berth/trainer"
	"github.com/berth/berth/trainer/checkpoint"
)

// Setup is every setting that decides what a run learns.
type Setup struct {
	// Flags holds the settings. They are recorded in the model.
	Flags *config.Flags
	// Input names the trace and what goes with it.
	Input scenario.Input

	// Job and Scenario are complete after Prepare.
	Job      trainer.Job
	Scenario scenario.Scenario
	// Note says what the run learns from.
	Note string
	// Test is the part of a trace that training never sees, or nil.
	Test *scenario.Load
	// Start is the model file that the run begins with, or nil.
	Start []byte

	// name, from and paper are the flags --scenario, --from and --paper.
	name, from string
	paper      bool
	// features is the flag --features.
	features  int
	scenarios scenarios.Scenarios
	// stored is the run that is resumed, or nil.
	stored *checkpoint.Checkpoint
}

// New returns a setup with no setting made.
func New() *Setup {
	s := &Setup{Flags: config.NewFlags("training"), scenarios: scenarios.New()}
	s.bind()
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

// Prepare fills in the settings not made from the shipped config, or from the run that is stored in the job's
// folder, and completes the job.
func (s *Setup) Prepare() (err error) {
	s.Scenario, err = s.scenarios.Find(s.name)
	if err != nil {
		return err
	}
	if err := s.findStored(); err != nil {
		return err
	}
	if err := s.followRecipe(); err != nil {
		return err
	}
	if err := s.chooseLoad(); err != nil {
		return err
	}
	if err := s.chooseFeatures(); err != nil {
		return err
	}
	if err := s.chooseStart(); err != nil {
		return err
	}
	s.noteResuming()
	s.warnIfLinear()
	s.Job.Teachers = s.teacher
	s.Job.Settings = s.recordedSettings()
	return s.recordInputs()
}

// teacher returns a baseline of the scenario, for imitation.
func (s *Setup) teacher(name string) (func(seed uint64) decide.Policy, error) {
	baseline, ok := baselines.FindAny(s.name, name)
	if !ok {
		return nil, fmt.Errorf("--teacher %q is not one of %s", name, strings.Join(baselines.Names(s.name), ", "))
	}
	return baseline.New, nil
}

// fileSettings are paths. Models are shared with others, so they record only the names of files, and not their folders.
var fileSettings = []string{"trace", "hosts", "prices", "mapping", "from", "colocate-online"}

// recordedSettings is what the model says about its training. It leaves out other scenarios' settings.
func (s *Setup) recordedSettings() map[string]string {
	settings := config.Values(s.Flags)
	maps.DeleteFunc(settings, func(key, _ string) bool {
		owner, _, _ := strings.Cut(key, "-")
		return s.scenarios[owner] != nil && owner != s.name
	})
	delete(settings, "features") // the model has its schema's version
	for _, key := range fileSettings {
		if path := settings[key]; path != "" {
			settings[key] = filepath.Base(path)
		}
	}
	return settings
}

// followRecipe takes defaults from the config of a paper's learner, of fine-tuning, or of the shipped model.
// A stored run's own settings take their place.
func (s *Setup) followRecipe() error {
	recipe, ofPaper := models.Recipe(s.name + "." + s.Job.Algo)
	if !ofPaper && !s.paper {
		if s.from == "" && s.Input.Trace != "" {
			s.from = s.name
		}
		name := s.name
		if s.fineTunes() {
			name += ".tune"
		}
		recipe, _ = models.Recipe(name)
	}
	if s.stored != nil {
		return s.followStored()
	}
	return config.FromYAML(s.Flags, "the shipped config", recipe)
}

// chooseLoad sets the episodes that the job learns from, and the features that it sees.
func (s *Setup) chooseLoad() (err error) {
	job := &s.Job
	job.Rules = s.Scenario.Rules()
	job.Schema = job.Rules.Schema()
	job.Training = s.Scenario.Training()
	s.Note = "Training on " + cmp.Or(s.Input.Trace, "generated load")

	paper, hasPaper := s.Scenario.(scenario.Paper)
	mover, moves := s.Scenario.(scenario.Mover)
	moveCost := s.Input.MoveCostHours.Value
	splitter, splits := s.Scenario.(scenario.Splitter)
	switch {
	case s.paper && !hasPaper:
		err = fmt.Errorf("the scenario %s has no paper", s.name)
	case s.paper:
		var hosts int
		job.Training, hosts, err = paper.PaperTraining(s.Input)
		job.Schema = job.Rules.Paper(hosts)
		if validator, ok := paper.(scenario.PaperValidator); ok {
			job.Validation = validator.PaperValidation()
		}
	case s.Input.Trace != "" && splits:
		job.Training, job.Validation, s.Test, err = splitter.Split(s.Input)
	case moves && s.Input == scenario.Input{MoveCostHours: cluster.Some(moveCost)}:
		job.Training = mover.TrainingWithMoves(moveCost)
	case splits && s.Input != scenario.Input{MoveCostHours: s.Input.MoveCostHours}:
		err = errors.New("--hosts, --mapping and --durations describe a --trace, and there is none")
	default:
		err = s.Input.Only(s.name)
	}
	return err
}

// chooseFeatures gives the job the version of the features that a stored run began with, or that was asked for.
func (s *Setup) chooseFeatures() error {
	latest := s.Job.Schema
	version := cmp.Or(s.features, latest.Version)
	if s.stored != nil && s.stored.Model.Schema == latest.Name {
		version = s.stored.Model.SchemaVersion
	}
	_, schema, err := rules.Schema(s.name, latest.Name, version, latest.Hosts)
	if err != nil {
		return fmt.Errorf("--features: %w", err)
	}
	s.Job.Schema = schema
	return nil
}

// warnIfLinear says so if PPO would train a linear model, which a recipe or --from can bring about unasked.
func (s *Setup) warnIfLinear() {
	layers := len(s.Job.HiddenWidths()) + 1
	if s.stored != nil {
		layers = len(s.stored.Current)
	} else if s.Job.Start != nil {
		layers = len(s.Job.Start)
	}
	if layers == 1 && s.Job.Uses("ppo") {
		s.Note += ". The model is linear; for a network, give --from scratch and --hidden"
	}
}
