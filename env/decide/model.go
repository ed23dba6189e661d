package decide

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth/berth/env/cluster"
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

// Traits tells a paper's flat network from a scorer of single rows.
func (m *Model) Traits() Traits {
	if m.Schema.Flat() {
		return Traits{Positional: true, Waits: true, Assigns: true}
	}
	return Traits{Ranks: true, Careful: true}
}

// ErrUnsuited is returned when a policy was not made for a state, such as a fleet of another size.
var ErrUnsuited = errors.New("does not suit this request")

// Score implements Policy.
func (m *Model) Score(_ context.Context, d *Decision, scores []float32) error {
	if !m.Schema.Flat() {
		return m.Network.Run(d.Features(m.Schema), scores)
	}
	if err := m.Suits(d.State); err != nil {
		return err
	}
	if m.Schema.Suits != nil {
		if err := m.Schema.Suits(d.State, d.Actions); err != nil {
			return fmt.Errorf("%w: %w", ErrUnsuited, err)
		}
	}
	features := d.Features(m.Schema)
	d.rows = cluster.Resize(d.rows, features.Rows)
	err := m.Network.Run(features, d.rows)
	for i, row := range features.Candidates {
		scores[i] = d.rows[row]
	}
	return err
}

// Suits reports a fleet of another size than a flat model's.
func (m *Model) Suits(s *cluster.State) error {
	if m.Schema.Flat() && len(s.Hosts) != m.Schema.Hosts {
		return fmt.Errorf("%w: it was trained for exactly %d hosts, not %d", ErrUnsuited, m.Schema.Hosts, len(s.Hosts))
	}
	return nil
}
