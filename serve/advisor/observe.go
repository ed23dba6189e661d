package advisor

import (
	"context"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/models"
)

// observe counts what an operator wants to know of a model: whether its input was like those of training, and
// whether its shadow agrees. It looks at the first decision of a request in which there is a choice.
func (r *round) observe(ctx context.Context, d *decide.Decision) error {
	model, isModel := r.policy.(*models.Model)
	if !isModel || r.observed || len(d.Actions) < 2 {
		return nil
	}
	r.observed = true
	scores, err := d.Scores(ctx, model)
	if err != nil {
		return err
	}
	chosen := decide.Best(scores)
	if !model.Schema.Flat() {
		r.countOutOfRange(model, d.Encoded().Row(chosen))
	}
	if r.shadow != nil {
		r.advisor.metrics.Shadow.WithLabelValues(model.Name(), r.askShadow(ctx, d, d.Actions[chosen])).Inc()
	}
	return nil
}

func (r *round) countOutOfRange(model *models.Model, features []float32) {
	const marginShare = 0.1
	for i, span := range model.Metadata.Range {
		low, high := span[0], span[1]
		margin := marginShare * (high - low)
		if features[i] < low-margin || features[i] > high+margin {
			r.advisor.metrics.OutOfRange.WithLabelValues(model.Name(), model.Schema.Columns[i]).Inc()
		}
	}
}

// askShadow returns "agreed", "differed" or "failed".
func (r *round) askShadow(ctx context.Context, d *decide.Decision, chosen cluster.Action) string {
	shadow, err := r.shadow.Model()
	if err != nil {
		return "failed"
	}
	action, err := d.Second(ctx, shadow)
	switch {
	case err != nil:
		return "failed"
	case action == chosen:
		return "agreed"
	}
	return "differed"
}
