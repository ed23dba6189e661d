package trainer

import (
	"fmt"
	"slices"

	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/trainer/nn"
)

// A batch is split into at most maxShares parts of at least shareSize decisions, which run in parallel.
const (
	shareSize = 128
	maxShares = 8
)

// firstNet returns the untrained policy. It scores one row at a time or, for a flat schema, all at once.
func (r *run) firstNet() nn.Net {
	rows := max(r.Schema.Rows, 1)
	inputs := rows * len(r.Schema.Columns)
	if r.Schema.Table {
		return nn.Net{{In: inputs, Out: rows, Params: make([]float32, (inputs+1)*rows)}}
	}
	net := r.newNet(inputs, rows)
	if r.Tanh && len(net) > 1 {
		net[0].Activation = nn.Tanh
	}
	return net
}

// newNet returns a network with the configured hidden layers. Its weights follow from the seed and its shape.
func (r *run) newNet(in, out int) nn.Net {
	rng := workload.NewRand(r.Seed, uint64(in+out))
	widths := slices.Concat([]int{in}, r.HiddenWidths(), []int{out})
	return nn.New(rng.Rand, widths...)
}

// divideFirstLayer gives each value of the Switch its own units, in a new network over raw inputs. Where the two call
// for opposite choices, the commoner one would otherwise stop the other from ever trying its own.
// A first layer too small to divide stays whole.
func (r *run) divideFirstLayer() error {
	const off = -30 // far below what a unit's other inputs could make up for
	if r.Switch == "" {
		return nil
	}
	column, layer := slices.Index(r.Schema.Columns, r.Switch), r.Current[0]
	if column < 0 {
		return fmt.Errorf("--switch %q is not a feature of %s", r.Switch, r.Schema.Name)
	}
	if layer.Out < 2*r.SwitchUnits || r.SwitchUnits < 1 {
		return nil
	}
	weights := layer.Weights()[column*layer.Out:][:layer.Out]
	for unit := range weights {
		weights[unit] = off
		if unit < r.SwitchUnits {
			weights[unit] = -off
			layer.Bias()[unit] += off
		}
	}
	return nil
}

// policyLoss is the policy gradient's loss, with the entropy bonus and no clipping.
func (r *run) policyLoss() *nn.Policy {
	return &nn.Policy{Temperature: float32(r.Temperature), Entropy: float32(r.Entropy)}
}

// optimiser returns an optimiser that splits large batches among the cores.
func (r *run) optimiser(net nn.Net, loss nn.Loss, rate float64) *nn.Optimiser {
	o := nn.NewOptimiser(net, loss, rate)
	o.Decay = r.Decay
	o.Shares = min(r.Batch/shareSize, maxShares)
	return o
}

// descend passes over samples Epochs times in shuffled batches, and returns the mean loss.
func (r *run) descend(o *nn.Optimiser, samples []nn.Sample) (float64, error) {
	var losses []float64
	for range r.Epochs {
		r.rng.Shuffle(len(samples), func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
		for batch := range slices.Chunk(samples, r.Batch) {
			loss, err := o.Step(batch)
			if err != nil {
				return 0, err
			}
			losses = append(losses, loss)
		}
	}
	return mean(losses), nil
}
