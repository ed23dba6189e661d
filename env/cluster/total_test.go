package cluster

import "testing"

func TestAWeightedMeanSurvivesTheLargestAmounts(t *testing.T) {
	var m moments
	for _, amount := range []int64{MaxAmount, 1, MaxAmount - 1, 3} {
		m.add(amount, 1)
	}
	m.add(MaxAmount-1, -1)
	m.add(MaxAmount, -1)
	if got, want := m.weightedMean(), (1.0+9)/(1+3); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
