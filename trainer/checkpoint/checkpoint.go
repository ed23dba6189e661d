// Package checkpoint stores a training run's progress in its folder.
package checkpoint

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/models/format"
	"github.com/berth/berth/trainer/nn"
)

// Format is the version of the checkpoint file.
const Format = 1

// Checkpoint is all that resuming and exporting need. Adam's moments and replay buffers are not
// kept: they refill within a few rounds.
type Checkpoint struct {
	Format int `json:"format"`
	// Model describes the network, as its ONNX file will.
	Model format.Metadata `json:"model"`
	// Stage indexes the run's learners. Steps counts decisions, and Rounds updates, in all stages.
	Stage   int     `json:"stage"`
	Steps   int64   `json:"steps"`
	Rounds  uint64  `json:"rounds"`
	Seconds float64 `json:"seconds"`
	// Current is the network being trained, and Critic its critic if the learner has one.
	Current nn.Net `json:"current"`
	Critic  nn.Net `json:"critic,omitempty"`
	// Scale standardises the inputs for the learners. Current and Best have it folded in, and so take raw inputs.
	Scale *nn.Scale `json:"scale,omitempty"`
	// Best is the network with the lowest validation cost so far.
	Best     nn.Net  `json:"best"`
	BestCost float64 `json:"best_cost"`
	// Probe is rows of real features, from which the export makes its check vectors.
	Probe []float32 `json:"probe"`
	Curve []Point   `json:"curve"`
}

// Point is one row of the learning curve.
type Point struct {
	Learner string  `json:"learner"`
	Steps   int64   `json:"steps"`
	Seconds float64 `json:"seconds"`
	// Validation is the greedy policy's mean cost on the validation episodes.
	Validation float64 `json:"validation_cost"`
	Stats
}

// Stats describes the rounds since the last point. What a learner does not have is zero.
type Stats struct {
	Cost              float64 `json:"training_cost"`
	Loss              float64 `json:"loss"`
	ValueLoss         float64 `json:"value_loss"`
	Entropy           float64 `json:"entropy"`
	ExplainedVariance float64 `json:"explained_variance"`
}

func path(dir string) string { return filepath.Join(dir, "checkpoint.json") }

// Load reads the checkpoint in a folder.
func Load(dir string) (*Checkpoint, error) {
	data, err := os.ReadFile(path(dir))
	if err != nil {
		return nil, err
	}
	c, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path(dir), err)
	}
	return c, nil
}

// decode parses a checkpoint, and checks that it can be resumed and exported.
func decode(data []byte) (*Checkpoint, error) {
	c := new(Checkpoint)
	err := json.Unmarshal(data, c)
	// A newer format may well fail to parse, and its number explains more than the parser can.
	if c.Format > Format {
		return nil, fmt.Errorf("its format is %d, and this Berth reads up to %d: upgrade Berth", c.Format, Format)
	}
	if err != nil {
		return nil, err
	}
	if err := errors.Join(c.Best.Check(), c.Current.Check()); err != nil {
		return nil, err
	}
	if err := c.Scale.Check(c.Current.In()); err != nil {
		return nil, err
	}
	if len(c.Probe) == 0 || len(c.Probe)%c.Best.In() != 0 {
		return nil, errors.New("its probe does not fit its network")
	}
	return c, nil
}

// CurveFile is the name of the learning curve in a run's folder.
const CurveFile = "curve.csv"

// Exists reports whether a folder has a checkpoint.
func Exists(dir string) bool {
	_, err := os.Stat(path(dir))
	return err == nil
}

// Save replaces the checkpoint and the learning curve in a folder, each atomically.
func (c *Checkpoint) Save(dir string) error {
	data, err := json.Marshal(c)
	if err != nil {
		return fmt.Errorf("encoding the checkpoint: %w", err)
	}
	if err := renameio.WriteFile(path(dir), data, 0o644); err != nil {
		return err
	}
	var curve bytes.Buffer
	if err := csv.NewWriter(&curve).WriteAll(c.curveRows()); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, CurveFile), curve.Bytes(), 0o644)
}

// curveRows is the learning curve as a table, with a heading.
func (c *Checkpoint) curveRows() [][]string {
	const digits = 6
	rows := [][]string{{
		"learner", "steps", "seconds", "validation_cost",
		"training_cost", "loss", "value_loss", "entropy", "explained_variance",
	}}
	for _, p := range c.Curve {
		row := []string{p.Learner, strconv.FormatInt(p.Steps, 10)}
		values := []float64{p.Seconds, p.Validation, p.Cost, p.Loss, p.ValueLoss, p.Entropy, p.ExplainedVariance}
		for _, value := range values {
			row = append(row, strconv.FormatFloat(value, 'g', digits, 64))
		}
		rows = append(rows, row)
	}
	return rows
}
