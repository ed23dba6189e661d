package reproduce

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/mms"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/queue"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/report"
)

const qtprlSeeds = 10

// qtprlLoads is the servers' utilisation in each experiment.
var qtprlLoads = []float64{0.5, 0.6, 0.7, 0.8, 0.9}

func qtprl(r *run) error {
	r.Paper = "QTPRL: one M/M/S queue, dynamic priorities and Q-learning"
	r.Notes = append(r.Notes,
		"The text of the paper that we have stops before its experiments, so it gives no figures.")
	base := settings{"scenario": "queue", "queue-tasks": sized(r, 2000, 50_000, 500_000)}
	steps := sized(r, 2000, 200_000, 1_000_000)
	ours, err := r.train("qtprl", base.with(settings{"algo": "q-learning", "steps": steps}))
	if err != nil {
		return err
	}
	unranked := ours.Policy
	unranked.Name = "q-learning-fcfs"
	unranked.New = func(seed uint64) decide.Policy { return baselines.InArrivalOrder(ours.New(seed)) }
	rivals := []string{"fcfs", "random", "round-robin"}
	others := append(rivals, "earliest-deadline", "shortest-first", "length-age", "queue")
	sweep := make([]*evaluate.Comparison, len(qtprlLoads))
	for i, load := range slices.Backward(qtprlLoads) {
		sweep[i], err = r.compare(fmt.Sprintf("%.0f%% load.", 100*load), base.with(settings{"queue-load": load}),
			qtprlSeeds, []evaluate.Policy{ours.Policy, unranked}, others...)
		if err != nil {
			return err
		}
	}
	if err := oneQueue(r, base); err != nil {
		return err
	}
	qtprlClaims(r, sweep, append(rivals, unranked.Name))
	r.curveChart("Learning curve", "mean reward on validation episodes", validated, ours)
	return nil
}

// qtprlClaims judges QTPRL against its rivals, given an experiment for each of qtprlLoads.
func qtprlClaims(r *run, sweep []*evaluate.Comparison, rivals []string) {
	busiest := sweep[len(sweep)-1]
	for _, claim := range []struct {
		comparative, what string
		metric            scenario.Measure
	}{
		{"Lower", "response", scenario.MeanResponseSeconds},
		{"Lower", "energy", scenario.EnergyKWh},
		{"Higher", "utilisation", scenario.UtilisationPercent},
	} {
		rival := best(busiest, claim.metric, rivals...)
		gap := change(busiest, "qtprl", rival, claim.metric)
		what := claim.comparative + " " + claim.what + " than the usual methods at 90% load"
		r.claim(what, strings.ToLower(claim.comparative), claim.metric.Better(gap, 0),
			"%+.2f%% against the best, %s", gap, rival)
		r.sweepChart(claim.what+" by load", "load", claim.metric, qtprlLoads, sweep)
	}
}

// queueing is one way to queue for equal servers, with its figures at each number of them.
type queueing struct {
	title string
	// separate gives each server a queue of its own.
	separate bool
	// waits and lengths are simulated means, and formulaWaits is from theory.
	waits, lengths, formulaWaits []float64
}

// measure adds the figures for one more number of servers.
func (q *queueing) measure(r *run, base settings, servers float64) error {
	const load = 0.9
	s := base.with(settings{"queue-vms": servers, "queue-spread": 0, "queue-separate": q.separate})
	c, err := r.compare(fmt.Sprintf("%g equal servers with %s.", servers, q.title), s, qtprlSeeds, nil, "fcfs")
	if err != nil {
		return err
	}
	perQueue := servers
	if q.separate {
		perQueue = 1
	}
	formula, err := mms.Solve(mms.Question{ArrivalRate: load * perQueue, ServiceRate: 1, Servers: int(perQueue)})
	if err != nil {
		return err
	}
	q.waits = append(q.waits, c.Results[0].Mean(scenario.MeanWaitSeconds))
	q.lengths = append(q.lengths, c.Results[0].Mean(queue.MeanQueueLength))
	q.formulaWaits = append(q.formulaWaits, formula.MeanWaitSeconds)
	return nil
}

// oneQueue sets one queue for S equal servers against a queue for each, simulated and by formula.
func oneQueue(r *run, base settings) error {
	servers := []float64{2, 3, 5, 10, 20}
	one := queueing{title: "one queue"}
	each := queueing{title: "a queue each", separate: true}
	for _, n := range servers {
		if err := one.measure(r, base, n); err != nil {
			return err
		}
		if err := each.measure(r, base, n); err != nil {
			return err
		}
	}
	five := slices.Index(servers, 5)
	shorter := countBelow(one.waits, each.waits)
	r.claim("One M/M/S queue has a shorter wait than S M/M/1 queues", "shorter", shorter == len(servers),
		"at %d of %d sizes; with 5 servers %.2f s against %.2f s",
		shorter, len(servers), one.waits[five], each.waits[five])
	fewer := countBelow(one.lengths, each.lengths)
	r.claim("It also holds fewer tasks", "fewer", fewer == len(servers), "at %d of %d sizes", fewer, len(servers))
	r.charts = append(r.charts, report.Chart{
		Title: "One queue against a queue for each server, at 90% load",
		X:     "servers",
		Y:     "mean wait seconds",
		Lines: []report.Line{
			{Name: "M/M/S", X: servers, Y: one.waits},
			{Name: "its formula", X: servers, Y: one.formulaWaits},
			{Name: "S × M/M/1", X: servers, Y: each.waits},
			{Name: "their formula", X: servers, Y: each.formulaWaits},
		},
	})
	return nil
}

// countBelow counts the positions at which a is less than b.
func countBelow(a, b []float64) (count int) {
	for i := range a {
		if a[i] < b[i] {
			count++
		}
	}
	return count
}
