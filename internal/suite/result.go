package suite

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/internal/output"
)

// Result is every row.
type Result struct {
	HeldOut  bool     `json:"held_out"`
	Policies []string `json:"policies"`
	Rows     []Row    `json:"rows"`
	// Left names the steady rows that were left out, since their trace is too small for their fleet.
	Left []string `json:"left_out"`
}

// Behind is the percentage by which the first policy is worse than the row's best other, in
// host-hours or in the resource allocated, and that other. A policy that rejects more jobs than the
// first has done less work, and so is no rival.
func (r *Result) Behind(row Row) (percent float64, best string) {
	own, sign := r.Policies[0], 1.0
	if row.Mode == "fill" {
		sign = -1
	}
	for _, name := range r.Policies[1:] {
		if row.Rejected[name] <= row.Rejected[own]+0.1 && (best == "" || row.Waste[name] < row.Waste[best]) {
			best = name
		}
	}
	return 100 * (row.Waste[own] - row.Waste[best]) / (100 + sign*row.Waste[best]), best
}

// CSV implements output.Result.
func (r *Result) CSV() output.Table {
	t := output.Table{Header: slices.Concat([]string{"trace", "hosts", "fleet", "mode", "lower_bound_host_hours"}, r.Policies, []string{"rejected_percent", "behind_best_percent"})}
	for _, row := range r.Rows {
		cells := []any{row.Trace, row.Hosts, row.Fleet, row.Mode, row.BoundHours}
		for _, name := range r.Policies {
			cells = append(cells, math.Round(100*row.Waste[name])/100)
		}
		behind, _ := r.Behind(row)
		t.Rows = append(t.Rows, append(cells, math.Round(100*row.Rejected[r.Policies[0]])/100, math.Round(100*behind)/100))
	}
	return t
}

// Tables implements output.Result.
func (r *Result) Tables() []output.Table {
	rows := r.CSV()
	rows.Notes = []string{
		map[bool]string{true: "The later parts of the traces, held out of all selection.", false: "The earlier parts of the traces, for selection."}[r.HeldOut],
		"Figures are percentages: stranded in fill rows, and otherwise host-hours over the lower bound."}
	if r.Left != nil {
		rows.Notes = append(rows.Notes, "Too small for a steady row: "+strings.Join(r.Left, "; ")+".")
	}
	means := output.Table{Notes: []string{"Means over the traces:"}, Header: append([]string{"fleet", "mode"}, r.Policies...)}
	groups := map[[2]string]map[string][]Row{}
	var behind []string
	for _, row := range r.Rows {
		key := [2]string{row.Fleet, row.Mode}
		if groups[key] == nil {
			groups[key] = map[string][]Row{}
		}
		groups[key][row.Trace] = append(groups[key][row.Trace], row)
		if percent, best := r.Behind(row); percent > 1 && best != "" {
			behind = append(behind, fmt.Sprintf("  %s, %d %s hosts, %s: %.1f%% behind %s", row.Trace, row.Hosts, row.Fleet, row.Mode, percent, best))
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(groups), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		cells := []any{key[0], key[1]}
		for _, name := range r.Policies {
			mean := 0.0
			for _, trace := range slices.Sorted(maps.Keys(groups[key])) {
				for _, row := range groups[key][trace] {
					mean += row.Waste[name] / float64(len(groups[key][trace])*len(groups[key]))
				}
			}
			cells = append(cells, math.Round(100*mean)/100)
		}
		means.Rows = append(means.Rows, cells)
	}
	verdict := fmt.Sprintf("%s is more than 1%% behind the best other policy in %d of %d rows.", r.Policies[0], len(behind), len(r.Rows))
	return []output.Table{rows, means, {Notes: append([]string{verdict}, behind...)}}
}
