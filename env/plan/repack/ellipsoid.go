package repack

import "math"

// ellipsoid holds the best prices. The dual is concave but has corners, which the ellipsoid method does not mind.
type ellipsoid struct {
	centre []float64
	// shape is the matrix P of the points p with (p − centre)ᵀ P⁻¹ (p − centre) ≤ 1.
	shape [][]float64
}

func newEllipsoid(size int, radius float64) *ellipsoid {
	e := &ellipsoid{centre: make([]float64, size), shape: make([][]float64, size)}
	for i := range e.shape {
		e.shape[i] = make([]float64, size)
		e.shape[i][i] = radius * radius
	}
	return e
}

// keepSide shrinks the ellipsoid to the least one round the half that lies in a direction from its centre.
// It returns false if the ellipsoid is already flat in that direction.
func (e *ellipsoid) keepSide(direction []float64) bool {
	const flat = 1e-14
	reach := make([]float64, len(e.centre))
	var square float64
	for i, row := range e.shape {
		for j, entry := range row {
			reach[i] += entry * direction[j]
		}
		square += reach[i] * direction[i]
	}
	n := float64(len(e.centre))
	if square < flat || n < 2 {
		return false
	}
	for i, row := range e.shape {
		e.centre[i] += reach[i] / math.Sqrt(square) / (n + 1)
		for j := range row {
			row[j] = n * n / (n*n - 1) * (row[j] - 2/(n+1)*reach[i]*reach[j]/square)
		}
	}
	return true
}
