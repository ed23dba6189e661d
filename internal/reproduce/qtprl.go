package reproduce

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/mms"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/report"
)

func qtprl(r *run) error {
	r.Paper = "QTPRL: one M/M/S queue, dynamic priorities and Q-learning"
	r.Notes = append(r.Notes, "The text of the paper that we have stops before its experiments, so it gives no figures.")
	base := settings{"scenario": "queue", "queue-tasks": sized(r, 2000, 50_000, 500_000)}
	ours, err := r.train("qtprl", base.with(settings{"algo": "q-learning", "steps": sized(r, 2000, 200_000, 1_000_000)}))
	if err != nil {
		return err
	}
	unranked := ours.Policy
	unranked.Name = "q-learning-fcfs"
	unranked.New = func(seed uint64) decide.Policy { return baselines.InArrivalOrder(ours.New(seed)) }
	rivals, loads := []string{"fcfs", "random", "round-robin"}, []float64{0.5, 0.6, 0.7, 0.8, 0.9}
	sweep := make([]*evaluate.Comparison, len(loads))
	for i, load := range slices.Backward(loads) {
		sweep[i], err = r.compare(fmt.Sprintf("%.0f%% load.", 100*load), base.with(settings{"queue-load": load}), 10,
			[]evaluate.Policy{ours.Policy, unranked}, append(rivals, "earliest-deadline", "shortest-first", "length-age", "queue")...)
		if err != nil {
			return err
		}
	}
	if err := oneQueue(r, base); err != nil {
		return err
	}
	rivals = append(rivals, unranked.Name)
	for _, claim := range []struct {
		what, metric string
		sign         float64
	}{{"Lower response", "mean_response_seconds", 1}, {"Lower energy", "energy_kwh", 1}, {"Higher utilisation", "utilisation_percent", -1}} {
		c := sweep[len(loads)-1]
		best := lowest(c, claim.metric, claim.sign, rivals...)
		gap := change(c, "qtprl", best, claim.metric)
		r.claim(claim.what+" than the usual methods at 90% load", strings.ToLower(strings.Fields(claim.what)[0]), claim.sign*gap < 0, "%+.2f%% against the best, %s", gap, best)
		r.sweepChart(strings.Fields(claim.what)[1]+" by load", "load", claim.metric, loads, sweep)
	}
	r.curveChart("Learning curve", "mean reward on validation episodes", validated, ours)
	return nil
}

// oneQueue sets one queue for S equal servers against a queue for each, simulated and by formula.
func oneQueue(r *run, base settings) error {
	const load = 0.9
	servers := []float64{2, 3, 5, 10, 20}
	waits := report.Chart{Title: "One queue against a queue for each server, at 90% load", X: "servers", Y: "mean wait seconds",
		Lines: []report.Line{{Name: "M/M/S", X: servers}, {Name: "its formula", X: servers}, {Name: "S × M/M/1", X: servers}, {Name: "their formula", X: servers}}}
	shorter := [2]int{}
	for _, n := range servers {
		var metrics [2]map[string]float64
		for i, title := range []string{"one queue", "a queue each"} {
			c, err := r.compare(fmt.Sprintf("%g equal servers with %s.", n, title), base.with(settings{"queue-vms": n, "queue-spread": 0, "queue-separate": i == 1}), 10, nil, "fcfs")
			if err != nil {
				return err
			}
			pooled := []float64{n, 1}[i]
			formula, err := mms.Solve(api.CapacityRequest{ArrivalRate: load * pooled, ServiceRate: 1, Servers: int(pooled)})
			if err != nil {
				return err
			}
			metrics[i] = c.Results[0].Metrics
			waits.Lines[2*i].Y, waits.Lines[2*i+1].Y = append(waits.Lines[2*i].Y, metrics[i]["mean_wait_seconds"]), append(waits.Lines[2*i+1].Y, formula.MeanWaitSeconds)
		}
		for i, metric := range []string{"mean_wait_seconds", "mean_queue_length"} {
			if metrics[0][metric] < metrics[1][metric] {
				shorter[i]++
			}
		}
	}
	r.claim("One M/M/S queue has a shorter wait than S M/M/1 queues", "shorter", shorter[0] == len(servers),
		"at %d of %d sizes; with 5 servers %.2f s against %.2f s", shorter[0], len(servers), waits.Lines[0].Y[2], waits.Lines[2].Y[2])
	r.claim("It also holds fewer tasks", "fewer", shorter[1] == len(servers), "at %d of %d sizes", shorter[1], len(servers))
	r.charts = append(r.charts, waits)
	return nil
}
