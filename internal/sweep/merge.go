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
	var missing []string
	for _, r := range s.runs {
		o := Outcome{Run: r.name, Settings: r.settings}
		text, err := os.ReadFile(r.result(dir))
		if errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, r.name)
		} else if err != nil {
			return nil, err
		} else if err := json.Unmarshal(text, &o); err != nil {
			return nil, fmt.Errorf("%s: %w", r.result(dir), err)
		}
		m.Runs = append(m.Runs, o)
	}
	if missing != nil {
		return nil, fmt.Errorf("%d of %d runs have no result in %s, such as %s: run the sweep again to finish them", len(missing), len(s.runs), dir, missing[0])
	}
	return m, nil
}

// Tables implements output.Result.
func (m *Merged) Tables() []output.Table { return []output.Table{m.CSV()} }

// CSV implements output.Result.
func (m *Merged) CSV() output.Table {
	seen := map[string]float64{}
	for _, o := range m.Runs {
		for _, r := range o.Results {
			maps.Copy(seen, r.Metrics)
		}
	}
	metrics := slices.Sorted(maps.Keys(seen))
	t := output.Table{Header: slices.Concat([]string{"run"}, m.varied, []string{"result_of"}, metrics)}
	for _, o := range m.Runs {
		for _, r := range o.Results {
			row := []any{o.Run}
			for _, key := range m.varied {
				row = append(row, o.Settings[key])
			}
			row = append(row, r.Policy)
			for _, name := range metrics {
				if value, ok := r.Metrics[name]; ok {
					row = append(row, value)
				} else {
					row = append(row, "")
				}
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return t
}
