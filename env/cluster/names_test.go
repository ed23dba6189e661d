package cluster_test

import (
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

// These short names keep the tables of this package's tests readable.
type (
	vector      = cluster.Vector
	constraints = cluster.Constraints
	hosts       = []cluster.Listing
)

const (
	hostname = clustertest.Hostname
	zone     = clustertest.Zone
)

var (
	newState = clustertest.State
	host     = clustertest.Host
	task     = clustertest.Task
	inZone   = clustertest.InZone
	labels   = clustertest.Labels
	selector = clustertest.Select
	terms    = clustertest.Terms
)

// pod returns a task of one resource that is too small for room to matter.
func pod(c *constraints) *cluster.Task { return clustertest.Constrained("pod", c, 1) }

// node returns a roomy host of one resource, with a pod for each of some constraints. Its zone may be "".
func node(id, zone string, running ...*constraints) cluster.Listing {
	listing := host(id, vector{100})
	for _, c := range running {
		listing.Tasks = append(listing.Tasks, cluster.Running{Task: pod(c)})
	}
	if zone == "" {
		return listing
	}
	return inZone(zone, listing)
}

// app returns some rules with the label "app=" + name added.
func app(name string, rules constraints) *constraints {
	rules.Labels = labels("app=" + name)
	return &rules
}

func restricted(listing cluster.Listing, restrictions cluster.Restrictions) cluster.Listing {
	listing.Restrictions = &restrictions
	return listing
}

func tainted(listing cluster.Listing, taints ...cluster.Taint) cluster.Listing {
	return restricted(listing, cluster.Restrictions{Taints: taints})
}

func withDaemon(listing cluster.Listing, daemon *constraints) cluster.Listing {
	return restricted(listing, cluster.Restrictions{Daemons: []*constraints{daemon}})
}

func cordoned(listing cluster.Listing) cluster.Listing {
	listing.Unschedulable = true
	return listing
}

// carded returns a host of the resources cpu and gpu, with a card for each amount in use.
func carded(id string, inUse ...int64) cluster.Listing {
	listing := host(id, vector{100, int64(len(inUse)) * cluster.Unit})
	listing.Cards = len(inUse)
	for card, use := range inUse {
		if use > 0 {
			listing.Tasks = append(listing.Tasks, cluster.Running{Task: task("sharer", 1, use), Cards: 1 << card})
		}
	}
	return listing
}
