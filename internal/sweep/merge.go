package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/output"
)

// Merged is the results of every run.
type Merged struct {
	Runs []Outcome `json:"runs"`
	// OverSeeds is there if the sweep varies a seed.
	OverSeeds []Mean `json:"over_seeds,omitempty"`

	varied []string
}

// Outcome is one run. Run is also the name of its folder.
type Outcome struct {
	Run      string            `json:"run"`
	Settings map[string]string `json:"settings"`
	Results  []evaluate.Result `json:"results"`
}

// Merge reads every run's result. One that is missing is an error, so that no table is short in silence.
func (s *Sweep) Merge(dir string) (*Merged, error) {
	m := &Merged{varied: slices.Sorted(maps.Keys(s.Vary))}
	s.findFolders(dir)
	var missing []string
	for _, r := range s.runs {
		outcome, err := r.outcome(dir)
		if errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, r.name)
		} else if err != nil {
			return nil, err
		}
		m.Runs = append(m.Runs, outcome)
	}
	if missing != nil {
		const words = "%d of %d runs have no result in %s, such as %s: run the sweep again to finish them"
		return nil, fmt.Errorf(words, len(missing), len(s.runs), dir, missing[0])
	}
	m.OverSeeds = m.means()
	return m, nil
}

func (r *run) outcome(dir string) (Outcome, error) {
	outcome := Outcome{Run: r.name, Settings: r.settings}
	text, err := os.ReadFile(r.result(dir))
	if err != nil {
		return outcome, err
	}
	if err := json.Unmarshal(text, &outcome); err != nil {
		return outcome, fmt.Errorf("%s: %w", r.result(dir), err)
	}
	return outcome, nil
}

// Tables implements output.Result.
func (m *Merged) Tables() []output.Table {
	if len(m.OverSeeds) == 0 {
		return []output.Table{m.CSV()}
	}
	return []output.Table{m.CSV(), m.meansTable()}
}

// CSV implements output.Result. It has a row for each policy of each run.
func (m *Merged) CSV() output.Table {
	metrics := m.metrics()
	t := output.Table{Header: slices.Concat([]string{"run"}, m.varied, []string{"result_of"}, metrics)}
	for _, o := range m.Runs {
		lead := []any{o.Run}
		for _, key := range m.varied {
			lead = append(lead, o.Settings[key])
		}
		for _, r := range o.Results {
			t.Rows = append(t.Rows, slices.Concat(lead, []any{r.Policy}, cells(r, metrics)))
		}
	}
	return t
}

// metrics names every metric that any run has.
func (m *Merged) metrics() []string {
	seen := map[string]float64{}
	for _, o := range m.Runs {
		for _, r := range o.Results {
			maps.Copy(seen, r.Metrics)
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// cells leaves a cell empty where a result lacks a metric, as when a sweep varies the scenario.
func cells(r evaluate.Result, metrics []string) (row []any) {
	for _, name := range metrics {
		if value, ok := r.Metrics[name]; ok {
			row = append(row, value)
		} else {
			row = append(row, "")
		}
	}
	return row
}
