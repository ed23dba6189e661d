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
	o := newOnline(r, nil, func(batch []*transition) (stats checkpoint.Stats, _ error) {
		for _, t := range batch {
			value := &table.Params[decide.Best(t.Input)*table.Out+t.Choices[0].Output(t.Choices[0].Taken)]
			surprise := t.reward + float32(r.Discount)*bestNext(t, nn.Net{table}, &scratch) - *value
			*value += float32(r.Rate) * surprise
			stats.ValueLoss += float64(surprise*surprise) / float64(len(batch))
		}
		return stats, nil
	})
	return o.round, nil
}
