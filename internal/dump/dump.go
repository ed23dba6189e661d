// Package dump writes a policy's decisions with their features, to train a model elsewhere.
package dump

import (
	"context"
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/evaluate"
)

// writer is a policy that passes its decisions on. It holds each until its reward is known.
type writer struct {
	decide.Policy
	schema   *feature.Schema
	out      *csv.Writer
	seed     uint64
	decision int
	features feature.Matrix
	scores   []float32
	reward   float64
}

// Write plays so many seeds from the first. It writes a CSV row for each candidate of each decision
// that the policy scored. A decision's reward is all that came before the next.
func Write(ctx context.Context, out io.Writer, schema *feature.Schema, source scenario.Source, policy evaluate.Policy, first uint64, seeds int) error {
	rows := csv.NewWriter(out)
	if err := rows.Write(slices.Concat([]string{"episode", "decision", "chosen", "score", "reward"}, schema.Columns)); err != nil {
		return err
	}
	for seed := first; seed < first+uint64(seeds); seed++ {
		episode, err := source(seed)
		if err != nil {
			return err
		}
		w := &writer{Policy: policy.New(seed), schema: schema, out: rows, seed: seed}
		if _, err := episode.Play(ctx, w, scenario.Options{Reward: func(reward float64) { w.reward += reward }}); err != nil {
			return err
		}
		if err := w.flush(); err != nil {
			return err
		}
	}
	rows.Flush()
	return rows.Error()
}

// Traits has it offered what a model would be, where the policy can score that.
func (w *writer) Traits() decide.Traits {
	return decide.Traits{Ranks: decide.TraitsOf(w.Policy).Ranks, Careful: true}
}

func (w *writer) Score(ctx context.Context, d *decide.Decision, scores []float32) error {
	if err := w.flush(); err != nil {
		return err
	}
	err := w.Policy.Score(ctx, d, scores)
	w.schema.Encode(&w.features, d.State, d.Actions)
	w.scores = append(w.scores, scores...)
	return err
}

func (w *writer) flush() error {
	if len(w.scores) == 0 {
		return nil
	}
	text := func(x float32) string { return strconv.FormatFloat(float64(x), 'g', -1, 32) }
	chosen := decide.Best(w.scores)
	for i, score := range w.scores {
		row := []string{strconv.FormatUint(w.seed, 10), strconv.Itoa(w.decision), "0", text(score), text(float32(w.reward))}
		if i == chosen {
			row[2] = "1"
		}
		for _, value := range w.features.Row(i) {
			row = append(row, text(value))
		}
		if err := w.out.Write(row); err != nil {
			return err
		}
	}
	w.decision, w.scores, w.reward = w.decision+1, w.scores[:0], 0
	return nil
}
