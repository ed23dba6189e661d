package nn

import "golang.org/x/sys/cpu"

var (
	hasAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	hasAVX512 = cpu.X86.HasAVX512F
)

const (
	floatBytes = 4
	// avx2Floats is how many numbers one AVX2 register holds.
	avx2Floats = 8
	// avx2Columns and avx512Columns are the most columns of a strip.
	avx2Columns   = 16
	avx512Columns = 32
	// avx512Rows is the fewest rows that stripAVX512 takes.
	avx512Rows = 8
)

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

// gateAVX2 is gatePortable for a multiple of 8 values.
//
//go:noescape
func gateAVX2(dst, grad, out *float32, n int)

// expAVX2 is expPortable for a multiple of 8 values.
//
//go:noescape
func expAVX2(dst, x *float32, n int)

// lanes is 16 lanes that are on, then 16 that are off. The mask of n columns starts at 16-n.
var lanes = [2 * avx2Columns]int32{-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1}

// vectorised computes C a strip of columns at a time, or reports that this processor cannot.
func (p *product) vectorised() bool {
	if !hasAVX2 || p.k == 0 {
		return false
	}
	// The assembly checks no bounds, so a slice that is too short must panic here.
	_ = p.a[p.m*p.k-1]
	_ = p.b[p.k*p.n-1]
	_ = p.bias[p.n-1]
	_ = p.c[p.m*p.n-1]
	s := strip{
		a: &p.a[0], m: p.m, k: p.k, floor: p.floor,
		aRow: floatBytes * p.k, aStep: floatBytes, stride: floatBytes * p.n,
	}
	if p.transposed {
		s.aRow = floatBytes
		s.aStep = floatBytes * p.m
	}
	for column := 0; column < p.n; {
		width := min(avx2Columns, p.n-column)
		s.b = &p.b[column]
		s.bias = &p.bias[column]
		s.c = &p.c[column]
		s.mask = &lanes[avx2Columns-width]
		switch {
		case p.n == 1 && !p.transposed && p.k%avx2Floats == 0:
			dotsAVX2(&s)
		case hasAVX512 && p.m >= avx512Rows:
			width = min(avx512Columns, p.n-column)
			stripAVX512(&s, 1<<width-1)
		default:
			stripAVX2(&s)
		}
		column += width
	}
	return true
}

// vectorPart is how many of n values the assembly takes: as many as fill whole registers.
func vectorPart(n int) int {
	if !hasAVX2 {
		return 0
	}
	return n - n%avx2Floats
}

// gate is a faster gatePortable.
func gate(dst, grad, out []float32) {
	done := vectorPart(len(dst))
	if done > 0 {
		_ = grad[done-1] // the assembly checks no bounds
		_ = out[done-1]
		gateAVX2(&dst[0], &grad[0], &out[0], done)
	}
	gatePortable(dst[done:], grad[done:], out[done:])
}

// exp is a faster expPortable.
func exp(dst, x []float32) {
	done := vectorPart(len(dst))
	if done > 0 {
		_ = x[done-1] // the assembly checks no bounds
		expAVX2(&dst[0], &x[0], done)
	}
	expPortable(dst[done:], x[done:])
}
