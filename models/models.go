// Package models holds the shipped models with their training configs, and loads any model file.
package models

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/models/format"
	"github.com/berth/berth/models/onnx"
	"github.com/berth/berth/models/ort"
	"github.com/berth/berth/models/store"
)

//go:embed *.onnx *.yaml
var shipped embed.FS

// Shipped returns the model file that ships under a name.
func Shipped(name string) ([]byte, bool) {
	data, err := shipped.ReadFile(name + ".onnx")
	return data, err == nil
}

// Recipe returns the training config that ships under a name.
func Recipe(name string) ([]byte, bool) {
	data, err := shipped.ReadFile(name + ".yaml")
	return data, err == nil
}

// ReadFile reads a model file, but no more of it than shows that it is too large.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}

// Model is a checked ONNX policy. It is safe for concurrent use.
type Model struct {
	// Policy is nil, and Network too, until the model has been loaded.
	decide.Policy
	Network  decide.Network
	Schema   *feature.Schema
	Rules    *rules.Set
	Metadata *format.Metadata
	Version  string

	session *ort.Session
}

// Inspect reads a model file's metadata without running it.
func Inspect(name string, file []byte) (*Model, error) {
	if len(file) > MaxBytes {
		return nil, fmt.Errorf("model %q is too large: the limit is %d MiB", name, MaxBytes>>20)
	}
	var parsed onnx.ModelProto
	if err := proto.Unmarshal(file, &parsed); err != nil || parsed.GetGraph() == nil {
		return nil, fmt.Errorf("model %q is not an ONNX file", name)
	}
	m, err := identify(&parsed)
	if err != nil {
		return nil, fmt.Errorf("model %q: %w", name, err)
	}
	m.Version = store.Version(file)
	return m, nil
}

// identify checks that a parsed file is safe to load, and finds its scenario and its features.
func identify(parsed *onnx.ModelProto) (*Model, error) {
	if err := selfContained(parsed.ProtoReflect()); err != nil {
		return nil, err
	}
	metadata, err := format.Read(parsed)
	if err != nil {
		return nil, err
	}
	r, schema, err := rules.Schema(metadata.Scenario, metadata.Schema, metadata.SchemaVersion, metadata.Hosts)
	if err != nil {
		return nil, err
	}
	return &Model{Schema: schema, Rules: r, Metadata: metadata}, nil
}

// Load returns a model that has reproduced its check vectors. The caller must Close it.
func Load(ctx context.Context, library ort.Library, name string, file []byte) (*Model, error) {
	m, err := Inspect(name, file)
	if err != nil {
		return nil, err
	}
	if err := library.Start(ctx); err != nil {
		return nil, err
	}
	m.session, err = ort.Open(file)
	if err != nil {
		return nil, fmt.Errorf("model %q: %w", name, err)
	}
	m.Network = m.session
	if !m.Schema.Flat() {
		m.Network = inPieces{m.session}
	}
	m.Policy = decide.NewModel(name, m.Schema, m.Network)
	if err := m.check(); err != nil {
		return nil, errors.Join(fmt.Errorf("model %q: %w", name, err), m.Close())
	}
	return m, nil
}

// Unwrap implements decide.Wrapper.
func (m *Model) Unwrap() decide.Policy { return m.Policy }

// Close frees the model.
func (m *Model) Close() error { return m.session.Close() }

// check runs the model on its check vectors, and compares the scores with its trainer's.
func (m *Model) check() error {
	check := m.Metadata.Check
	width := len(m.Schema.Columns)
	if len(check.Features) == 0 || len(check.Features) != len(check.Scores) ||
		slices.ContainsFunc(check.Features, func(row []float32) bool { return len(row) != width }) {
		return fmt.Errorf("its check vectors must be rows of %d features, with one score each", width)
	}
	if n := len(m.Metadata.Range); n != 0 && n != width {
		return fmt.Errorf("its berth.range has %d entries for %d features", n, width)
	}
	scores := make([]float32, len(check.Scores))
	input := &feature.Matrix{Data: slices.Concat(check.Features...), Rows: len(scores), Width: width}
	if err := m.session.Run(input, scores); err != nil {
		return fmt.Errorf("running its check vectors: %w", err)
	}
	if !check.Matches(scores) {
		const shown = 4
		n := min(len(scores), shown)
		return fmt.Errorf("its check vectors do not hold: the first score %v, and its trainer gave %v",
			scores[:n], check.Scores[:n])
	}
	return nil
}
