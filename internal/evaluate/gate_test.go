package evaluate

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/scenarios"
	"github.com/berth/berth/models"
	"github.com/berth/berth/tests/playtest"
)

// repeating is a scenario whose every training episode is the same.
type repeating struct {
	scenario.Scenario
	episode scripted
}

func (r repeating) Training() scenario.Source {
	return func(uint64) (scenario.Episode, error) { return r.episode, nil }
}

func packModel(name string) *models.Model {
	return &models.Model{Policy: label{name: name}, Rules: rules.Pack, Schema: rules.Pack.Schema(), Version: "v1"}
}

func TestTheGateAllowsOnlyItsTolerance(t *testing.T) {
	for _, test := range []struct {
		name    string
		cost    float64
		active  *models.Model
		refused bool
		want    string
	}{
		{"within the tolerance", 100.4, packModel("old"), false, "+0.40% against that of old v1"},
		{"beyond it", 100.6, packModel("old"), true, "+0.60% against that of old v1, and the gate allows +0.50%"},
		{"with no active model", 100, nil, true, "+25.00% against that of best-fit"},
	} {
		episode := scripted{"new": {cost: test.cost}, "old": {cost: 100}, "best-fit": {cost: 80}}
		var log strings.Builder
		gate := Gate{Scenarios: scenarios.Scenarios{"pack": repeating{episode: episode}}, Tolerance: 0.005, Log: &log}
		err := gate.Judge(t.Context(), packModel("new"), test.active)
		if errors.Is(err, models.ErrRefused) != test.refused || !strings.Contains(fmt.Sprint(err, &log), test.want) {
			t.Errorf("%s: got %v, and the log %q", test.name, err, &log)
		}
	}
}

func TestAPolicyThatCannotBeFoundIsNamed(t *testing.T) {
	catalog, err := models.NewCatalog(t.Context(), models.Config{})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"fcfs":         `unknown policy "fcfs": choose from pack, best-fit`,
		"queue":        `model "queue" is for the scenario queue, not pack`,
		"missing.onnx": "no such file",
	} {
		_, err := Finder{Catalog: catalog}.FindAll(t.Context(), "pack", []string{" best-fit ", name})
		playtest.Refused(t, err, want)
	}
}
