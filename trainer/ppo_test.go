package trainer

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

func expectNumbers(t *testing.T, what string, got []float64, want ...float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestLambdaReturnsByHand(t *testing.T) {
	play := trajectory{
		rewards: []float64{1, 2, 4},
		states:  []state{{step: 0, value: 10}, {step: 1, value: 20}, {step: 2, value: 40}},
	}
	// A cut-off is not an end: the last state's value stands for what would have followed.
	expectNumbers(t, "cut off, trusting the critic", play.lambdaReturns(0.5, 0), 1+10, 2+20, 4+20)
	expectNumbers(t, "cut off, trusting the rewards", play.lambdaReturns(0.5, 1), 1+7, 2+12, 4+20)
	play.finished = true
	expectNumbers(t, "finished, trusting the rewards", play.lambdaReturns(0.5, 1), 1+2, 2+2, 4)
	// From the end: 4, then 2 + (4 + 40)/4 = 13, then 1 + (13 + 20)/4.
	expectNumbers(t, "finished, half of each", play.lambdaReturns(0.5, 0.5), 9.25, 13, 4)
}

func TestAStepWithNoDecisionPassesTheReturnOn(t *testing.T) {
	play := trajectory{rewards: []float64{1, 2, 4}, finished: true, states: []state{{value: 10}, {step: 2, value: 40}}}
	expectNumbers(t, "the returns", play.lambdaReturns(0.5, 0), 1+11, 2+20, 4)
}

// twins is two finished plays of an episode, with a state and a trade at the first step.
func twins(first, second []float64) []*trajectory {
	return []*trajectory{
		{rewards: first, finished: true, states: make([]state, 1), trades: make([]state, 1)},
		{rewards: second, finished: true, states: make([]state, 1), trades: make([]state, 1)},
	}
}

func TestWhatSiblingsShareIsNoAdvantage(t *testing.T) {
	plays := twins([]float64{-100, 53}, []float64{-100, 47})
	got := judge(plays, scenario.Reach{}, 0.5, 1)
	expectNumbers(t, "the advantages", []float64{plays[0].states[0].advantage, plays[1].states[0].advantage}, 1, -1)
	expectNumbers(t, "the stakes", []float64{got.stakes}, 0.5*3)
}

func TestASlowChoiceIsJudgedOverItsOwnReach(t *testing.T) {
	// The first play pays 1 at once and gains 4 two steps later. That is a loss at a discount of 0.25, and a gain over
	// ten steps: -1 + 0.81 × 4.
	plays := twins([]float64{-1, 0, 4}, []float64{0, 0, 0})
	judge(plays, scenario.Reach{Trade: 10}, 0.25, 1)
	first := plays[0]
	expectNumbers(t, "placing, trading", []float64{first.states[0].advantage, first.trades[0].advantage},
		-1, tradeWeight)

	plays = twins([]float64{-1, 0, 4}, []float64{0, 0, 0})
	got := judge(plays, scenario.Reach{Place: 10}, 0.25, 1)
	expectNumbers(t, "placing slowly, and the stakes", []float64{plays[0].states[0].advantage, got.stakes},
		slowWeight, 2.24/2)
}

func TestEpisodesCountByTheirStakes(t *testing.T) {
	verdicts := []verdict{{stakes: 1}, {stakes: 2}, {stakes: 100}, {stakes: 0}, {stakes: 500, slow: true}}
	expectNumbers(t, "the weights", weigh(verdicts, 1), 0.5, 1, mostStakes, 0, 1)
	expectNumbers(t, "their roots", weigh(verdicts, 0.5), math.Sqrt(0.5), 1, mostStakes, 0, 1)
}

func TestColumnsAreStandardisedByHand(t *testing.T) {
	all := newColumns(3)
	all.add([]float32{1, 7, 8, 5, 7, 0})
	for range 99 {
		all.add([]float32{1, 7, 0, 5, 7, 0})
	}
	scale := all.scale()
	// The second never varies, and the third so seldom that an eighth of its range stands in for its deviation.
	for i, want := range [][2]float64{{3, 2}, {7, 1}, {0.04, 1}} {
		if math.Abs(float64(scale.Mean[i])-want[0])+math.Abs(float64(scale.Deviation[i])-want[1]) > 1e-6 {
			t.Errorf("column %d has %v ± %v, want %v", i, scale.Mean[i], scale.Deviation[i], want)
		}
	}
}

func TestASwitchGivesEachOfItsValuesItsOwnUnits(t *testing.T) {
	job := toyJob("ppo", func(c *Config) {
		c.Hidden = []int{6}
		c.Switch = "lit"
		c.SwitchUnits = 2
	})
	r := &run{Job: job, Checkpoint: new(checkpoint.Checkpoint)}
	r.Current = r.firstNet()
	r.Current[0].Bias()[0] = 1
	r.Current[0].Bias()[5] = 1
	if err := r.divideFirstLayer(); err != nil {
		t.Fatal(err)
	}
	units := r.Current[:1].Forward([]float32{0, 0, 1, 0}, new(nn.Scratch))
	if want := []float32{0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0}; !slices.Equal(units, want) {
		t.Errorf("the units are %v, want %v", units, want)
	}
	job.Switch = "dark"
	if _, err := Train(t.Context(), job); err == nil || !strings.Contains(err.Error(), `"dark" is not a feature`) {
		t.Errorf("got %v", err)
	}
}
