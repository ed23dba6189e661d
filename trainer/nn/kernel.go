package nn

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

// product is C = floor(A·B + bias): the one kernel that forward and backward passes run on.
type product struct {
	m, k, n int
	// a is [m][k], or [k][m] if transposed.
	a          []float32
	transposed bool
	b          []float32 // [k][n]
	bias       []float32 // [n]
	// floor is the least value of C: 0 for ReLU, minus infinity for none.
	floor float32
	c     []float32 // [m][n]
	// scratch, if not nil, is as large as c. It lets a long k be taken a block at a time, and needs a floor of none.
	scratch []float32
}

// run computes C with vector instructions where the processor has them.
func (p *product) run() {
	if p.m > 0 && !p.vectorised() {
		p.portable()
	}
}

// portable computes C on any processor.
func (p *product) portable() {
	c := p.c[:p.m*p.n]
	for i := range p.m {
		copy(c[i*p.n:], p.bias[:p.n])
	}
	form := blas.NoTrans
	stride := p.k
	if p.transposed {
		form = blas.Trans
		stride = p.m
	}
	blas32.Implementation().Sgemm(form, blas.NoTrans, p.m, p.n, p.k, 1, p.a, stride, p.b, p.n, 1, c, p.n)
	for i, value := range c {
		if value < p.floor {
			c[i] = p.floor
		}
	}
}

// gatePortable copies grad to dst where out is positive, and zeroes the rest: ReLU's derivative.
func gatePortable(dst, grad, out []float32) {
	for i := range dst {
		if out[i] > 0 {
			dst[i] = grad[i]
		} else {
			dst[i] = 0
		}
	}
}

// leastExponent is where e to its power is taken as zero. Such probabilities change nothing, and
// would lead to subnormal numbers, which are slow.
const leastExponent = -30

// expPortable writes e to the power of each x, none of which is positive.
func expPortable(dst, x []float32) {
	for i := range dst {
		if x[i] > leastExponent {
			dst[i] = float32(math.Exp(float64(x[i])))
		} else {
			dst[i] = 0
		}
	}
}
