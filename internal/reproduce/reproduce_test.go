package reproduce

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/trainer/checkpoint"
)

// energies is an experiment in which the policies a, b, c and so on use so much energy.
func energies(values ...float64) *evaluate.Comparison {
	c := new(evaluate.Comparison)
	for i, kwh := range values {
		metrics := map[string]float64{scenario.EnergyKWh.Name: kwh}
		c.Results = append(c.Results, evaluate.Result{Policy: string(rune('a' + i)), Metrics: metrics})
	}
	return c
}

func TestATieIsNotAWin(t *testing.T) {
	sweep := []*evaluate.Comparison{energies(3, 4, 5), energies(4, 4, 5), energies(6, 4, 5), energies(1, 3, 2)}
	if got := wins(sweep, "a", scenario.EnergyKWh, "b", "c"); got != 2 { // the first and the last
		t.Errorf("a is lowest %d times", got)
	}
	higher := scenario.HigherIsBetter.Measure(scenario.EnergyKWh.Name)
	if got := wins(sweep, "a", higher, "b", "c"); got != 1 { // the third
		t.Errorf("a is highest %d times", got)
	}
	if got := change(sweep[0], "a", "b", scenario.EnergyKWh); got != -25 {
		t.Errorf("3 against 4 is %v%%", got)
	}
}

func TestACurveSettlesNineTenthsOfTheWay(t *testing.T) {
	var l learned
	for i, loss := range []float64{12, 8, 3.5, 2.9, 5, 2, 3, 1} {
		point := checkpoint.Point{Steps: int64(100 * i)}
		point.ValueLoss = loss
		l.curve = append(l.curve, point)
	}
	// The last quarter's mean is 2, and 2.9 is the first loss below 12 - 0.9 × 10.
	if l.final(valueLoss) != 2 || l.settled(valueLoss) != 300 {
		t.Errorf("it settles to %v at step %d", l.final(valueLoss), l.settled(valueLoss))
	}
}

func TestThePageCountsTheClaimsThatHold(t *testing.T) {
	r := &run{Outcome: new(Outcome)}
	r.claim("Faster", "2 s", true, "%d s", 1)
	r.claim("Cheaper", "less", false, "more")
	want := []Claim{{"Faster", "2 s", "1 s", "holds"}, {"Cheaper", "less", "more", "does not hold"}}
	if verdict := r.Page().Verdict[0]; !slices.Equal(r.Claims, want) || !strings.HasPrefix(verdict, "1 of the 2") {
		t.Errorf("got %q from %v", verdict, r.Claims)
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
