package advisor

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/memory"
)

// Offer is a kind of host that could be added.
type Offer struct {
	// Host has the offer's name as its ID. Resources names the entries of its capacity.
	Host      cluster.Host
	Resources []string
	// Most is how many could be added.
	Most int
}

// Added is a host that a plan adds, under an ID made from its offer's name.
type Added struct{ Host, Offer string }

const (
	// maxOffered bounds the hosts that the offers of one plan stand for.
	maxOffered    = 50_000
	hostnameLabel = "kubernetes.io/hostname"
)

// withOffers returns a copy of a state that also has the offered hosts, empty, and the offer of each. With no
// offers it returns the state itself.
func withOffers(
	ctx context.Context, given *cluster.State, offers []Offer,
) (*cluster.State, map[cluster.HostIndex]string, error) {
	const hostBytes = 1000
	if len(offers) == 0 {
		return given, nil, nil
	}
	s, offered := given.Clone(), map[cluster.HostIndex]string{}
	for _, offer := range offers {
		host := cluster.NewRenaming(offer.Resources, s.Resources).Host(offer.Host)
		count := min(offer.Most, mostUseful(s, host.Capacity))
		if len(offered)+count > maxOffered {
			return nil, nil, fault.Unprocessable(
				"offers: they stand for more than %d hosts; lower max_count", maxOffered)
		}
		if err := memory.Take(ctx, count*(hostBytes+len(host.ID)+2*memory.OfList(host.Labels))); err != nil {
			return nil, nil, err
		}
		for number := 1; count > 0; number++ {
			host.ID = offer.Host.ID + "-" + strconv.Itoa(number)
			if given.Find(host.ID) != cluster.NoHost { // no two offers have one name
				continue
			}
			host.Labels = withHostname(offer.Host.Labels, host.ID)
			offered[s.Vacancy()] = offer.Host.ID
			s.Apply(cluster.SetHost{At: s.Vacancy(), Host: host})
			count--
		}
	}
	return s, offered, nil
}

// mostUseful is more hosts of one capacity than a plan could want: twice what would hold all the load, and a few to
// keep replicas apart.
func mostUseful(s *cluster.State, capacity cluster.Vector) int {
	const few = 8
	var needed float64
	for r, amount := range capacity {
		if amount > 0 {
			needed = max(needed, s.TotalUsed(r)/float64(amount))
		}
	}
	return few + int(min(2*math.Ceil(needed), math.MaxInt32))
}

// withHostname gives a new host a domain of its own, as Kubernetes would.
func withHostname(labels cluster.Labels, id string) cluster.Labels {
	others := slices.DeleteFunc(slices.Clone(labels), func(l cluster.Label) bool { return l.Key == hostnameLabel })
	return append(others, cluster.Label{Key: hostnameLabel, Value: id})
}
