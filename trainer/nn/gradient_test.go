package nn

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// referenceForward runs a net in float64, with no kernel.
func referenceForward(net Net, x []float64) []float64 {
	for _, l := range net {
		y := make([]float64, len(x)/l.In*l.Out)
		for i := range y {
			row, column := i/l.Out, i%l.Out
			y[i] = float64(l.Bias()[column])
			for k := range l.In {
				y[i] += x[row*l.In+k] * float64(l.Params[k*l.Out+column])
			}
			switch l.Activation {
			case ReLU:
				y[i] = max(y[i], 0)
			case Tanh:
				y[i] = math.Tanh(y[i])
			}
		}
		x = y
	}
	return x
}

func referenceSoftmax(scores []float64, temperature float32) (probs []float64, entropy float64) {
	probs = make([]float64, len(scores))
	for i, score := range scores {
		probs[i] = math.Exp(score / float64(temperature))
	}
	floats.Scale(1/floats.Sum(probs), probs)
	for _, p := range probs {
		entropy -= p * math.Log(p)
	}
	return probs, entropy
}

// referenceChoice is the loss of one choice, given its sample's output.
func referenceChoice(loss Loss, c Choice, output []float64) float64 {
	options := output
	if c.Options != nil {
		options = nil
		for _, o := range c.Options {
			options = append(options, output[o])
		}
	}
	target := float64(c.Target)
	switch loss := loss.(type) {
	case Expected:
		probs, entropy := referenceSoftmax(options, 1)
		return -probs[c.Taken]*target - float64(loss.Entropy)*entropy
	case *Policy:
		probs, entropy := referenceSoftmax(options, loss.Temperature)
		gain := target * math.Log(probs[c.Taken])
		if clip := float64(loss.Clip); clip > 0 {
			ratio := probs[c.Taken] / math.Exp(float64(c.LogProb))
			gain = min(ratio*target, max(1-clip, min(ratio, 1+clip))*target)
		}
		return -gain - float64(loss.Entropy)*entropy
	default:
		miss := options[c.Taken] - target
		return miss * miss
	}
}

// reference computes a loss in float64 from its definition, with no graph.
func reference(net Net, loss Loss, batch []Sample) float64 {
	var sum, count float64
	for _, s := range batch {
		var input []float64
		for _, v := range s.Input {
			input = append(input, float64(v))
		}
		output := referenceForward(net, input)
		for _, c := range s.Choices {
			sum += referenceChoice(loss, c, output)
			count++
		}
	}
	return sum / count
}

// slope is the finite difference of a loss in one parameter.
func slope(param *float32, loss func() float64) float64 {
	const step = 1e-5
	was := *param
	high, low := was+step, was-step
	*param = high
	above := loss()
	*param = low
	below := loss()
	*param = was
	return (above - below) / float64(high-low)
}

// livelyNet returns a net with every activation, and weights large enough to give clear gradients.
func livelyNet(rng *rand.Rand, widths ...int) Net {
	net := New(rng, widths...)
	for _, l := range net {
		add(l.Params, noise(rng, len(l.Params)), 0.2)
	}
	net[0].Activation = Tanh
	return net
}

// randomBatch has several rows in a sample for a net of one output, and otherwise masks some outputs.
func randomBatch(rng *rand.Rand, net Net) []Sample {
	batch := make([]Sample, 1100) // several chunks in each share
	for i := range batch {
		c := Choice{LogProb: -1, Target: float32(rng.NormFloat64())}
		rows := 1 + rng.IntN(5)
		c.Taken = rng.IntN(rows)
		if net.Out() > 1 {
			rows = 1
			c.Options = []int32{0, 2, 5}
			c.Taken = rng.IntN(len(c.Options))
		}
		batch[i] = Sample{Input: noise(rng, net.In()*rows), Choices: []Choice{c}}
	}
	return batch
}

func checkGradient(t *testing.T, net Net, loss Loss, batch []Sample) {
	t.Helper()
	referenceLoss := func() float64 { return reference(net, loss, batch) }
	o := NewOptimiser(net, loss, 0)
	o.Shares = 2
	got, grads, err := o.Gradient(batch)
	if want := referenceLoss(); err != nil || math.Abs(got-want) > 1e-4 {
		t.Fatalf("loss %v, %v; want %v", got, err, want)
	}
	for i, l := range net {
		for j := len(l.Params) - 1; j >= 0; j -= 5 {
			if want := slope(&l.Params[j], referenceLoss); math.Abs(float64(grads[i][j])-want) > 3e-4 {
				t.Errorf("layer %d, parameter %d: gradient %v, want %v", i, j, grads[i][j], want)
			}
		}
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, test := range []struct {
		name    string
		loss    Loss
		outputs int
	}{
		{"cross-entropy", &Policy{Temperature: 1}, 1},
		{"ppo", &Policy{Temperature: 0.5, Entropy: 0.1, Clip: 0.2}, 1},
		{"masked and flat", &Policy{Temperature: 1, Entropy: 0.1}, 6},
		{"value", Value{}, 6},
		{"actor", Expected{Entropy: 0.1}, 6},
	} {
		t.Run(test.name, func(t *testing.T) {
			net := livelyNet(rng, 5, 8, 16, test.outputs)
			checkGradient(t, net, test.loss, randomBatch(rng, net))
		})
	}
}
