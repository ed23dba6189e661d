package decide

import (
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

func TestAFleetWithGPUsRunsFullWithoutBeingTold(t *testing.T) {
	const unit = cluster.Unit
	for _, test := range []struct {
		cards        int
		taken, asked int64
		want         bool
	}{{0, 2, 1, false}, {0, 3, 1, true}, {0, 3, 0, false}, {4, 0, 0, true}} {
		host := clustertest.Host("a", cluster.Vector{8, 4 * unit}, clustertest.Task("t", 1, test.taken*unit))
		host.Cards = test.cards
		s := clustertest.State(t, "cpu gpu", host)
		if got := new(Placer).runsFull(s, clustertest.Task("new", 1, test.asked*unit)); got != test.want {
			t.Errorf("%+v gave %v", test, got)
		}
	}
}
