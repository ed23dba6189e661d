package evaluate

import (
	"fmt"
	"slices"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/output"
)

// Tables implements output.Result.
func (c *Comparison) Tables() []output.Table {
	var varied []scenario.Measure
	for _, m := range c.Measures {
		if slices.ContainsFunc(c.Results, func(r Result) bool { return r.Differences[m.Name].Mean != 0 }) {
			varied = append(varied, m)
		}
	}
	if len(varied) == 0 {
		return []output.Table{c.means()}
	}
	return []output.Table{c.means(), c.differences(varied)}
}

func header(measures []scenario.Measure) []string {
	names := []string{"policy"}
	for _, m := range measures {
		names = append(names, m.Name)
	}
	return names
}

func (c *Comparison) means() output.Table {
	t := output.Table{Notes: c.Notes, Header: header(c.Measures)}
	for _, r := range c.Results {
		row := []any{r.Policy}
		for _, m := range c.Measures {
			row = append(row, r.Mean(m))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (c *Comparison) differences(measures []scenario.Measure) output.Table {
	note := fmt.Sprintf("Difference from %s, with paired 95%% intervals over %s:", c.Against, c.Intervals)
	t := output.Table{Notes: []string{note}, Header: header(measures)}
	against := c.Find(c.Against)
	for _, r := range c.Results {
		if r.Differences == nil {
			continue
		}
		row := []any{r.Policy}
		for _, m := range measures {
			row = append(row, r.Differences[m.Name].Text(against.Mean(m)))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// CSV implements output.Result.
func (c *Comparison) CSV() output.Table {
	t := c.means()
	for _, m := range c.Measures {
		t.Header = append(t.Header, m.Name+"_difference", m.Name+"_low_95", m.Name+"_high_95")
		for i, r := range c.Results {
			if d := r.Differences[m.Name]; d.Interval != nil {
				t.Rows[i] = append(t.Rows[i], d.Mean, d.Interval[0], d.Interval[1])
			} else {
				t.Rows[i] = append(t.Rows[i], d.Mean, "", "")
			}
		}
	}
	return t
}
