// Package dump writes a policy's decisions with their features, to train a model elsewhere.
package dump

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/plan"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/models"
)

// Request says which decisions to write.
type Request struct {
	Rules  *rules.Set
	Source scenario.Source
	Policy evaluate.Policy
	// The seeds are FirstSeed and those after it.
	FirstSeed uint64
	Seeds     int
}

// schema is the features of the policy if it is a model that scores row by row, and otherwise the latest.
func (p *Request) schema() *feature.Schema {
	model, isModel := decide.As[*models.Model](p.Policy.New(p.FirstSeed))
	if isModel && !model.Schema.Flat() {
		return model.Schema
	}
	return p.Rules.Schema()
}

// leadingColumns come before the features in each row.
var leadingColumns = []string{"episode", "decision", "chosen", "score", "reward"}

// Write writes a CSV row for each candidate of each decision that the policy scored.
// A decision's reward is all that came before the next.
func Write(ctx context.Context, out io.Writer, p Request) error {
	_, assigns := decide.As[plan.Assigner](p.Policy.New(p.FirstSeed))
	if assigns && p.Rules.Placing == nil {
		return fmt.Errorf("policy %q gives every task a host at once, which the features of a dump cannot describe",
			p.Policy.Name)
	}
	schema := p.schema()
	rows := csv.NewWriter(out)
	if err := rows.Write(slices.Concat(leadingColumns, schema.Columns)); err != nil {
		return err
	}
	for i := range p.Seeds {
		seed := p.FirstSeed + uint64(i)
		episode, err := p.Source(seed)
		if err != nil {
			return err
		}
		w := &writer{Policy: p.Policy.New(seed), schema: schema, out: rows, seed: seed}
		if _, err := episode.Play(ctx, w, scenario.Options{Reward: w.pay}); err != nil {
			return err
		}
		if err := w.flush(); err != nil {
			return err
		}
	}
	rows.Flush()
	return rows.Error()
}

// writer is a policy that writes down another's decisions. It holds each until its reward is known.
type writer struct {
	decide.Policy
	schema *feature.Schema
	out    *csv.Writer
	seed   uint64

	// These describe the decision that is held.
	decision int
	features feature.Matrix
	scores   []float32
	reward   float64
}

// Unwrap implements decide.Wrapper.
func (w *writer) Unwrap() decide.Policy { return w.Policy }

// Positional implements decide.Positional. The rows are to train a model, which sees one of identical empty hosts.
func (*writer) Positional() bool { return false }

// Shortlist implements decide.Selective. It keeps the actions that the policy considers and the schema describes.
func (w *writer) Shortlist(in *feature.Input) []cluster.Action {
	narrowed := *in
	if selective, ok := decide.As[decide.Selective](w.Policy); ok {
		narrowed.Actions = selective.Shortlist(in)
	}
	if w.schema.Shortlist == nil {
		return narrowed.Actions
	}
	return w.schema.Shortlist(&narrowed)
}

// Score implements decide.Policy.
func (w *writer) Score(ctx context.Context, d *decide.Decision, scores []float32) error {
	if err := w.flush(); err != nil {
		return err
	}
	if err := w.Policy.Score(ctx, d, scores); err != nil {
		return err
	}
	w.schema.Encode(&w.features, &d.Input)
	w.scores = append(w.scores, scores...)
	return nil
}

func (w *writer) pay(reward float64) { w.reward += reward }

// flush writes the decision that is held, if there is one.
func (w *writer) flush() error {
	if len(w.scores) == 0 {
		return nil
	}
	episode, decision := strconv.FormatUint(w.seed, 10), strconv.Itoa(w.decision)
	best := decide.Best(w.scores)
	for i, score := range w.scores {
		chosen := "0"
		if i == best {
			chosen = "1"
		}
		row := []string{episode, decision, chosen, text(score), text(float32(w.reward))}
		for _, value := range w.features.Row(i) {
			row = append(row, text(value))
		}
		if err := w.out.Write(row); err != nil {
			return err
		}
	}
	w.decision++
	w.scores = w.scores[:0]
	w.reward = 0
	return nil
}

func text(x float32) string { return strconv.FormatFloat(float64(x), 'g', -1, 32) }
