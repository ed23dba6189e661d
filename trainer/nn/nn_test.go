package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func noise(rng *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
	return values
}

func TestKernelsAgreeWithGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		p := product{m: 1 + rng.IntN(19), k: 1 + rng.IntN(33), n: []int{1, 1, 5, 16, 23, 32, 40}[rng.IntN(7)],
			transposed: rng.IntN(2) == 0, floor: []float32{0, noFloor}[rng.IntN(2)]}
		p.a, p.b, p.bias = noise(rng, p.m*p.k), noise(rng, p.k*p.n), noise(rng, p.n)
		p.c = noise(rng, p.m*p.n+20) // the tail shows a write past the end
		oracle := p
		oracle.c = slices.Clone(p.c)
		p.run()
		oracle.portable()
		for i := range p.c {
			if math.Abs(float64(p.c[i]-oracle.c[i])) > 1e-4 {
				t.Fatalf("%d×%d×%d, transposed %v: element %d is %v, want %v", p.m, p.k, p.n, p.transposed, i, p.c[i], oracle.c[i])
			}
		}
		got, want, grad := noise(rng, len(p.c)), noise(rng, len(p.c)), noise(rng, len(p.c))
		gate(got, grad, p.c)
		gatePortable(want, grad, p.c)
		if !slices.Equal(got, want) {
			t.Fatalf("gate gave %v, want %v", got, want)
		}
	}
}

func TestExpAgreesWithTheStandardLibrary(t *testing.T) {
	x, got, want := make([]float32, 4003), make([]float32, 4003), make([]float32, 4003)
	for i := range x {
		x[i] = -float32(i) / 100
	}
	x[9] = noFloor
	exp(got, x)
	expPortable(want, x)
	for i := range x {
		if !(math.Abs(float64(got[i]-want[i])) <= 1e-6*float64(want[i])) {
			t.Fatalf("e to the %v is %v, want %v", x[i], got[i], want[i])
		}
	}
}

// reference computes a loss in float64 from its definition, with no graph.
func reference(net Net, loss Loss, batch []Sample) float64 {
	forward := func(net Net, x []float64) []float64 {
		for _, l := range net {
			y := make([]float64, len(x)/l.In*l.Out)
			for i := range y {
				y[i] = float64(l.Bias()[i%l.Out])
				for k := range l.In {
					y[i] += x[i/l.Out*l.In+k] * float64(l.Params[k*l.Out+i%l.Out])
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
	var sum, count float64
	for _, s := range batch {
		var x []float64
		for _, v := range s.Input {
			x = append(x, float64(v))
		}
		out := forward(net, x)
		for _, c := range s.Choices {
			count++
			options := out
			if c.Options != nil {
				options = nil
				for _, o := range c.Options {
					options = append(options, out[o])
				}
			}
			target := float64(c.Target)
			switch loss := loss.(type) {
			case Value:
				sum += (options[c.Taken] - target) * (options[c.Taken] - target)
			case Critic:
				total := math.Exp(floats.LogSumExp(out))
				for _, o := range out {
					x = append(x, math.Exp(o)/total)
					sum += float64(loss.Entropy) * math.Exp(o) / total * math.Log(math.Exp(o)/total)
				}
				sum -= forward(loss.Net, x)[0]
			case Policy:
				var total, entropy float64
				for _, o := range options {
					total += math.Exp(o / float64(loss.Temperature))
				}
				prob := func(o float64) float64 { return math.Exp(o/float64(loss.Temperature)) / total }
				for _, o := range options {
					entropy -= prob(o) * math.Log(prob(o))
				}
				gain := target * math.Log(prob(options[c.Taken]))
				if clip := float64(loss.Clip); clip > 0 {
					ratio := prob(options[c.Taken]) / math.Exp(float64(c.LogProb))
					gain = min(ratio*target, max(1-clip, min(ratio, 1+clip))*target)
				}
				sum -= gain + float64(loss.Entropy)*entropy
			}
		}
	}
	return sum / count
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	lively := func(widths ...int) Net {
		net := New(rng, widths...)
		for _, l := range net {
			add(l.Params, noise(rng, len(l.Params)), 0.2)
		}
		net[0].Activation = Tanh
		return net
	}
	for name, test := range map[string]struct {
		loss    Loss
		outputs int
	}{
		"cross-entropy":   {Policy{Temperature: 1}, 1},
		"ppo":             {Policy{Temperature: 0.5, Entropy: 0.1, Clip: 0.2}, 1},
		"masked and flat": {Policy{Temperature: 1, Entropy: 0.1}, 6},
		"value":           {Value{}, 6},
		"actor":           {Critic{lively(5+6, 8, 1), 0.1}, 6},
	} {
		t.Run(name, func(t *testing.T) {
			net := lively(5, 8, 16, test.outputs)
			batch := make([]Sample, 1100) // several chunks in each share
			for i := range batch {
				c := Choice{LogProb: -1, Target: float32(rng.NormFloat64())}
				rows := 1 + rng.IntN(5)
				if c.Taken = rng.IntN(rows); test.outputs > 1 {
					rows, c.Taken, c.Options = 1, rng.IntN(3), []int32{0, 2, 5}
				}
				if name == "actor" {
					c = Choice{}
				}
				batch[i] = Sample{noise(rng, 5*rows), []Choice{c}}
			}
			o := NewOptimiser(net, test.loss, 0)
			o.Shares = 2
			loss, grads, err := o.Gradient(batch)
			if want := reference(net, test.loss, batch); err != nil || math.Abs(loss-want) > 1e-4 {
				t.Fatalf("loss %v, %v; want %v", loss, err, want)
			}
			for i, l := range net {
				for j := len(l.Params) - 1; j >= 0; j -= 5 {
					p := l.Params[j]
					high, low := p+1e-5, p-1e-5
					l.Params[j] = high
					above := reference(net, test.loss, batch)
					l.Params[j] = low
					want := (above - reference(net, test.loss, batch)) / float64(high-low)
					l.Params[j] = p
					if math.Abs(float64(grads[i][j])-want) > 3e-4 {
						t.Errorf("layer %d, parameter %d: gradient %v, want %v", i, j, grads[i][j], want)
					}
				}
			}
		})
	}
}

func TestAdamWByHand(t *testing.T) {
	net := Net{{In: 1, Out: 1, Params: []float32{2, -1}}}
	o := NewOptimiser(net, nil, 0.1)
	o.Decay = 0.5
	if err := o.Apply([][]float32{{3, -0.25}}); err != nil {
		t.Fatal(err)
	}
	// Decay keeps 1 - 0.1×0.5 of each weight. Adam's first step is the rate against the gradient's sign.
	for i, want := range []float64{2*0.95 - 0.1, -1*0.95 + 0.1} {
		if got := net[0].Params[i]; math.Abs(float64(got)-want) > 1e-5 {
			t.Errorf("parameter %d is %v, want %v", i, got, want)
		}
	}
}
