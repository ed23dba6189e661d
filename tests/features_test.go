package tests

import (
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/env/workload"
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

// columnSums plays twelve episodes by a heuristic, and returns the sum of each column.
func columnSums(t *testing.T, s scenario.Scenario, schema *feature.Schema) []float64 {
	source, name := s.Training(), s.Rules().Heuristic
	switch schema {
	case feature.PackV1:
		source = func(seed uint64) (scenario.Episode, error) { return recordedPackEpisode(seed), nil }
	case feature.PackV2:
		source = recordedPackEpisodeWithMoves
		name = baselines.ExpectedTime
	case feature.ColocateV1:
		source = must(s.Load(scenario.Input{})).Source
	case feature.ColocateV2:
		source = must(s.Load(scenario.Input{})).Source
		name = "tight-fit"
	}
	policy := summing{playtest.Baseline(t, s.Rules().Scenario, name), schema, make([]float64, len(schema.Columns))}
	for seed := range uint64(12) {
		must(must(source(seed)).Play(t.Context(), policy, scenario.Options{}))
	}
	return policy.sums
}

// recordedPackEpisode draws what the golden files of pack were recorded on. Its training episodes are free to change.
func recordedPackEpisode(seed uint64) *pack.Episode {
	const hour, day = 3600, 24 * 3600
	r := workload.NewRand(seed, 1)
	size := workload.Size{
		Hosts: r.LogBetween(20, 150), Spare: r.Between(1.4, 3), Turnover: r.LogBetween(3, 16), MaxJobs: 8000,
		Seconds: r.LogBetween(4*hour, 40*day),
	}
	newEpisode := pack.NewEpisode
	if r.Chance(0.2) {
		newEpisode = pack.NewFill
		size = workload.Size{
			Hosts: r.LogBetween(20, 200), Spare: 1, Turnover: 1, MaxJobs: 3000, Seconds: size.Seconds, Endless: true,
		}
	} else if r.Chance(0.08) {
		size.Spare = r.Between(1, 1.2)
	}
	known := pack.Knowledge{NoAges: r.Chance(0.3), Unlisted: r.Chance(0.12), RunsFull: size.Endless}
	if r.Chance(0.55) {
		known.Timed = workload.Pick(r, 1, 1, 1, 0.95, 0.6)
		known.Noise = workload.Pick(r, 0, 0.25, 0.5, 0.5, 0.5, 1)
	}
	known.Lifetimes = !known.NoAges && !known.Unlisted && r.Chance(0.7)
	fleet, trace := workload.Generate(seed, size)
	return newEpisode(fleet, trace, known, seed)
}

func recordedPackEpisodeWithMoves(seed uint64) (scenario.Episode, error) {
	return recordedPackEpisode(seed).WithMoves(cluster.Optional{Value: 1, Known: seed%2 == 0}), nil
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
