package evaluate

import (
	"fmt"
	"slices"

	"github.com/berth/berth/internal/output"
)

// Tables implements output.Result.
func (c *Comparison) Tables() []output.Table {
	means := output.Table{Notes: c.Notes, Header: append([]string{"policy"}, c.Names...)}
	for _, r := range c.Results {
		row := []any{r.Policy}
		for _, name := range c.Names {
			row = append(row, r.Metrics[name])
		}
		means.Rows = append(means.Rows, row)
	}
	varied := slices.DeleteFunc(slices.Clone(c.Names), func(name string) bool {
		return !slices.ContainsFunc(c.Results, func(r Result) bool { return r.Differences[name].Mean != 0 })
	})
	if len(varied) == 0 {
		return []output.Table{means}
	}
	differences := output.Table{
		Notes:  []string{fmt.Sprintf("Difference from %s, with paired 95%% intervals over %s:", c.Against, c.Intervals)},
		Header: append([]string{"policy"}, varied...),
	}
	against := c.Find(c.Against)
	for _, r := range c.Results {
		if r.Differences != nil {
			row := []any{r.Policy}
			for _, name := range varied {
				row = append(row, r.Differences[name].Text(against.Metrics[name]))
			}
			differences.Rows = append(differences.Rows, row)
		}
	}
	return []output.Table{means, differences}
}

// Text words a difference: as a percentage of base, unless base is too small for that to mean much.
func (d Difference) Text(base float64) string {
	scale, form, unit := 1.0, "%.3g", ""
	if base > 0 && d.Mean < 10*base {
		scale, form, unit = 100/base, "%.2f", "%"
	}
	text := fmt.Sprintf("%+"+form[1:], d.Mean*scale) + unit
	if d.Interval != nil {
		text += fmt.Sprintf(" ± "+form, (d.Interval[1]-d.Mean)*scale)
	}
	return text
}

// CSV implements output.Result.
func (c *Comparison) CSV() output.Table {
	t := c.Tables()[0]
	for _, name := range c.Names {
		t.Header = append(t.Header, name+"_difference", name+"_low_95", name+"_high_95")
		for i, r := range c.Results {
			cells := []any{r.Differences[name].Mean, "", ""}
			if interval := r.Differences[name].Interval; interval != nil {
				cells[1], cells[2] = interval[0], interval[1]
			}
			t.Rows[i] = append(t.Rows[i], cells...)
		}
	}
	return t
}
