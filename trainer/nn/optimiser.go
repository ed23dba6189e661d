package nn

import (
	"errors"
	"fmt"
	"math"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/blas/blas32"
)

// Optimiser trains a net with Adam. It is not safe for concurrent use.
type Optimiser struct {
	// Rate is the learning rate. It may be changed between steps.
	Rate float64
	// Decay is AdamW's decoupled weight decay.
	Decay float64
	// MaxNorm, if not zero, is the greatest length of a gradient. A longer one is shortened to it.
	MaxNorm float64
	// Shares is how many parts a batch is split into, to be worked on in parallel. Results depend
	// on it and not on the number of cores. Zero means one.
	Shares int

	net     Net
	loss    Loss
	moments []*adam
	grads   [][]float32
	workers []*worker
}

// NewOptimiser returns an optimiser that changes net in place. With a nil loss, only Apply works.
func NewOptimiser(net Net, loss Loss, rate float64) *Optimiser {
	o := &Optimiser{Rate: rate, net: net, loss: loss, grads: Zeros(net)}
	for _, l := range net {
		o.moments = append(o.moments, newAdam(len(l.Params)))
	}
	return o
}

// Zeros returns a zero for each parameter of each layer.
func Zeros(net Net) [][]float32 {
	zeros := make([][]float32, len(net))
	for i, l := range net {
		zeros[i] = make([]float32, len(l.Params))
	}
	return zeros
}

// Step takes one step down the loss of a batch, and returns the loss before it.
func (o *Optimiser) Step(batch []Sample) (float64, error) {
	loss, grads, err := o.Gradient(batch)
	if err != nil {
		return 0, err
	}
	o.Apply(grads)
	return loss, nil
}

// Gradient returns the loss of a batch and its gradient, which is valid until the next call.
func (o *Optimiser) Gradient(batch []Sample) (loss float64, grads [][]float32, err error) {
	choices := 0
	for _, s := range batch {
		choices += len(s.Choices)
	}
	if choices == 0 {
		return 0, nil, errors.New("the batch has no choices to learn from")
	}
	workers, err := o.runShares(batch)
	if err != nil {
		return 0, nil, err
	}
	for _, grad := range o.grads {
		clear(grad)
	}
	for _, w := range workers {
		loss += w.total / float64(choices)
		for i, grad := range o.grads {
			add(grad, w.sums[i], 1/float32(choices))
		}
	}
	if math.IsNaN(loss) || math.IsInf(loss, 0) {
		return 0, nil, fmt.Errorf("the loss is %v: lower the learning rate", loss)
	}
	return loss, o.grads, nil
}

// runShares splits a batch among workers, runs them in parallel, and returns those that it used.
func (o *Optimiser) runShares(batch []Sample) ([]*worker, error) {
	shares := min(max(o.Shares, 1), len(batch))
	for len(o.workers) < shares {
		o.workers = append(o.workers, &worker{net: o.net, loss: o.loss, sums: Zeros(o.net)})
	}
	runShare := func(i int) error {
		start := i * len(batch) / shares
		end := (i + 1) * len(batch) / shares
		return o.workers[i].run(batch[start:end])
	}
	var others errgroup.Group
	for i := 1; i < shares; i++ {
		others.Go(func() error { return runShare(i) })
	}
	err := runShare(0) // on this goroutine, so that a small batch starts none
	return o.workers[:shares], errors.Join(err, others.Wait())
}

// Apply takes one step against a gradient, given for each layer.
func (o *Optimiser) Apply(grads [][]float32) {
	for i, l := range o.net {
		copy(o.grads[i], grads[i])
		if o.Decay != 0 {
			add(l.Params, l.Params, float32(-o.Rate*o.Decay))
		}
	}
	if o.MaxNorm > 0 {
		clipNorm(o.grads, o.MaxNorm)
	}
	for i, l := range o.net {
		o.moments[i].step(l.Params, o.grads[i], o.Rate)
	}
}

// clipNorm shortens the gradient of all layers together to a length of at most limit.
func clipNorm(grads [][]float32, limit float64) {
	norm := 0.0
	for _, grad := range grads {
		norm = math.Hypot(norm, float64(blas32.Implementation().Snrm2(len(grad), grad, 1)))
	}
	if norm <= limit {
		return
	}
	for _, grad := range grads {
		blas32.Implementation().Sscal(len(grad), float32(limit/norm), grad, 1)
	}
}

// add adds scale times x to sum.
func add(sum, x []float32, scale float32) {
	blas32.Implementation().Saxpy(len(sum), scale, x, 1, sum, 1)
}
