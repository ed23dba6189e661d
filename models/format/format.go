// Package format is the contract of a model file: its input, output and metadata.
package format

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/berth/berth/models/onnx"
)

// The graph maps Input, float32 [candidates, F], to Output, float32 [candidates].
const (
	Input  = "features"
	Output = "scores"
)

// Version is the version of this contract.
const Version = 1

// Metadata is what a model says about itself.
type Metadata struct {
	Scenario      string `json:"scenario"`
	Schema        string `json:"schema"`
	SchemaVersion int    `json:"schema_version"`
	// Hosts is the one fleet size that a flat model suits, and zero for other models.
	Hosts int `json:"hosts,omitempty"`
	// Config and Seed record how the model was trained.
	Config map[string]string `json:"config"`
	Seed   uint64            `json:"seed"`
	// Range, if known, is the lowest and highest value of each feature in training.
	Range [][2]float32 `json:"range,omitempty"`
	Check Check        `json:"check,omitzero"`
}

// Check is rows of features and the scores that the trainer gave them.
type Check struct {
	Features [][]float32 `json:"features"`
	Scores   []float32   `json:"scores"`
}

// tolerance is the rounding error that a score may have: relative for a score above 1, and else absolute.
const tolerance = 1e-4

// Matches reports whether scores are the trainer's, but for rounding.
func (c *Check) Matches(scores []float32) bool {
	return len(scores) > 0 && slices.EqualFunc(scores, c.Scores, func(got, want float32) bool {
		return math.Abs(float64(got-want)) <= tolerance*max(1, math.Abs(float64(want)))
	})
}

// property is one metadata key. Strings are stored as they are, and all else as JSON.
type property struct {
	key      string
	value    any
	required bool
}

func (p property) encode() (string, error) {
	if text, isText := p.value.(*string); isText {
		return *text, nil
	}
	data, err := json.Marshal(p.value)
	return string(data), err
}

func (p property) decode(entry string) error {
	if text, isText := p.value.(*string); isText {
		*text = entry
		return nil
	}
	return json.Unmarshal([]byte(entry), p.value)
}

// properties points to each field of m, in the order of the file.
func (m *Metadata) properties() []property {
	return []property{
		{"berth.scenario", &m.Scenario, true},
		{"berth.schema", &m.Schema, true},
		{"berth.schema_version", &m.SchemaVersion, true},
		{"berth.check", &m.Check, true},
		{"berth.hosts", &m.Hosts, false},
		{"berth.config", &m.Config, false},
		{"berth.range", &m.Range, false},
		{"berth.seed", &m.Seed, false},
	}
}

const versionKey = "berth.format"

// Write sets the metadata of a model.
func (m *Metadata) Write(model *onnx.ModelProto) error {
	model.MetadataProps = []*onnx.StringStringEntryProto{{Key: versionKey, Value: strconv.Itoa(Version)}}
	for _, p := range m.properties() {
		value, err := p.encode()
		if err != nil {
			return fmt.Errorf("encoding %s: %w", p.key, err)
		}
		model.MetadataProps = append(model.MetadataProps, &onnx.StringStringEntryProto{Key: p.key, Value: value})
	}
	return nil
}

// Read returns the metadata of a model.
func Read(model *onnx.ModelProto) (*Metadata, error) {
	entries := map[string]string{}
	for _, entry := range model.GetMetadataProps() {
		entries[entry.GetKey()] = entry.GetValue()
	}
	if version := entries[versionKey]; version != strconv.Itoa(Version) {
		return nil, fmt.Errorf("its metadata %s is %q, and this Berth reads %d", versionKey, version, Version)
	}
	m := new(Metadata)
	for _, p := range m.properties() {
		entry, present := entries[p.key]
		if !present && p.required {
			return nil, fmt.Errorf("its metadata lacks %s", p.key)
		}
		if !present {
			continue
		}
		if err := p.decode(entry); err != nil {
			return nil, fmt.Errorf("its metadata %s: %w", p.key, err)
		}
	}
	return m, nil
}
