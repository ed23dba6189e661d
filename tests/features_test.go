package tests

import (
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/scenarios"
	"github.com/berth/berth/tests/playtest"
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

// columnSums plays a scenario's first training episodes by its heuristic, and returns the sum of each column.
func columnSums(t *testing.T, s scenario.Scenario, schema *feature.Schema) []float64 {
	heuristic := playtest.Baseline(t, s.Rules().Scenario, s.Rules().Heuristic)
	policy := summing{heuristic, schema, make([]float64, len(schema.Columns))}
	for seed := range uint64(12) {
		must(must(s.Training()(seed)).Play(t.Context(), policy, scenario.Options{}))
	}
	return policy.sums
}

// checkSums compares a schema's sums with its golden file. A new version has none: it is written, and the test fails
// so that a person looks at it.
func checkSums(t *testing.T, schema *feature.Schema, sums []float64) {
	path := fmt.Sprintf("testdata/%s-v%d.golden", schema.Name, schema.Version)
	golden, err := os.ReadFile(path)
	if err != nil {
		for i, column := range schema.Columns {
			golden = fmt.Appendf(golden, "%s %.7g\n", column, sums[i])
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
		near := math.Abs(sums[i]-want) <= 1e-5*math.Abs(want) // false for NaN
		if column != schema.Columns[i] || !near {
			t.Errorf("%s: %s sums to %.7g, and was %s", path, schema.Columns[i], sums[i], line)
		}
	}
}

// Users' stored models need each version of the features exactly as it was. So a golden file is never rewritten,
// and a better feature goes into a new version.
func TestFeaturesChangeOnlyWithTheirVersion(t *testing.T) {
	for _, s := range scenarios.New() {
		for _, schema := range s.Rules().Schemas {
			checkSums(t, schema, columnSums(t, s, schema))
		}
	}
}
