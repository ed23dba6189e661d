package why

import (
	"math"
	"slices"
	"testing"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/feature"
)

func TestShapleyValuesByHand(t *testing.T) {
	// Player 0 has a left glove, and the other two a right one each. A pair is worth 6.
	worth := []float32{0b011: 6, 0b101: 6, 0b111: 6}
	for player, want := range []float64{4, 1, 1} {
		if got := shapley(worth, player, 3); math.Abs(float64(got)-want) > 1e-6 {
			t.Errorf("player %d gets %v", player, got)
		}
	}
}

// contest has a small, full, dear host and a large, cheap one, which differ in three columns by 1.
func contest() *Contest {
	return &Contest{
		Resources: []string{"cpu"},
		Schema:    &feature.Schema{Name: "pack", Columns: []string{"left_first", "cost", "oldest", "fleet_first"}},
		Winner: Host{
			ID: "a", Capacity: cluster.Vector{8000}, Free: cluster.Vector{2000}, Price: cluster.Some(2),
			OldestAge: cluster.Some(3 * 24 * 3600), Row: []float32{1, 1, 1, 5},
		},
		RunnerUp: Host{
			ID: "b", Capacity: cluster.Vector{16000}, Free: cluster.Vector{12000}, Price: cluster.Some(0.5),
			OldestAge: cluster.Some(600), Row: []float32{0, 0, 0, 5},
		},
	}
}

func linear(weights ...float32) Scorer {
	return func(m *feature.Matrix, scores []float32) error {
		for i := range scores {
			for column, weight := range weights {
				scores[i] += weight * m.Row(i)[column]
			}
		}
		return nil
	}
}

func TestTheCausesAreWhatMovedTheScore(t *testing.T) {
	const (
		full = "how full it would be (75% of cpu; against 25% of cpu)"
		cost = "what it costs (2 an hour for 8 cpu; against 0.5 an hour for 16 cpu)"
		stay = "how long it stays on (a task that has run for 3.0 days; against a task that has run for 10 minutes)"
	)
	for want, model := range map[string]Scorer{
		full + ".": linear(1, 0.1, -0.1, 100),
		stay + ".": linear(0, 0, 1, 0),
		stay + ", and also for " + full + ". It lost points for " + cost + ".": linear(1, -2, 3, 0),
	} {
		if got := contest().ByModel(model); got != `"a" won over "b" mainly for `+want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestEveryAspectOfAPackHostHasColumns(t *testing.T) {
	c := contest()
	c.Schema = feature.PackV2
	byAspect := map[aspect][]string{}
	for _, column := range c.Schema.Columns {
		byAspect[c.aspectOf(column)] = append(byAspect[c.aspectOf(column)], column)
	}
	for want, columns := range map[aspect][]string{
		fullness:  {"left_first", "left_least", "large_after"},
		beingOn:   {"opens"},
		price:     {"cost", "cost_of_task"},
		size:      {"size", "takes_rare", "spends_first"},
		stranding: {"stranded_rare", "strands_first", "unasked_rare", "adds_fragments", "card_left"},
		staying:   {"oldest", "total_age", "until_empty", "extends", "lifetime_over_end", "all_timed"},
		position:  {"order"},
	} {
		if slices.ContainsFunc(columns, func(column string) bool { return !slices.Contains(byAspect[want], column) }) {
			t.Errorf("aspect %d has %q, and should have %q", want, byAspect[want], columns)
		}
	}
}

func TestEveryHeuristicThatPlacesHasItsRule(t *testing.T) {
	for _, b := range baselines.All {
		if _, known := heuristics[b.Name]; !known && b.Scenario != "consolidate" {
			t.Errorf("%s has none", b.Name)
		}
	}
}
