package reproduce

import (
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/export"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/training"
	"github.com/berth/berth/models"
	"github.com/berth/berth/trainer"
	"github.com/berth/berth/trainer/checkpoint"
)

// settings are flags of berth train, by name.
type settings map[string]any

// with returns a copy in which more is added, replacing any setting of the same name.
func (s settings) with(more settings) settings {
	all := maps.Clone(s)
	maps.Copy(all, more)
	return all
}

// apply returns the set-up that berth train would make from these flags.
func (s settings) apply() (*training.Setup, error) {
	setup := training.New()
	for name, value := range s {
		if err := setup.Flags.Set(name, fmt.Sprint(value)); err != nil {
			return nil, err
		}
	}
	return setup, nil
}

// learned is a trained policy, running as an ONNX model, and its learning curve.
type learned struct {
	evaluate.Policy
	curve []checkpoint.Point
}

func (r *run) train(name string, s settings) (learned, error) { return r.trainOn(name, s, nil) }

// trainOn trains on the episodes of a source or, if it is nil, on those that the settings give.
func (r *run) trainOn(name string, s settings, source scenario.Source) (learned, error) {
	_, _ = fmt.Fprintln(r.Log, "Training", name)
	setup, err := s.with(settings{"seed": r.Seed}).apply()
	if err != nil {
		return learned{}, err
	}
	if err := setup.Prepare(); err != nil {
		return learned{}, err
	}
	if source != nil {
		setup.Job.Training = source
	}
	c, err := trainer.Train(r.ctx, &setup.Job)
	if err != nil {
		return learned{}, err
	}
	file, err := export.ONNX(c)
	if err != nil {
		return learned{}, err
	}
	model, err := models.Load(r.ctx, r.Finder.Library, name, file)
	if err != nil {
		return learned{}, err
	}
	return learned{evaluate.OfModel(model), c.Curve[1:]}, nil
}

// compare runs one experiment: the learned policies, then those named. Differences are from the first.
func (r *run) compare(
	title string, s settings, seeds int, ours []evaluate.Policy, names ...string,
) (*evaluate.Comparison, error) {
	setup, err := s.apply()
	if err != nil {
		return nil, err
	}
	load, err := setup.Load()
	if err != nil {
		return nil, err
	}
	name := fmt.Sprint(s["scenario"])
	others, err := r.Finder.FindAll(r.ctx, name, names)
	if err != nil {
		return nil, err
	}
	return r.play(title, evaluate.Plan{Scenario: name, Load: load, Policies: slices.Concat(ours, others), Seeds: seeds})
}

// play runs a plan, and keeps it as an experiment.
func (r *run) play(title string, plan evaluate.Plan) (*evaluate.Comparison, error) {
	_, _ = fmt.Fprintln(r.Log, "Evaluating:", title)
	plan.FirstSeed = r.Seed
	c, err := evaluate.Compare(r.ctx, plan)
	if err != nil {
		return nil, err
	}
	if len(r.Experiments) == 0 {
		r.Notes = append(r.Notes, c.Notes...)
	}
	c.Notes = append([]string{title}, c.Notes...)
	r.Experiments = append(r.Experiments, c)
	return c, nil
}
