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

// NewModel returns the policy of a network: a *Model or, for a flat schema, a *FlatModel.
// It is as safe for concurrent use as the network.
func NewModel(name string, schema *feature.Schema, network Network) Policy {
	model := Model{name: name, schema: schema, network: network}
	if schema.Flat() {
		return &FlatModel{model}
	}
	return &model
}

// Model scores each action by itself, and so suits a fleet of any size.
type Model struct {
	name    string
	schema  *feature.Schema
	network Network
}

// Name implements Policy.
func (m *Model) Name() string { return m.name }

// Trades implements Trader.
func (m *Model) Trades() bool { return m.schema.Trades }

// PassesOver implements Picky.
func (m *Model) PassesOver() bool { return m.schema.PassesOver }

// Shortlist implements Selective: a model considers the actions that its schema describes.
func (m *Model) Shortlist(in *feature.Input) []cluster.Action {
	if m.schema.Shortlist == nil {
		return in.Actions
	}
	return m.schema.Shortlist(in)
}

// Score implements Policy.
func (m *Model) Score(_ context.Context, d *Decision, scores []float32) error {
	return m.network.Run(d.Features(m.schema), scores)
}

// ScoreRows writes a score for each row of a matrix that has the model's columns.
func (m *Model) ScoreRows(rows *feature.Matrix, scores []float32) error {
	return m.network.Run(rows, scores)
}

// Schema is the model's features.
func (m *Model) Schema() *feature.Schema { return m.schema }

// FlatModel is a paper's network. It sees the whole fleet as one input, and so suits only one size of fleet.
type FlatModel struct{ Model }

// ErrUnsuited is returned when a policy was not made for a state, such as a fleet of another size.
var ErrUnsuited = errors.New("does not suit this request")

// Positional implements Positional: each host has its own output.
func (*FlatModel) Positional() bool { return true }

// AssignsAll tells planners that the model gives every task a host at once.
func (*FlatModel) AssignsAll() {}

// Suits returns ErrUnsuited for a fleet of another size than the model's.
func (m *FlatModel) Suits(s *cluster.State) error {
	if hosts := len(s.Hosts()); hosts != m.schema.Hosts {
		return fmt.Errorf("%w: it was trained for exactly %d hosts, not %d", ErrUnsuited, m.schema.Hosts, hosts)
	}
	return nil
}

// Score implements Policy. The network scores every action that could exist, and those on offer are picked out.
func (m *FlatModel) Score(_ context.Context, d *Decision, scores []float32) error {
	if err := m.Suits(d.State); err != nil {
		return err
	}
	if m.schema.Suits != nil {
		if err := m.schema.Suits(&d.Input); err != nil {
			return fmt.Errorf("%w: %w", ErrUnsuited, err)
		}
	}
	features := d.Features(m.schema)
	d.rows = cluster.Resize(d.rows, features.Rows)
	err := m.network.Run(features, d.rows)
	for i, row := range features.Candidates {
		scores[i] = d.rows[row]
	}
	return err
}
