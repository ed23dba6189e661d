//go:build !amd64

package nn

func (*product) vectorised() bool { return false }

func gate(dst, grad, out []float32) { gatePortable(dst, grad, out) }

func exp(dst, x []float32) { expPortable(dst, x) }
