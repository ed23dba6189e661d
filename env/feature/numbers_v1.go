package feature

import "math"

const (
	// tiny stands in for a divisor of zero.
	tiny      = 1e-30
	unbounded = math.MaxFloat32 / 4
	// octaves scales LogSeconds to a few units.
	octaves = 8
)

// Log2 is a cheap, monotone stand-in for the base-2 logarithm of a positive x. It is exact at powers of two and
// linear between them.
func Log2(x float32) float32 {
	return float32(int32(math.Float32bits(x))-127<<23) / (1 << 23)
}

// LogSeconds is Log2 of a time clipped to between one second and about a year.
func LogSeconds(seconds float64) float32 { return Log2(float32(clip(seconds, 1, 1<<25))) }

// lesser and greater skip the handling of NaN and signed zero that slows min and max on floats.
func lesser[T float32 | float64](a, b T) T {
	if b < a {
		return b
	}
	return a
}

func greater[T float32 | float64](a, b T) T {
	if b > a {
		return b
	}
	return a
}

func clip[T float32 | float64](x, low, high T) T { return lesser(greater(x, low), high) }

func flag(b bool) float32 {
	if b {
		return 1
	}
	return 0
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }

func reciprocal(x float64) float64 {
	if x <= 0 {
		return 0
	}
	return 1 / x
}
