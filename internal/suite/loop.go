package suite

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/output"
)

// moveCosts is what a move costs in the loop's rows, in host-hours.
var moveCosts = []float64{0.25, 1, 4}

// LoopRow is one trace at one cost of a move, with no run times. Its figures are means over equal fleets of several
// sizes, each with its own draw of the trace's jobs.
type LoopRow struct {
	Trace         string  `json:"trace"`
	MoveCostHours float64 `json:"move_cost_hours"`
	// Waste is each policy's host-hours over the lower bound, plus the cost of its moves, in percent of that bound.
	// It has the policy under test, the heuristic that pays for moves, and the autoscalers at their defaults.
	Waste map[string]float64 `json:"waste_percent"`
	// BestRule is the setting of an autoscaler's rule that wastes least in this row, as only hindsight can tell.
	BestRule      string  `json:"best_rule"`
	BestRuleWaste float64 `json:"best_rule_waste_percent"`
}

// loopRows plays a stretch of a trace at each cost of a move.
func (s *source) loopRows(ctx context.Context, o *Options, stretch *workload.Trace) (rows []LoopRow, err error) {
	if len(o.LoopSizes) == 0 {
		return nil, nil
	}
	play := func(policies []evaluate.Policy, moveCost float64) (*evaluate.Comparison, error) {
		load := &scenario.Load{Source: s.loopEpisodes(o.LoopSizes, stretch, moveCost)}
		plan := evaluate.Plan{Load: load, Policies: policies, Seeds: len(o.LoopSizes), Brief: true}
		return evaluate.Compare(ctx, plan)
	}
	heuristic, _ := baselines.Find("pack", baselines.ExpectedTime)
	own := append(o.Policies[:1:1], policiesOf(heuristic)...)
	// The autoscalers know nothing of what a move costs, so one play serves for every cost.
	rules, err := play(policiesOf(baselines.AutoscalerSettings...), 0)
	if err != nil {
		return nil, err
	}
	for _, moveCost := range moveCosts {
		paying, err := play(own, moveCost)
		if err != nil {
			return nil, err
		}
		rows = append(rows, newLoopRow(s.name, moveCost, paying.Results, rules.Results))
	}
	return rows, nil
}

func policiesOf(all ...baselines.Baseline) (policies []evaluate.Policy) {
	for _, b := range all {
		policies = append(policies, evaluate.Policy{Name: b.Name, New: b.New})
	}
	return policies
}

// loopEpisodes has an episode for each size of fleet. The seed is its place among the sizes.
func (s *source) loopEpisodes(sizes []int, stretch *workload.Trace, moveCost float64) scenario.Source {
	peak := stretch.Peak()
	return func(seed uint64) (scenario.Episode, error) {
		fleet := s.fleet(stretch.Resources, sizes[seed], equalFleet)
		scaled := stretch.Scaled(workload.NewRand(seed, drawStream), loadFactor(fleet, peak))
		episode := pack.NewEpisode(fleet, scaled, pack.Knowledge{Lifetimes: true}, seed)
		return episode.WithMoves(cluster.Some(moveCost)), nil
	}
}

func newLoopRow(trace string, moveCost float64, paying, rules []evaluate.Result) LoopRow {
	row := LoopRow{Trace: trace, MoveCostHours: moveCost, Waste: map[string]float64{}, BestRuleWaste: math.Inf(1)}
	for i := range paying {
		row.Waste[paying[i].Policy] = wasteWithMoves(&paying[i], moveCost)
	}
	for i := range rules {
		waste := wasteWithMoves(&rules[i], moveCost)
		if name := baselines.DefaultOf[rules[i].Policy]; name != "" {
			row.Waste[name] = waste
		}
		if waste < row.BestRuleWaste {
			row.BestRule = rules[i].Policy
			row.BestRuleWaste = waste
		}
	}
	return row
}

func wasteWithMoves(r *evaluate.Result, moveCost float64) float64 {
	bound := max(r.Mean(scenario.LowerBoundHostHours), 1e-9)
	return 100 * (r.Mean(scenario.HostHours) + moveCost*r.Mean(pack.Moves) - bound) / bound
}

// loopTables has each row, and then the means over the traces at each cost.
func (r *Result) loopTables() []output.Table {
	if len(r.Loop) == 0 {
		return nil
	}
	names := []string{r.Policies[0], baselines.ExpectedTime}
	for _, b := range baselines.Autoscalers {
		names = append(names, b.Name)
	}
	names = slices.Compact(names)
	header := slices.Concat([]string{"trace", "move_cost_hours"}, names, []string{"best_rule_waste", "best_rule"})
	table := output.Table{
		Notes:  []string{"With moves: host-hours over the lower bound, plus the cost of the moves, in percent of it."},
		Header: header,
	}
	var verdict []string
	for _, rows := range groupBy(r.Loop, func(row LoopRow) float64 { return row.MoveCostHours }) {
		mean := meanLoopRow(rows)
		for _, row := range append(rows, mean) {
			cells := []any{row.Trace, row.MoveCostHours}
			for _, name := range names {
				cells = append(cells, twoDecimals(row.Waste[name]))
			}
			table.Rows = append(table.Rows, append(cells, twoDecimals(row.BestRuleWaste), row.BestRule))
		}
		verdict = append(verdict, loopVerdict(r.Policies[0], rows, mean))
	}
	return []output.Table{table, {Notes: verdict}}
}

func meanLoopRow(rows []LoopRow) LoopRow {
	mean := LoopRow{Trace: "mean", MoveCostHours: rows[0].MoveCostHours, Waste: map[string]float64{}}
	for _, row := range rows {
		mean.BestRuleWaste += row.BestRuleWaste / float64(len(rows))
		for name, waste := range row.Waste {
			mean.Waste[name] += waste / float64(len(rows))
		}
	}
	return mean
}

// loopVerdict compares a policy with the best rules at one cost: on average, and on its worst trace.
func loopVerdict(policy string, rows []LoopRow, mean LoopRow) string {
	gap := func(row LoopRow) float64 { return 100 * (row.Waste[policy]/max(row.BestRuleWaste, 1e-9) - 1) }
	worst := rows[0]
	for _, row := range rows {
		if gap(row) > gap(worst) {
			worst = row
		}
	}
	return fmt.Sprintf("At %g host-hours a move, the waste of %s is %+.1f%% against each trace's best rule, "+
		"and at worst %+.1f%%, on %s.", mean.MoveCostHours, policy, gap(mean), gap(worst), worst.Trace)
}
