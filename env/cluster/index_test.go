package cluster_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

func TestTheHostsThatMaySuitFollowEveryChangeOfLabels(t *testing.T) {
	random, s := clustertest.NewRandom(1), newState(t, "cpu")
	anyPool := func() string { return fmt.Sprint("pool=", random.IntN(6)) }
	for round := range 500 {
		host := node(fmt.Sprint("h", round), "").Host
		host.Labels = labels(anyPool(), anyPool()) // one key may have several values
		at, mark := s.Vacancy(), s.Mark()
		if len(s.Hosts()) > 20 {
			at = clustertest.Pick(random, s.Hosts()...)
			host.ID = s.Host(at).ID
		}
		s.Apply(cluster.SetHost{At: at, Host: host})
		if random.OneIn(3) {
			s.Apply(cluster.RemoveHost{At: clustertest.Pick(random, s.Hosts()...)})
		}
		if random.OneIn(4) {
			s.Rewind(mark)
		} else {
			s.Commit(mark)
		}
		wanted := selector(anyPool(), anyPool())
		filter := s.Filter(clustertest.Constrained("t", &constraints{HostSelector: wanted}, 1))
		listed := filter.MaySuit()
		for _, h := range s.Hosts() {
			suits, isListed := wanted.Matches("", s.Host(h).Labels), slices.Contains(listed, h)
			if suits != isListed && (suits || len(listed) < len(s.Hosts())) {
				t.Fatalf("round %d: %v suits: %t; listed: %t", round, s.Host(h).Labels, suits, isListed)
			}
		}
	}
}
