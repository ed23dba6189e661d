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

var (
	// qtprlLoads is the servers' utilisation in each experiment.
	qtprlLoads = []float64{0.5, 0.6, 0.7, 0.8, 0.9}
	// qtprlUsual stands for the paper's "usual methods". The last is its Q-learning without its priorities.
	qtprlUsual  = []string{"fcfs", "random", "round-robin", "q-learning-fcfs"}
	qtprlStrong = []string{"earliest-deadline", "shortest-first", "length-age", "queue"}
)

func qtprl(r *run) error {
	r.Paper = "QTPRL: one M/M/S queue, dynamic priorities and Q-learning"
	r.Notes = append(r.Notes,
		"The text of the paper that we have stops before its experiments, so it gives no figures.")
	base := settings{"scenario": "queue", "queue-tasks": sized(r, 2000, 50_000, 500_000)}
	learner := settings{"scenario": "queue", "algo": "q-learning"}
	teams, err := r.train(recipe{name: "qtprl", settings: learner.with(r.steps(2000, 1_000_000))})
	if err != nil {
		return err
	}
	ours := teams[0]
	sweep, err := loadSweep(r, base, ours)
	if err != nil {
		return err
	}
	if err := oneQueue(r, base); err != nil {
		return err
	}
	qtprlClaims(r, sweep, ours)
	r.standing("Response at 90% load", sweep[len(sweep)-1], ours, "qtprl", scenario.MeanResponseSeconds,
		append([]string{"untrained"}, qtprlStrong...)...)
	r.curveChart("Learning curve", "validation reward", validated, ours)
	return nil
}

// loadSweep runs an experiment at each of qtprlLoads.
func loadSweep(r *run, base settings, ours *team) ([]experiment, error) {
	untrained, err := r.untrained(ours)
	if err != nil {
		return nil, err
	}
	ranked, unranked := ours.as("qtprl"), ours.as("q-learning-fcfs")
	unranked.New = func(seed uint64) decide.Policy { return baselines.InArrivalOrder(ranked.New(seed)) }
	heuristics := slices.Concat(qtprlUsual[:len(qtprlUsual)-1], qtprlStrong)
	sweep := make([]experiment, len(qtprlLoads))
	for i, load := range slices.Backward(qtprlLoads) {
		sweep[i], err = r.compare(fmt.Sprintf("%.0f%% load.", 100*load), base.with(settings{"queue-load": load}),
			sized(r, 1, 2, 1), []evaluate.Policy{ranked, untrained, unranked}, heuristics...)
		if err != nil {
			return nil, err
		}
	}
	return sweep, nil
}

// qtprlClaims judges QTPRL against its rivals, given an experiment for each of qtprlLoads.
func qtprlClaims(r *run, sweep []experiment, ours *team) {
	busiest := sweep[len(sweep)-1]
	for _, claim := range []struct {
		comparative, what string
		metric            scenario.Measure
	}{
		{"Lower", "response", scenario.MeanResponseSeconds},
		{"Lower", "energy", scenario.EnergyKWh},
		{"Higher", "utilisation", scenario.UtilisationPercent},
	} {
		r.claim(claim.comparative+" "+claim.what+" than the usual methods at 90% load",
			strings.ToLower(claim.comparative), busiest.againstBest("qtprl", claim.metric, qtprlUsual...),
			ifLearned(busiest.beats("qtprl", claim.metric, qtprlUsual...), ours))
		r.sweepChart(claim.what+" by load", "load", claim.metric, qtprlLoads, sweep)
	}
}

// queueing is one way to queue for equal servers, with its figures at each number of them.
type queueing struct {
	title string
	// separate gives each server a queue of its own.
	separate bool
	// waits and lengths are simulated, and formulaWaits is from theory.
	waits, lengths []estimate
	formulaWaits   []float64
}

// measure adds the figures for one more number of servers.
func (q *queueing) measure(r *run, base settings, servers float64) error {
	const load = 0.9
	s := base.with(settings{"queue-vms": servers, "queue-spread": 0, "queue-separate": q.separate})
	x, err := r.compare(fmt.Sprintf("%g equal servers with %s.", servers, q.title), s, sized(r, 1, 2, 1), nil, "fcfs")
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
	q.waits = append(q.waits, x.value("fcfs", scenario.MeanWaitSeconds))
	q.lengths = append(q.lengths, x.value("fcfs", queue.MeanQueueLength))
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
	r.claim("One M/M/S queue has a shorter wait than S M/M/1 queues", "shorter",
		fmt.Sprintf("with 5 servers %s against %s", one.waits[five].in(2, " s"), each.waits[five].in(2, " s")),
		allBelow(one.waits, each.waits))
	r.claim("It also holds fewer tasks", "fewer",
		fmt.Sprintf("with 5 servers %s against %s", one.lengths[five].in(1, ""), each.lengths[five].in(1, "")),
		allBelow(one.lengths, each.lengths))
	r.charts = append(r.charts, report.Chart{
		Title: "One queue against a queue for each server, at 90% load",
		X:     "servers",
		Y:     "mean wait seconds",
		Lines: []report.Line{
			{Name: "M/M/S", X: servers, Y: means(one.waits)},
			{Name: "its formula", X: servers, Y: one.formulaWaits},
			{Name: "S × M/M/1", X: servers, Y: means(each.waits)},
			{Name: "their formula", X: servers, Y: each.formulaWaits},
		},
	})
	return nil
}

// allBelow judges whether each of some figures is below its counterpart.
func allBelow(ours, theirs []estimate) string {
	verdicts := make([]string, len(ours))
	for i := range ours {
		verdicts[i] = ours[i].minus(theirs[i]).below(0)
	}
	return allOf(verdicts...)
}

func means(figures []estimate) (all []float64) {
	for _, figure := range figures {
		all = append(all, figure.mean())
	}
	return all
}
