package nn

import "golang.org/x/sys/cpu"

var hasAVX2, hasAVX512 = cpu.X86.HasAVX2 && cpu.X86.HasFMA, cpu.X86.HasAVX512F

// strip describes some columns of a product to the assembly. Strides are in bytes.
type strip struct {
	a, b, bias, c *float32
	mask          *int32 // 16 lanes; negative where the column exists
	m, k          int
	aRow, aStep   int
	stride        int // of b and c
	floor         float32
}

// stripAVX2 computes up to 16 columns.
//
//go:noescape
func stripAVX2(s *strip)

// stripAVX512 computes up to 32 columns, one for each bit, of at least 8 rows. It adds in the same
// order as stripAVX2, so a run gives the same numbers on both.
//
//go:noescape
func stripAVX512(s *strip, columns uint32)

// dotsAVX2 writes c[i] = max(floor, a[i]·b + bias) for a strip of one column. k is a multiple of 8.
//
//go:noescape
func dotsAVX2(s *strip)

//go:noescape
func gateAVX2(dst, grad, out *float32, n int)

//go:noescape
func expAVX2(dst, x *float32, n int)

var lanes = [32]int32{-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1}

func (p *product) vectorised() bool {
	if !hasAVX2 || p.k == 0 {
		return false
	}
	_, _, _, _ = p.a[p.m*p.k-1], p.b[p.k*p.n-1], p.bias[p.n-1], p.c[p.m*p.n-1] // the assembly checks no bounds
	s := strip{a: &p.a[0], m: p.m, k: p.k, aRow: 4 * p.k, aStep: 4, stride: 4 * p.n, floor: p.floor}
	if p.transposed {
		s.aRow, s.aStep = 4, 4*p.m
	}
	for j := 0; j < p.n; {
		width := min(16, p.n-j)
		switch s.b, s.bias, s.c, s.mask = &p.b[j], &p.bias[j], &p.c[j], &lanes[16-width]; {
		case p.n == 1 && !p.transposed && p.k%8 == 0:
			dotsAVX2(&s)
		case hasAVX512 && p.m >= 8:
			width = min(32, p.n-j)
			stripAVX512(&s, 1<<width-1)
		default:
			stripAVX2(&s)
		}
		j += width
	}
	return true
}

func gate(dst, grad, out []float32) {
	done := 0
	if hasAVX2 && len(dst) >= 8 {
		done = len(dst) &^ 7
		_, _ = grad[done-1], out[done-1]
		gateAVX2(&dst[0], &grad[0], &out[0], done)
	}
	gatePortable(dst[done:], grad[done:], out[done:])
}

func exp(dst, x []float32) {
	done := 0
	if hasAVX2 && len(dst) >= 8 {
		done = len(dst) &^ 7
		_ = x[done-1]
		expAVX2(&dst[0], &x[0], done)
	}
	expPortable(dst[done:], x[done:])
}
