package reproduce

import (
	"math"
	"strings"
	"testing"

	"github.com/berth/berth/trainer/checkpoint"
)

// spread has a mean of 10 and a variance of 2.5. Student's t for 4 degrees is 2.7764, so its interval is ± 1.963.
var spread = estimate{8, 9, 10, 11, 12}

func TestAVerdictRestsOnTheWholeInterval(t *testing.T) {
	for name, test := range map[string]struct{ got, want string }{
		"clearly below":   {spread.below(12), verdictHolds},
		"a mean below":    {spread.below(11.9), verdictUntold},
		"a mean not":      {spread.below(8.1), verdictUntold},
		"clearly not":     {spread.below(8), verdictFails},
		"clearly above":   {spread.above(8), verdictHolds},
		"clearly not so":  {spread.above(12), verdictFails},
		"near":            {spread.near(10, 2), verdictHolds},
		"perhaps near":    {spread.near(10, 1), verdictUntold},
		"far":             {spread.near(15, 1), verdictFails},
		"a tie":           {spread.minus(spread).below(0), verdictFails},
		"one in doubt":    {allOf(verdictHolds, verdictUntold), verdictUntold},
		"one that failed": {allOf(verdictUntold, verdictFails, verdictHolds), verdictFails},
	} {
		if test.got != test.want {
			t.Errorf("%s: got %q, want %q", name, test.got, test.want)
		}
	}
	if got := spread.in(2, " s"); got != "10.00 ± 1.96 s" {
		t.Errorf("it is worded as %s", got)
	}
}

func TestAChangeIsPairedBySeed(t *testing.T) {
	// Each seed is 1 lower, of a mean of 10. Unpaired, the spread would hide that.
	lower := estimate{7, 8, 9, 10, 11}
	if got := lower.percentOver(spread); got.percent() != "-10.00% ± 0.00" || got.below(-9) != verdictHolds {
		t.Errorf("got %v", got)
	}
	if got := (estimate{-1, -1}).percentOver(estimate{-2, -2}).mean(); got != 50 {
		t.Errorf("-1 is %v%% over -2", got)
	}
}

func TestEpisodesAreDealtToTheSeedsInTurn(t *testing.T) {
	got := experiment{seeds: 2}.bySeed([]float64{1, 10, 3, 30})
	if math.Abs(got[0]-2) > 1e-9 || math.Abs(got[1]-20) > 1e-9 {
		t.Errorf("got %v", got)
	}
}

// validating is a run with these validation costs, the first before training.
func validating(costs ...float64) (m member) {
	m.start.Validation = costs[0]
	for i, cost := range costs[1:] {
		m.curve = append(m.curve, checkpoint.Point{Steps: int64(100 * i), Validation: cost})
	}
	return m
}

func TestACurveSettlesNineTenthsOfTheWay(t *testing.T) {
	m := validating(20, 12, 8, 3.5, 2.9, 5, 2, 3, 1)
	// The last quarter's mean is 2, and 2.9 is the first cost below 12 - 0.9 × 10.
	if m.final(validationCost) != 2 || m.settled(validationCost) != 300 {
		t.Errorf("it settles to %v at step %d", m.final(validationCost), m.settled(validationCost))
	}
}

func TestANetworkThatNeverBeatItsStartGetsNoVerdict(t *testing.T) {
	learned := &team{members: []member{validating(5, 6, 4), validating(5, 3, 2)}}
	stuck := &team{members: []member{validating(5, 6, 4), validating(5, 5, 7)}}
	if got := ifLearned(verdictHolds, learned); got != verdictHolds {
		t.Errorf("a team that learned gets %q", got)
	}
	got := ifLearned(verdictFails, learned, stuck)
	if got != verdictUnlearned || stuck.learning().BeatStart != "1 of 2" {
		t.Errorf("got %q from %+v", got, stuck.learning())
	}
}

func TestThePageCountsOnlyTheClaimsThatHold(t *testing.T) {
	r := &run{Outcome: new(Outcome)}
	for _, verdict := range []string{verdictHolds, verdictFails, verdictFails, verdictUntold, verdictCalibrated} {
		r.claim("Faster", "2 s", "1 s", verdict)
	}
	const want = "Of the 5 claims checked, this run bears out 1, contradicts 2, and cannot settle 2."
	if got := r.Page().Verdict[1]; got != want {
		t.Errorf("got %q", got)
	}
}

func TestRunSaysWhatItNeeds(t *testing.T) {
	for _, test := range []struct{ paper, size, want string }{
		{"other", "smoke", "choose from ac-ts, ddpg, dr-ci, fgd, qtprl"},
		{"ddpg", "huge", `--size "huge"`},
		{"fgd", "smoke", "fgd needs --traces"},
	} {
		_, err := Run(t.Context(), test.paper, Options{Size: test.size})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}
