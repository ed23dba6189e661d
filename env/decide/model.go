package decide

import (
	"context"

	"github.com/berth/berth/env/feature"
)

// Network maps rows of features to scores: a network in training, or an ONNX graph.
type Network interface {
	// Run writes one score for each row of m.
	Run(m *feature.Matrix, scores []float32) error
}

// Model is the Policy of a Network. It is as safe for concurrent use as its Network.
type Model struct {
	Label   string
	Schema  *feature.Schema
	Network Network
}

// Name implements Policy.
func (m *Model) Name() string { return m.Label }

// Score implements Policy.
func (m *Model) Score(_ context.Context, d *Decision, scores []float32) error {
	return m.Network.Run(d.Features(m.Schema), scores)
}
