package rules

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// DefaultLengthWeight is the DDPG paper's ω.
const DefaultLengthWeight = 0.5

// Dispatch sends each task to the queue of a VM. lengthWeight is the weight of length, against the deadline, in the
// order of tasks that come together.
func Dispatch(lengthWeight float64) *Set {
	return &Set{
		Scenario:  "dispatch",
		Schemas:   []*feature.Schema{feature.DispatchV1},
		Papers:    []FlatSchema{feature.DDPG},
		Heuristic: "earliest-finish",
		Usual:     "round-robin",
		Placing:   dispatch{lengthWeight},
		Batch:     (*decide.Placer).Batch,
		Timed:     true,
	}
}

type dispatch struct{ lengthWeight float64 }

func (dispatch) Validate(in *feature.Input) error {
	return cmp.Or(missing(in, speed, backlog, length), typed(in))
}

// Order puts short and urgent tasks first. A task with no deadline counts as having the latest.
func (r dispatch) Order(_ context.Context, d *decide.Decision, _ decide.Policy, keys []float64) error {
	now := d.State.Now
	longest, latest := math.SmallestNonzeroFloat64, math.SmallestNonzeroFloat64
	for _, t := range d.Waiting {
		longest = max(longest, t.Work.Length.Value)
		latest = max(latest, t.Work.Deadline.Or(now)-now)
	}
	for i, t := range d.Waiting {
		keys[i] = r.lengthWeight * t.Work.Length.Value / longest
		if t.Work.Deadline.Known {
			keys[i] += (1 - r.lengthWeight) * (t.Work.Deadline.Value - now) / latest
		} else {
			keys[i] = keys[i] + 1 - r.lengthWeight
		}
	}
	return nil
}

// Candidates offers nothing for a task that would miss its deadline even on its best host with no wait.
func (dispatch) Candidates(d *decide.Decision, t *cluster.Task) {
	allowed := timeLeft(d.State, t)
	for _, h := range d.State.Hosts() {
		if d.State.Service(t, h) <= allowed && d.Filter.Fits(h) {
			d.OfferEveryHost()
			return
		}
	}
}

func timeLeft(s *cluster.State, t *cluster.Task) float64 {
	return t.Work.Deadline.Or(math.Inf(1)) - s.Now
}

func (dispatch) Start(s *cluster.State, o decide.Outcome) { enqueue(s, o) }

func (dispatch) Explain(d *decide.Decision, t *cluster.Task) (decide.Status, string) {
	fastest := math.Inf(1)
	for _, a := range d.Filter.Feasible(nil, false) {
		fastest = min(fastest, d.State.Service(t, a.Host))
	}
	if math.IsInf(fastest, 1) {
		return fitsNowhere(d)
	}
	const words = "refused: cannot meet its deadline: it is %.4g s away, and the fastest host needs %.4g s"
	return decide.Refused, fmt.Sprintf(words, timeLeft(d.State, t), fastest)
}
