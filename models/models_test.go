package models

import (
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/models/ort"
)

func load(t *testing.T, name string) *Model {
	t.Helper()
	file, _ := Shipped(name)
	m, err := Load(t.Context(), ort.Library{}, name, file)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func TestEveryScenarioShipsAModelAndItsConfig(t *testing.T) {
	for _, r := range rules.All {
		if _, ok := Recipe(r.Scenario); !ok || load(t, r.Scenario).Rules != r {
			t.Errorf("%s lacks its config or its model", r.Scenario)
		}
	}
}

func TestConcurrentCallsGetTheSerialResults(t *testing.T) {
	m := load(t, "pack")
	rng := rand.New(rand.NewPCG(1, 1))
	width := len(m.Schema.Columns)
	inputs := make([]feature.Matrix, 64)
	serial := make([][]float32, len(inputs))
	for i := range inputs {
		rows := 1 + i*4999/63 // from 1 to 5,000
		inputs[i] = feature.Matrix{Rows: rows, Width: width, Data: make([]float32, rows*width)}
		serial[i] = make([]float32, rows)
		for j := range inputs[i].Data {
			inputs[i].Data[j] = rng.Float32()
		}
		if err := m.Network.Run(&inputs[i], serial[i]); err != nil {
			t.Fatal(err)
		}
	}
	var callers sync.WaitGroup
	for i := range inputs {
		callers.Go(func() {
			for range 5 {
				scores := make([]float32, inputs[i].Rows)
				if err := m.Network.Run(&inputs[i], scores); err != nil || !slices.Equal(scores, serial[i]) {
					t.Errorf("%d rows differ from the serial run; %v", inputs[i].Rows, err)
				}
			}
		})
	}
	callers.Wait()
}

// By default each session starts a thread for every core but one.
func TestSessionsStartNoThreads(t *testing.T) {
	threads := func() int {
		tasks, _ := os.ReadDir("/proc/self/task")
		return len(tasks)
	}
	load(t, "pack")
	before := threads()
	for range 30 {
		load(t, "pack")
	}
	if after := threads(); after > before+8 {
		t.Errorf("30 sessions took the threads from %d to %d", before, after)
	}
}
