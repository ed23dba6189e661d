package advisor

import (
	"context"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/models"
)

// observe counts what an operator wants to know of a model's decision: whether its input was like
// those of training, and whether the shadow agrees.
func (a *Advisor) observe(ctx context.Context, model *models.Model, shadow *models.Entry, d *decide.Decision) error {
	scores, err := d.Scores(ctx, model)
	if err != nil {
		return err
	}
	chosen := decide.Best(scores)
	for i, span := range model.Metadata.Range {
		if margin := (span[1] - span[0]) / 10; !model.Schema.Flat() {
			if value := d.Encoded().Row(chosen)[i]; value < span[0]-margin || value > span[1]+margin {
				a.metrics.OutOfRange.WithLabelValues(model.Name(), model.Schema.Columns[i]).Inc()
			}
		}
	}
	if shadow == nil {
		return nil
	}
	outcome := "failed"
	if other, err := shadow.Model(); err == nil {
		if action, err := d.Second(ctx, other); err == nil {
			outcome = map[bool]string{true: "agreed", false: "differed"}[action == d.Actions[chosen]]
		}
	}
	a.metrics.Shadow.WithLabelValues(model.Name(), outcome).Inc()
	return nil
}
