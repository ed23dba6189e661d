package training

import (
	"cmp"
	"context"
	"fmt"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/internal/report"
	"github.com/berth/berth/models"
	"github.com/berth/berth/models/ort"
	"github.com/berth/berth/trainer/checkpoint"
)

const (
	// trainedName and beforeName label the new model and the one that it started from.
	trainedName = "trained"
	beforeName  = "before"
	// leastGain is the least share by which the cost must fall to be worth a change of model.
	leastGain = 0.001
)

// Review is how a trained model does on load that neither training nor selection saw.
type Review struct {
	*evaluate.Comparison
	// Gained is false if the model is no better than the one that it started from.
	Gained  bool     `json:"gained"`
	Verdict []string `json:"verdict"`
	// Curve, if set, is drawn in the report.
	Curve []checkpoint.Point `json:"-"`

	// present is the model that the run started from or, with none, the policy that most users run.
	present evaluate.Rival
}

// Tables implements output.Result.
func (r *Review) Tables() []output.Table {
	return append(r.Comparison.Tables(), output.Table{Notes: r.Verdict})
}

// Page is the review as a report.
func (r *Review) Page() *report.Page {
	page := r.Comparison.Page(r.present)
	page.Verdict = r.Verdict
	validation := report.Line{Name: "validation"}
	for _, point := range r.Curve {
		validation.X = append(validation.X, float64(point.Steps))
		validation.Y = append(validation.Y, point.Validation)
	}
	page.Charts = append(page.Charts, report.Chart{
		Title: "The learning curve", X: "training steps", Y: "cost", Lines: []report.Line{validation}, Floating: true,
	})
	return page
}

// Progress says in plain words whether a run has beaten the network that it started with.
func Progress(last *checkpoint.Checkpoint) string {
	start := last.Curve[0].Validation
	if last.BestCost < start {
		return fmt.Sprintf("Best validation cost %.5g, from %.5g at the start.", last.BestCost, start)
	}
	return fmt.Sprintf("Nothing was learned: the validation cost never fell below the %.5g of the start. "+
		"The model that is written is the one that the run started with.", start)
}

// Review compares a model file with the model that it started from and with every heuristic.
func (s *Setup) Review(ctx context.Context, library ort.Library, file []byte) (*Review, error) {
	load, err := s.testLoad()
	if err != nil {
		return nil, err
	}
	policies, err := s.rivals(ctx, library, file)
	if err != nil {
		return nil, err
	}
	plan := evaluate.Plan{
		Scenario:  s.name,
		Load:      load,
		Policies:  policies,
		Against:   s.Job.Rules.Heuristic,
		Seeds:     cmp.Or(load.Seeds, evaluate.DefaultSeeds),
		FirstSeed: 1,
	}
	c, err := evaluate.Compare(ctx, plan)
	if err != nil {
		return nil, err
	}
	r := &Review{Comparison: c, Gained: true}
	if c.Find(beforeName) == nil {
		r.present = evaluate.Rival{Policy: s.Job.Rules.Usual, Role: evaluate.AssumedPresent}
		r.Verdict = c.Verdict(r.present)
		return r, nil
	}
	gain, err := s.gain(ctx, plan)
	if err != nil {
		return nil, err
	}
	r.Gained = gain >= leastGain
	r.present = evaluate.Rival{Policy: beforeName, Role: "the model that it started from"}
	r.Verdict = append(c.Verdict(r.present), describeGain(gain))
	return r, nil
}

// testLoad is the held-out part of the trace or, with none, the load that evaluation uses.
func (s *Setup) testLoad() (*scenario.Load, error) {
	if s.Test != nil {
		return s.Test, nil
	}
	return s.Load()
}

// rivals lists the trained model, then the one that it started from if any, then the heuristics.
func (s *Setup) rivals(ctx context.Context, library ort.Library, file []byte) ([]evaluate.Policy, error) {
	trained, err := models.Load(ctx, library, trainedName, file)
	if err != nil {
		return nil, err
	}
	policies := []evaluate.Policy{evaluate.OfModel(trained)}
	if s.Start != nil {
		before, err := models.Load(ctx, library, beforeName, s.Start)
		if err != nil {
			return nil, err
		}
		policies = append(policies, evaluate.OfModel(before))
	}
	heuristics, err := evaluate.Finder{}.FindAll(ctx, s.name, baselines.Names(s.name))
	if err != nil {
		return nil, err
	}
	return append(policies, heuristics...), nil
}

// describeGain says in a sentence whether the new model is worth having.
func describeGain(gain float64) string {
	if gain >= leastGain {
		return fmt.Sprintf("Training lowered the cost on the test part by %.2f%%.", 100*gain)
	}
	change := -100*gain + 0 // adding zero turns -0 into 0
	return fmt.Sprintf("Training gained nothing: the cost on the test part changed by %+.2f%%. "+
		"Keep the model that you have.", change)
}

// gain is the share by which the first policy's cost is below the second's, on episodes of the
// test part that are drawn as those of training were.
func (s *Setup) gain(ctx context.Context, plan evaluate.Plan) (float64, error) {
	pair := evaluate.Plan{Load: plan.Load, Policies: plan.Policies[:2], Seeds: plan.Seeds, Brief: true}
	if plan.Load.Excerpts != nil {
		pair.Load = &scenario.Load{Source: plan.Load.Excerpts}
		pair.Seeds = s.Job.Config.Validation
	}
	c, err := evaluate.Compare(ctx, pair)
	if err != nil {
		return 0, err
	}
	return 1 - c.Results[0].Cost()/c.Results[1].Cost(), nil
}
