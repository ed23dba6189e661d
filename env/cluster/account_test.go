package cluster_test

import (
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

func TestEveryHostIsACandidateOrAccountedFor(t *testing.T) {
	for seed := range uint64(300) {
		random := clustertest.NewRandom(seed)
		s, merge := random.State(t, 12, random.IntN(30)), random.OneIn(2)
		f := s.Filter(random.Task())
		candidates := map[cluster.HostIndex]bool{}
		for _, a := range f.Candidates(nil, merge) {
			candidates[a.Host] = true
		}
		counted, short := len(candidates), 0
		for _, dropped := range f.Dropped() {
			counted += dropped.Hosts
			if dropped.Words == "short of room" {
				short = dropped.Hosts
			} else if dropped.Words == "" && len(candidates) > 0 {
				t.Errorf("seed %d: %d hosts are dropped for no reason", seed, dropped.Hosts)
			}
		}
		for _, h := range s.Hosts() {
			if f.Check(h).Cause == cluster.Lacking {
				short--
			}
		}
		if counted != len(s.Hosts()) || !merge && short != 0 {
			t.Errorf("seed %d: %d candidates and %v, of %d hosts", seed, len(candidates), f.Dropped(), len(s.Hosts()))
		}
	}
}
