package models

import (
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// rowsAtOnce bounds the memory that ONNX Runtime takes, which it never gives back.
const rowsAtOnce = 1024

// inPieces runs a network whose rows do not depend on each other on a few of them at a time.
type inPieces struct{ decide.Network }

// Run implements decide.Network.
func (n inPieces) Run(m *feature.Matrix, scores []float32) error {
	if m.Rows <= rowsAtOnce {
		return n.Network.Run(m, scores)
	}
	piece := &feature.Matrix{Width: m.Width}
	for first := 0; first < m.Rows; first += rowsAtOnce {
		piece.Rows = min(rowsAtOnce, m.Rows-first)
		piece.Data = m.Data[first*m.Width:][:piece.Rows*m.Width]
		if err := n.Network.Run(piece, scores[first:][:piece.Rows]); err != nil {
			return err
		}
	}
	return nil
}
