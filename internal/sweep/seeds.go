package sweep

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/output"
)

// Mean is one policy's results over the runs that differ only in their seeds.
type Mean struct {
	// Settings has the others that vary.
	Settings map[string]string   `json:"settings"`
	Policy   string              `json:"policy"`
	Runs     int                 `json:"runs"`
	Metrics  map[string]Estimate `json:"metrics"`
}

// Estimate is a mean, and half the width of its 95% interval.
type Estimate struct {
	Mean      float64 `json:"mean"`
	HalfWidth float64 `json:"half_width_95"`
}

// variedButSeeds names the settings that vary and are not seeds.
func (m *Merged) variedButSeeds() []string {
	isSeed := func(key string) bool { return key == "seed" || key == "first-seed" }
	return slices.DeleteFunc(slices.Clone(m.varied), isSeed)
}

// means returns none unless some runs differ only in their seeds.
func (m *Merged) means() (means []Mean) {
	var values []map[string][]float64 // for each mean, by metric
	places, varied := map[string]int{}, m.variedButSeeds()
	for _, o := range m.Runs {
		settings := map[string]string{}
		for _, key := range varied {
			settings[key] = o.Settings[key]
		}
		for _, r := range o.Results {
			group := fmt.Sprintf("%q %q", settings, r.Policy)
			if _, known := places[group]; !known {
				places[group] = len(means)
				means = append(means, Mean{Settings: settings, Policy: r.Policy, Metrics: map[string]Estimate{}})
				values = append(values, map[string][]float64{})
			}
			at := places[group]
			means[at].Runs++
			for name, value := range r.Metrics {
				values[at][name] = append(values[at][name], value)
			}
		}
	}
	for i := range means {
		means[i].estimate(values[i])
	}
	return slices.DeleteFunc(means, func(mean Mean) bool { return mean.Runs < 2 })
}

func (m *Mean) estimate(values map[string][]float64) {
	for name, all := range values {
		if len(all) > 1 {
			m.Metrics[name] = Estimate{Mean: stat.Mean(all, nil), HalfWidth: evaluate.HalfWidth(all)}
		}
	}
}

func (m *Merged) meansTable() output.Table {
	varied, metrics := m.variedButSeeds(), m.metrics()
	t := output.Table{
		Notes:  []string{"Means over the seeds, with 95% intervals."},
		Header: slices.Concat(varied, []string{"result_of", "runs"}, metrics),
	}
	for _, mean := range m.OverSeeds {
		var row []any
		for _, key := range varied {
			row = append(row, mean.Settings[key])
		}
		row = append(row, mean.Policy, mean.Runs)
		for _, name := range metrics {
			cell := ""
			if e, has := mean.Metrics[name]; has {
				cell = output.Number(e.Mean) + " ± " + output.Number(e.HalfWidth)
			}
			row = append(row, cell)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
