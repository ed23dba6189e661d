package tests

import (
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/scenarios"
)

// summing plays by a heuristic and adds up each column of a schema.
type summing struct {
	decide.Policy
	schema *feature.Schema
	sums   []float64
}

func (s summing) Unwrap() decide.Policy { return s.Policy }

func (s summing) Score(ctx context.Context, d *decide.Decision, scores []float32) error {
	m := d.Features(s.schema)
	for i, value := range m.Data {
		s.sums[i%m.Width] += float64(value)
	}
	return s.Policy.Score(ctx, d, scores)
}

// A model is only as good as the match between its features in training and in service. If a
// change to the features fails this test, raise the schema's version and retrain. If a change to a
// generator or a heuristic fails it, delete the golden file. Either way the next run writes it.
func TestFeaturesChangeOnlyWithTheirVersion(t *testing.T) {
	for name, s := range scenarios.New() {
		schema := s.Rules().Schema()
		heuristic, _ := baselines.Find(name, s.Rules().Heuristic)
		policy := summing{heuristic.New(1), schema, make([]float64, len(schema.Columns))}
		for seed := range uint64(12) {
			must(must(s.Training()(seed)).Play(t.Context(), policy, scenario.Options{}))
		}
		path := fmt.Sprintf("testdata/%s-v%d.golden", schema.Name, schema.Version)
		golden, err := os.ReadFile(path)
		if err != nil {
			for i, column := range schema.Columns {
				golden = fmt.Appendf(golden, "%s %.7g\n", column, policy.sums[i])
			}
			t.Errorf("wrote %s: %v", path, os.WriteFile(path, golden, 0o644))
		}
		lines := strings.Split(strings.TrimSpace(string(golden)), "\n")
		if len(lines) != len(schema.Columns) {
			t.Fatalf("%s has %d columns, and the schema %d", path, len(lines), len(schema.Columns))
		}
		for i, line := range lines {
			var column string
			var want float64
			must(fmt.Sscan(line, &column, &want))
			if column != schema.Columns[i] || !(math.Abs(policy.sums[i]-want) <= 1e-5*math.Abs(want)) {
				t.Errorf("%s: %s sums to %.7g, and was %s", path, schema.Columns[i], policy.sums[i], line)
			}
		}
	}
}
