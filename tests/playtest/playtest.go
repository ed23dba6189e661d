// Package playtest plays episodes for the tests of scenarios, and checks their figures.
package playtest

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
)

// Baseline returns a scenario's heuristic.
func Baseline(t testing.TB, scenarioName, name string) decide.Policy {
	t.Helper()
	baseline, ok := baselines.Find(scenarioName, name)
	if !ok {
		t.Fatalf("the scenario %s has no baseline %q", scenarioName, name)
	}
	return baseline.New(1)
}

// Outcome is a play's result, and the sum of its rewards.
type Outcome struct {
	*scenario.Result
	Rewards float64
}

// Play plays an episode as for a report.
func Play(t testing.TB, episode scenario.Episode, policy decide.Policy) (outcome Outcome) {
	t.Helper()
	options := scenario.Options{Report: true, Reward: func(reward float64) { outcome.Rewards += reward }}
	result, err := episode.Play(t.Context(), policy, options)
	if err != nil {
		t.Fatal(err)
	}
	outcome.Result = result
	return outcome
}

// Draw returns the episode of a seed.
func Draw(t testing.TB, source scenario.Source, seed uint64) scenario.Episode {
	t.Helper()
	episode, err := source(seed)
	if err != nil {
		t.Fatal(err)
	}
	return episode
}

// Figures is the values of some metrics.
type Figures map[scenario.Measure]float64

// Expect checks that a result has these figures, and that each one's series adds up to it.
func Expect(t testing.TB, result *scenario.Result, figures Figures) {
	t.Helper()
	for measure, want := range figures {
		got := result.Metric(measure.Name)
		if got.Measure != measure {
			t.Errorf("%s is not reported", measure.Name)
		}
		Near(t, measure.Name, got.Value, want)
		if got.Series != nil {
			Near(t, "the sum of the series of "+measure.Name, floats.Sum(got.Series), want)
		}
	}
}

// Near checks that two numbers differ by no more than rounding does.
func Near(t testing.TB, what string, got, want float64) {
	t.Helper()
	const rounding = 1e-9
	if math.IsNaN(got) || math.Abs(got-want) > rounding {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// Refused checks that an error has some words in it.
func Refused(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}
