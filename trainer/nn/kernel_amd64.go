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
	biasRow       int // 0 if all rows have one bias, as they must for all but stripAVX2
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
	switch {
	case p.n == 1 && !p.transposed && p.k%avx2Floats == 0:
		s.point(p.b, p.bias, p.c, 0)
		dotsAVX2(&s)
	case hasAVX512 && p.m >= avx512Rows:
		for column := 0; column < p.n; column += avx512Columns {
			s.point(p.b, p.bias, p.c, column)
			stripAVX512(&s, 1<<min(avx512Columns, p.n-column)-1)
		}
	case p.scratch != nil && p.transposed:
		p.byBlocksOfSteps(&s)
	default:
		p.byBlocksOfRows(&s)
	}
	return true
}

// point sets the strip's first column.
func (s *strip) point(b, bias, c []float32, column int) {
	s.b = &b[column]
	s.bias = &bias[column]
	s.c = &c[column]
}

// block is how many rows or steps are taken at a time, so that every strip finds them in the processor's cache.
// The numbers are added in the same order whatever it is.
const block = 96

func (p *product) byBlocksOfRows(s *strip) {
	for row := 0; row < p.m; row += block {
		s.m = min(block, p.m-row)
		s.a = &p.a[row*s.aRow/floatBytes]
		s.across(p.n, p.b, p.bias, p.c[row*p.n:])
	}
}

// byBlocksOfSteps takes the sums so far as each later block's bias. That is a copy, since tiles may overlap.
func (p *product) byBlocksOfSteps(s *strip) {
	bias := p.bias
	for step := 0; step < p.k; step += block {
		s.k = min(block, p.k-step)
		s.a = &p.a[step*p.m]
		s.across(p.n, p.b[step*p.n:], bias, p.c)
		bias = p.scratch[:p.m*p.n]
		copy(bias, p.c)
		s.biasRow = s.stride
	}
}

// across computes all n columns by stripAVX2. The last strip overlaps the one before, where it would be partial.
func (s *strip) across(n int, b, bias, c []float32) {
	width := min(avx2Columns, n)
	s.mask = &lanes[avx2Columns-width]
	for column := 0; column < n; column += width {
		s.point(b, bias, c, min(column, n-width))
		stripAVX2(s)
	}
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
