package trainer

import (
	"errors"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// tabularQ is Q-learning (Watkins 1989). The input has a 1 at the number of the state, so the
// table is a network of one layer with no bias: row s holds the values of state s.
func tabularQ(r *run) (learner, error) {
	if !r.Schema.Table || len(r.Current) != 1 {
		return nil, errors.New("q-learning needs numbered states, which only the scenario queue has")
	}
	table := r.Current[0]
	var scratch nn.Scratch
	update := func(batch []*transition) (stats checkpoint.Stats, _ error) {
		for _, t := range batch {
			state := decide.Best(t.Input)
			value := &table.Params[state*table.Out+t.action()]
			tdError := t.reward + float32(r.Discount)*t.bestNext(nn.Net{table}, &scratch) - *value
			*value += float32(r.Rate) * tdError
			stats.ValueLoss += float64(tdError*tdError) / float64(len(batch))
		}
		return stats, nil
	}
	return newOnline(r, update).round, nil
}
