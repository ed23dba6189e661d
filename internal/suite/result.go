package suite

import (
	"cmp"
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
	// Loop has the rows in which tasks move.
	Loop []LoopRow `json:"loop"`
	// Left names the steady rows that were left out, since their trace is too small for their fleet.
	Left []string `json:"left_out"`
}

func twoDecimals(x float64) float64 { return math.Round(100*x) / 100 }

// CSV implements output.Result.
func (r *Result) CSV() output.Table {
	t := output.Table{Header: slices.Concat(
		[]string{"trace", "hosts", "fleet", "mode", "lower_bound_host_hours"},
		r.Policies,
		[]string{"rejected_percent", "behind_best_percent"},
	)}
	for _, row := range r.Rows {
		cells := []any{row.Trace, row.Hosts, row.Fleet, row.Mode, row.BoundHours}
		for _, name := range r.Policies {
			cells = append(cells, twoDecimals(row.Waste[name]))
		}
		cells = append(cells, twoDecimals(row.Rejected[r.Policies[0]]), twoDecimals(row.behindPercent))
		t.Rows = append(t.Rows, cells)
	}
	return t
}

// Tables implements output.Result.
func (r *Result) Tables() []output.Table {
	rows := r.CSV()
	rows.Notes = r.notes()
	if len(r.Rows) == 0 {
		return append([]output.Table{{Notes: rows.Notes[:1]}}, r.loopTables()...)
	}
	return append([]output.Table{rows, r.means(), {Notes: r.verdict()}}, r.loopTables()...)
}

func (r *Result) notes() []string {
	parts := "The earlier parts of the traces, for selection."
	if r.HeldOut {
		parts = "The later parts of the traces, held out of all selection."
	}
	notes := []string{
		parts,
		"Figures are percentages: stranded in fill rows, and otherwise host-hours over the lower bound.",
	}
	if r.Left != nil {
		notes = append(notes, "Too small for a steady row: "+strings.Join(r.Left, "; ")+".")
	}
	return notes
}

// means has a row for each kind of fleet in each mode.
func (r *Result) means() output.Table {
	header := append([]string{"fleet", "mode"}, r.Policies...)
	t := output.Table{Notes: []string{"Means over the traces:"}, Header: header}
	for _, ofFleet := range groupBy(r.Rows, func(row Row) string { return row.Fleet }) {
		for _, rows := range groupBy(ofFleet, func(row Row) string { return row.Mode }) {
			cells := []any{rows[0].Fleet, rows[0].Mode}
			for _, name := range r.Policies {
				cells = append(cells, twoDecimals(meanWaste(rows, name)))
			}
			t.Rows = append(t.Rows, cells)
		}
	}
	return t
}

// meanWaste gives each trace the same weight, however many rows it has.
func meanWaste(rows []Row, policy string) (mean float64) {
	traces := groupBy(rows, func(row Row) string { return row.Trace })
	for _, ofTrace := range traces {
		for _, row := range ofTrace {
			mean += row.Waste[policy] / float64(len(ofTrace)*len(traces))
		}
	}
	return mean
}

// groupBy returns the rows that share each key, in the order of the keys.
func groupBy[R any, K cmp.Ordered](rows []R, key func(R) K) (groups [][]R) {
	byKey := map[K][]R{}
	for _, row := range rows {
		byKey[key(row)] = append(byKey[key(row)], row)
	}
	for _, k := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, byKey[k])
	}
	return groups
}

// verdict counts and lists the rows in which the policy under test is clearly behind.
func (r *Result) verdict() []string {
	var behind []string
	for _, row := range r.Rows {
		if row.rival != "" && row.behindPercent > 1 {
			behind = append(behind, fmt.Sprintf("  %s, %d %s hosts, %s: %.1f%% behind %s",
				row.Trace, row.Hosts, row.Fleet, row.Mode, row.behindPercent, row.rival))
		}
	}
	count := fmt.Sprintf("%s is more than 1%% behind the best other policy in %d of %d rows.",
		r.Policies[0], len(behind), len(r.Rows))
	return append([]string{count}, behind...)
}
