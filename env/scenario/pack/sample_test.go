package pack

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/tests/playtest"
)

// Every tenth host is large, so taking every tenth as they come would find no other kind.
func TestASampleKeepsTheMixAndTheOrderOfAFleet(t *testing.T) {
	fleet := &workload.Fleet{Resources: []string{"cpu"}}
	for i := range 1000 {
		capacity := cluster.Vector{4}
		if i%10 == 0 {
			capacity = cluster.Vector{64}
		}
		fleet.Hosts = append(fleet.Hosts, cluster.Host{ID: fmt.Sprintf("%03d", i), Capacity: capacity})
	}
	part := sample(fleet, 100)
	if got := part.Capacity()[0]; len(part.Hosts) != 100 || got != 10*64+90*4 {
		t.Errorf("%d hosts have %v CPUs", len(part.Hosts), got)
	}
	if !slices.IsSortedFunc(part.Hosts, func(a, b cluster.Host) int { return strings.Compare(a.ID, b.ID) }) {
		t.Error("the hosts are out of order")
	}
	if sample(fleet, 1000) != fleet {
		t.Error("a fleet that is small enough was sampled")
	}
}

// Each host of 4 CPUs takes one job of 3, whatever the size of the fleet.
func TestAHugeFleetStrandsWhatItsSampleDoes(t *testing.T) {
	e := episodeOn(10*mostFilled, cluster.Offer{Capacity: cluster.Vector{4}}, job(0, 1, 3), job(1, 1, 3))
	got := playtest.Play(t, e, playtest.Baseline(t, "pack", "best-fit"))
	playtest.Expect(t, got.Result, playtest.Figures{StrandedPercent: 25})
	if hosts := len(e.filling().Fleet.Hosts); hosts != mostFilled {
		t.Errorf("%d hosts were filled", hosts)
	}
}
