package training

import (
	"cmp"
	"context"
	"fmt"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/internal/report"
	"github.com/berth/berth/models"
	"github.com/berth/berth/models/ort"
)

// Review is how a trained model does on load that neither training nor selection saw.
type Review struct {
	*evaluate.Comparison
	// Gained is false if the model is no better than the one that it started from.
	Gained  bool     `json:"gained"`
	Verdict []string `json:"verdict"`
}

// Tables implements output.Result.
func (r *Review) Tables() []output.Table {
	return append(r.Comparison.Tables(), output.Table{Notes: r.Verdict})
}

// Page is the review as a report.
func (r *Review) Page() *report.Page {
	page := r.Comparison.Page("before")
	page.Verdict = r.Verdict
	return page
}

// Review compares a model file with the model that it started from and with every heuristic.
func (s *Setup) Review(ctx context.Context, library ort.Library, file []byte) (_ *Review, err error) {
	plan := evaluate.Plan{Scenario: s.name, Load: s.Test, Against: s.Job.Rules.Heuristic, FirstSeed: 1}
	if plan.Load == nil {
		if plan.Load, err = s.Load(); err != nil {
			return nil, err
		}
	}
	for i, file := range [][]byte{file, s.Start} {
		if file != nil {
			model, err := models.Load(ctx, library, []string{"trained", "before"}[i], file)
			if err != nil {
				return nil, err
			}
			plan.Policies = append(plan.Policies, evaluate.OfModel(model))
		}
	}
	heuristics, err := evaluate.Finder{}.FindAll(ctx, s.name, baselines.Names(s.name))
	if err != nil {
		return nil, err
	}
	plan.Policies, plan.Seeds = append(plan.Policies, heuristics...), cmp.Or(plan.Load.Seeds, 10)
	c, err := evaluate.Compare(ctx, plan)
	if err != nil {
		return nil, err
	}
	r, trained := &Review{Comparison: c, Gained: true, Verdict: c.Verdict("")}, &c.Results[0]
	if before := c.Find("before"); before != nil {
		r.Verdict = append(r.Verdict, c.Judge(trained, before, "the model that it started from"))
		gain, err := s.gain(ctx, plan)
		if r.Gained = gain >= leastGain; err != nil {
			return nil, err
		} else if r.Gained {
			r.Verdict = append(r.Verdict, fmt.Sprintf("Training lowered the cost on the test part by %.2f%%.", 100*gain))
		} else {
			r.Verdict = append(r.Verdict, fmt.Sprintf("Training gained nothing: the cost on the test part changed by %+.2f%%. Keep the model that you have.", -100*gain+0))
		}
	}
	return r, nil
}

// leastGain is the least fall in cost that is worth a change of model.
const leastGain = 0.001

// gain is the share by which the first policy's cost is below the second's, on episodes of the
// test part that are drawn as those of training were.
func (s *Setup) gain(ctx context.Context, plan evaluate.Plan) (float64, error) {
	source, seeds := plan.Load.Source, plan.Seeds
	if plan.Load.Excerpts != nil {
		source, seeds = plan.Load.Excerpts, s.Job.Config.Validation
	}
	costs, err := evaluate.Costs(ctx, source, seeds, [2]evaluate.Policy(plan.Policies))
	return 1 - costs[0]/costs[1], err
}
