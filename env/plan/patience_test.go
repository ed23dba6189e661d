package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster/clustertest"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/plan"
)

// indifferent is a network that finds every step safe, and all equally good.
type indifferent struct{}

func (indifferent) Run(_ *feature.Matrix, scores []float32) error {
	clear(scores)
	return nil
}

func TestOnlyAModelOnALargeFleetStopsTryingHosts(t *testing.T) {
	model := decide.NewModel("indifferent", feature.ConsolidateV1, indifferent{})
	for _, test := range []struct {
		policy         decide.Policy
		size, notTried int
	}{
		{model, 1100, 1100 - 128},
		{model, 1000, 0},
		{heuristic("mean-headroom"), 1100, 0},
	} {
		fleet := make(hosts, test.size)
		for i := range fleet { // no two of these tasks fit on one host
			fleet[i] = node(fmt.Sprint(i), clustertest.Sampled(pod(fmt.Sprint("t", i), 6), 1000, 1000))
		}
		s := clustertest.State(t, "cpu", fleet...)
		notTried := 0
		for _, why := range planned(t, plan.For(test.policy), s, plan.Request{Limits: usual, Explain: true}).Stays {
			if strings.Contains(why, "not tried") {
				notTried++
			}
		}
		if notTried != test.notTried {
			t.Errorf("%s leaves %d of %d hosts untried", test.policy.Name(), notTried, test.size)
		}
	}
}
