package models

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/models/ort"
)

const (
	// trialRows is the size of the input on which a model is timed.
	trialRows = 1000
	// maxTrial is the most that scoring it may take: about 500 times the shipped models' time.
	maxTrial = 20 * time.Millisecond
	// warmUps is how many of a trial's first runs are not timed.
	warmUps = 2
)

// Trial loads a model and runs it on inputs of several sizes. A fault in ONNX Runtime ends the
// process, so a server calls this in a process of its own.
func Trial(ctx context.Context, library ort.Library, name string, file []byte) (err error) {
	m, err := Load(ctx, library, name, file)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	sizes := []int{1, 2, trialRows, trialRows, trialRows}
	if m.Schema.Flat() { // it takes only one size
		sizes = slices.Repeat([]int{m.Schema.Rows}, len(sizes))
	}
	rng := rand.New(rand.NewPCG(1, 1))
	times := make([]time.Duration, len(sizes))
	for i, rows := range sizes {
		times[i], err = m.timeRun(randomInput(rng, rows, len(m.Schema.Columns)))
		if err != nil {
			return err
		}
	}
	if fastest := slices.Min(times[warmUps:]); fastest > maxTrial {
		return fmt.Errorf("model %q is too slow: %d rows took %s, and the limit is %s",
			name, sizes[warmUps], fastest.Round(time.Millisecond), maxTrial)
	}
	return nil
}

// randomInput returns features from 0 to 1, of which about half are exactly zero.
func randomInput(rng *rand.Rand, rows, width int) *feature.Matrix {
	input := &feature.Matrix{Rows: rows, Width: width, Data: make([]float32, rows*width)}
	for i := range input.Data {
		input.Data[i] = rng.Float32() * float32(rng.IntN(2))
	}
	return input
}

// timeRun scores an input once, and returns how long that took. Every score must be finite.
func (m *Model) timeRun(input *feature.Matrix) (time.Duration, error) {
	scores := make([]float32, input.Rows)
	began := time.Now()
	if err := m.Network.Run(input, scores); err != nil {
		return 0, fmt.Errorf("model %q failed a trial run on %d rows: %w", m.Name(), input.Rows, err)
	}
	took := time.Since(began)
	for _, score := range scores {
		if math.IsNaN(float64(score)) || math.IsInf(float64(score), 0) {
			return 0, fmt.Errorf("model %q gave a score that is not finite in a trial run", m.Name())
		}
	}
	return took, nil
}
