package reproduce

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/export"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/models"
	"github.com/berth/berth/trainer"
	"github.com/berth/berth/trainer/checkpoint"
)

// recipe says how to train a learner.
type recipe struct {
	name string
	settings
	// source, if set, replaces the episodes that the settings give.
	source scenario.Source
}

// member is one training run.
type member struct {
	model *models.Model
	// start is the validation of the untrained network, and curve is all that followed.
	start checkpoint.Point
	curve []checkpoint.Point
}

// team is one learner, trained once on each seed.
type team struct {
	recipe
	members []member
}

// learn is trainer.Train or trainer.Untrained.
type learn func(context.Context, *trainer.Job) (*checkpoint.Checkpoint, error)

// train trains a team by each recipe, and records how each learned.
func (r *run) train(recipes ...recipe) ([]*team, error) {
	teams, err := r.build(trainer.Train, r.seeds, recipes...)
	for _, t := range teams {
		r.Learning = append(r.Learning, t.learning())
	}
	return teams, err
}

// untrained is the policy of the networks that a team began with.
func (r *run) untrained(t *team) (evaluate.Policy, error) {
	starts, err := r.build(trainer.Untrained, r.seeds, t.recipe)
	if err != nil {
		return evaluate.Policy{}, err
	}
	return starts[0].as("untrained"), nil
}

func (r *run) build(by learn, seeds int, recipes ...recipe) ([]*team, error) {
	members, err := parallel.Map(r.ctx, len(recipes)*seeds, func(ctx context.Context, i int) (member, error) {
		return r.buildMember(ctx, by, recipes[i/seeds], r.Seed+uint64(i%seeds))
	})
	if err != nil {
		return nil, err
	}
	teams := make([]*team, len(recipes))
	for i, recipe := range recipes {
		teams[i] = &team{recipe: recipe, members: members[i*seeds:][:seeds]}
	}
	return teams, nil
}

func (r *run) buildMember(ctx context.Context, by learn, recipe recipe, seed uint64) (member, error) {
	setup, err := recipe.with(settings{"seed": seed}).apply()
	if err != nil {
		return member{}, err
	}
	if err := setup.Prepare(); err != nil {
		return member{}, err
	}
	if recipe.source != nil {
		setup.Job.Training = recipe.source
	}
	c, err := by(ctx, &setup.Job)
	if err != nil {
		return member{}, err
	}
	if c.Steps > 0 {
		r.log("Trained %s on seed %d", recipe.name, seed)
	}
	file, err := export.ONNX(c)
	if err != nil {
		return member{}, err
	}
	model, err := models.Load(ctx, r.Finder.Library, recipe.name, file)
	return member{model: model, start: c.Curve[0], curve: c.Curve[1:]}, err
}

// as is the policy under a name in which the members take the episodes in turn.
func (t *team) as(name string) evaluate.Policy {
	return evaluate.Policy{Name: name, Version: t.members[0].model.Version, New: func(seed uint64) decide.Policy {
		return t.members[seed%uint64(len(t.members))].model
	}}
}

// learners counts the members that were ever better than their start.
func (t *team) learners() (count int) {
	for _, m := range t.members {
		if slices.ContainsFunc(m.curve, func(p checkpoint.Point) bool { return p.Validation < m.start.Validation }) {
			count++
		}
	}
	return count
}

// ifLearned returns a verdict, unless one of the networks that it rests on never beat its start.
func ifLearned(verdict string, teams ...*team) string {
	if slices.ContainsFunc(teams, func(t *team) bool { return t.learners() < len(t.members) }) {
		return verdictUnlearned
	}
	return verdict
}

func (t *team) learning() Learning {
	start := t.each(func(m member) float64 { return m.start.Validation })
	late := t.final(validationCost)
	return Learning{
		Learner:   t.name,
		BeatStart: fmt.Sprintf("%d of %d", t.learners(), len(t.members)),
		StartCost: start,
		LateCost:  late,
	}
}

func (t *team) each(figure func(member) float64) (e estimate) {
	for _, m := range t.members {
		e = append(e, figure(m))
	}
	return e
}

// reading takes one figure off a learning curve.
type reading func(checkpoint.Point) float64

func reward(p checkpoint.Point) float64         { return -p.Cost }
func valueLoss(p checkpoint.Point) float64      { return p.ValueLoss }
func validated(p checkpoint.Point) float64      { return -p.Validation }
func validationCost(p checkpoint.Point) float64 { return p.Validation }

func (t *team) final(of reading) estimate {
	return t.each(func(m member) float64 { return m.final(of) })
}

func (t *team) settled(of reading) estimate {
	return t.each(func(m member) float64 { return float64(m.settled(of)) })
}

// final is the mean of a reading over the last quarter of the curve.
func (m member) final(of reading) (mean float64) {
	tail := m.curve[3*len(m.curve)/4:]
	for _, p := range tail {
		mean += of(p) / float64(len(tail))
	}
	return mean
}

// settled is the first step at which a reading had gone nine tenths of the way to its final level.
func (m member) settled(of reading) int64 {
	const share = 0.9
	first := of(m.curve[0])
	way := m.final(of) - first
	for _, p := range m.curve {
		gone := (of(p) - first) * math.Copysign(1, way)
		if gone >= share*math.Abs(way) {
			return p.Steps
		}
	}
	return m.curve[len(m.curve)-1].Steps
}
