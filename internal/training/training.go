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
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/export"
	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/scenarios"
	"github.com/berth/berth/models"
	"github.com/berth/berth/trainer"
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
	scenarios  scenarios.Scenarios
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

// Prepare fills in the settings not made from the shipped config, and completes the job.
func (s *Setup) Prepare() (err error) {
	s.Scenario, err = s.scenarios.Find(s.name)
	if err != nil {
		return err
	}
	if err := s.followRecipe(); err != nil {
		return err
	}
	if err := s.chooseLoad(); err != nil {
		return err
	}
	if err := s.chooseStart(); err != nil {
		return err
	}
	s.Job.Settings = s.recordedSettings()
	s.Job.Teachers = s.teacher
	return nil
}

// teacher returns a baseline of the scenario, for imitation.
func (s *Setup) teacher(name string) (func(seed uint64) decide.Policy, error) {
	baseline, ok := baselines.FindAny(s.name, name)
	if !ok {
		return nil, fmt.Errorf("--teacher %q is not one of %s", name, strings.Join(baselines.Names(s.name), ", "))
	}
	return baseline.New, nil
}

// recordedSettings is what the model says about its training. It leaves out other scenarios' settings.
func (s *Setup) recordedSettings() map[string]string {
	settings := config.Values(s.Flags)
	maps.DeleteFunc(settings, func(key, _ string) bool {
		owner, _, _ := strings.Cut(key, "-")
		return s.scenarios[owner] != nil && owner != s.name
	})
	// Models are shared with others, so they record only the names of files, and not their folders.
	for _, key := range []string{"trace", "hosts", "mapping", "from", "colocate-online"} {
		if path := settings[key]; path != "" {
			settings[key] = filepath.Base(path)
		}
	}
	return settings
}

// followRecipe takes defaults from the config of a paper's learner, of fine-tuning, or of the shipped model.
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

// scratch is the --from that starts with a new network.
const scratch = "scratch"

// fineTunes reports whether the run begins with a trained model.
func (s *Setup) fineTunes() bool { return s.from != "" && s.from != scratch }

// chooseStart gives the job the network that --from names, if any.
func (s *Setup) chooseStart() error {
	if !s.fineTunes() {
		return nil
	}
	file, err := readModel(s.from)
	if err != nil {
		return fmt.Errorf("--from is not a shipped model or %q, and: %w", scratch, err)
	}
	m, err := models.Inspect(s.from, file)
	if err != nil {
		return err
	}
	net, err := export.Network(file)
	if err != nil {
		return fmt.Errorf("--from %s: %w", s.from, err)
	}
	want := s.Job.Schema
	inputs := len(want.Columns) * max(want.Rows, 1)
	if m.Schema.Name != want.Name || m.Schema.Hosts != want.Hosts || net.In() != inputs {
		return fmt.Errorf("--from %s has the features %s, and this run has %s", s.from, m.Schema.Name, want.Name)
	}
	s.Start = file
	s.Job.Start = net
	s.Note += ", starting from " + s.from + " " + m.Version
	return nil
}

// readModel returns the shipped model of that name, or else the file at that path.
func readModel(nameOrPath string) ([]byte, error) {
	if file, shipped := models.Shipped(nameOrPath); shipped {
		return file, nil
	}
	return models.ReadFile(nameOrPath)
}
