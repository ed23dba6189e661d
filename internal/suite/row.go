package suite

import (
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/internal/evaluate"
)

// Row is one trace on one fleet.
type Row struct {
	Trace string `json:"trace"`
	Hosts int    `json:"hosts"`
	Fleet string `json:"fleet"`
	// Mode is "fill", or the run times that are known in steady state: "none" or "noisy".
	Mode string `json:"mode"`
	// Waste is each policy's percentage: of the scarcest resource stranded, or of host-hours over the lower bound.
	Waste map[string]float64 `json:"waste_percent"`
	// Rejected is each policy's percentage of jobs rejected in steady state.
	Rejected   map[string]float64 `json:"rejected_percent,omitempty"`
	BoundHours float64            `json:"lower_bound_host_hours,omitempty"`

	// rival is the best of the other policies, or "" if each of them rejects more jobs than the first.
	rival string
	// behindPercent is how much worse the first policy is than the rival or, with none, than the lower bound.
	behindPercent float64
}

// toleratedRejections is the share of all jobs that a rival may reject beyond what the policy under test does.
const toleratedRejections = 0.001

// measured returns the row with the figures of a comparison.
func (row Row) measured(c *evaluate.Comparison) Row {
	row.Waste = map[string]float64{}
	row.Rejected = map[string]float64{}
	var results []*evaluate.Result
	for i := range c.Results {
		results = append(results, &c.Results[i])
		row.record(&c.Results[i])
	}
	own := results[0]
	if rival := c.BestRival(results[1:], c.Undone(own)+toleratedRejections*own.Mean(pack.Tasks)); rival != nil {
		row.rival = rival.Policy
	}
	// The gap is a share of the rival's host-hours or, in a fill, of what the rival allocated.
	base := 100 + row.Waste[row.rival]
	if row.Mode == fillMode {
		base = 100 - row.Waste[row.rival]
	}
	row.behindPercent = 100 * (row.Waste[own.Policy] - row.Waste[row.rival]) / base
	return row
}

// record adds one policy's figures.
func (row *Row) record(r *evaluate.Result) {
	if row.Mode == fillMode {
		row.Waste[r.Policy] = r.Mean(pack.StrandedPercent)
		return
	}
	row.BoundHours = r.Mean(scenario.LowerBoundHostHours)
	row.Waste[r.Policy] = 100 * (r.Mean(scenario.HostHours) - row.BoundHours) / max(row.BoundHours, 1e-9)
	row.Rejected[r.Policy] = 100 * r.Mean(pack.Rejections) / r.Mean(pack.Tasks)
}
