package clusters

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/wire"
)

// Summary counts what the cluster holds.
func (c *Cluster) Summary() (summary api.Cluster) {
	c.read(func() { summary = c.summary() })
	return summary
}

func (c *Cluster) summary() api.Cluster {
	return api.Cluster{
		Name:       c.name,
		Watched:    c.watched,
		AgeSeconds: c.state.Now - c.updated,
		HostCount:  len(c.hosts),
		TaskCount:  len(c.tasks) - c.held,
		HeldCount:  c.held,
	}
}

// CheckFresh returns an error if the cluster has not been heard of for too long to be used.
func (c *Cluster) CheckFresh() (err error) {
	c.read(func() { err = c.checkFresh() })
	return err
}

// Resources names the cluster's resources. The caller must not change it.
func (c *Cluster) Resources() (names []string) {
	c.read(func() { names = c.state.Resources })
	return names
}

// picture is a copy of a cluster at one instant, which can be worked on without its lock.
type picture struct {
	resources []string
	now       float64
	// listings is in the order of IDs, and so are the tasks of each. They are copies that may be edited.
	listings []cluster.Listing
	// tasks has the tasks of all the listings.
	tasks []cluster.Running
	// advised has the IDs of those that are only advice.
	advised map[string]bool
	// stale lists the hosts whose measurements were left out for their age.
	stale []string
}

func (c *Cluster) takePicture() *picture {
	s := c.state
	p := &picture{
		resources: s.Resources,
		now:       s.Now,
		listings:  make([]cluster.Listing, len(c.hosts)),
		tasks:     make([]cluster.Running, 0, len(c.tasks)),
		advised:   make(map[string]bool, c.held),
	}
	copies := make([]cluster.Task, len(c.tasks))
	for i, h := range s.Hosts() {
		first := len(p.tasks)
		for _, running := range s.Tasks(h) {
			copied := &copies[len(p.tasks)]
			*copied = *running.Task
			running.Task = copied
			p.tasks = append(p.tasks, running)
		}
		listing := &p.listings[i]
		*listing = cluster.Listing{Host: *s.Host(h), Tasks: p.tasks[first:]}
		slices.SortFunc(listing.Tasks, func(a, b cluster.Running) int { return strings.Compare(a.ID, b.ID) })
		age := s.Now - c.hosts[listing.ID].described
		if age > c.registry.config.MaxUsageAge.Seconds() && dropMeasurements(listing) {
			p.stale = append(p.stale, listing.ID)
		}
	}
	for t := range c.advice {
		p.advised[t.ID] = true
	}
	return p
}

// dropMeasurements takes the measured use off a host and its tasks, and reports whether there was any.
func dropMeasurements(listing *cluster.Listing) bool {
	found := listing.Usage != nil
	listing.Usage = nil
	for _, t := range listing.Tasks {
		found = found || t.Usage != nil
		t.Usage = nil
	}
	return found
}

func (p *picture) state() (*cluster.State, error) {
	s := new(cluster.State)
	err := s.Reset(p.resources, p.listings)
	s.Now = p.now
	return s, err
}

// Snapshot returns a copy of the state to plan on, in which held advice is pinned, and warnings about the
// measurements that were too old to keep.
func (c *Cluster) Snapshot() (s *cluster.State, warnings []string, err error) {
	var p *picture
	c.read(func() {
		err = c.checkFresh()
		if err == nil {
			p = c.takePicture()
		}
	})
	if err != nil {
		return nil, nil, err
	}
	const notStarted = "has been advised and has not started"
	for _, t := range p.tasks {
		if p.advised[t.ID] {
			t.Pin = notStarted
		}
	}
	if len(p.stale) > 0 {
		warnings = []string{fmt.Sprintf("the measured use of %d hosts, such as %q, is older than %s and was ignored",
			len(p.stale), p.stale[0], c.registry.config.MaxUsageAge)}
	}
	s, err = p.state()
	return s, warnings, err
}

// Describe returns the cluster's hosts and held advice. With tasks, hosts list theirs.
// To register those hosts again changes nothing.
func (c *Cluster) Describe(tasks bool) (description api.Cluster, err error) {
	var p *picture
	c.read(func() {
		p = c.takePicture()
		description = c.summary()
		description.Held = make([]api.Held, 0, c.held)
		for t := range c.advice {
			held := api.Held{Task: t.ID, Host: t.host, ExpiresSeconds: t.expires - p.now}
			description.Held = append(description.Held, held)
		}
	})
	held := make([]heldRoom, len(p.listings))
	for i := range p.listings {
		held[i] = p.takeAdvice(&p.listings[i])
	}
	s, err := p.state()
	if err != nil {
		return description, err
	}
	description.Hosts = wire.Hosts(s)
	for i := range description.Hosts {
		h := &description.Hosts[i]
		h.Held = wire.Amounts(p.resources, held[i].amounts)
		h.HeldCards = wire.Quantities(held[i].cards)
		if !tasks {
			h.Tasks = nil
		}
	}
	return description, nil
}

// heldRoom is what advice takes of a host and of each of its cards. Both are nil if it has no advice.
type heldRoom struct {
	amounts cluster.Vector
	cards   []int64
}

// takeAdvice takes the advice out of a host's tasks, and returns its room.
func (p *picture) takeAdvice(listing *cluster.Listing) (room heldRoom) {
	isAdvice := func(t cluster.Running) bool { return p.advised[t.ID] }
	if !slices.ContainsFunc(listing.Tasks, isAdvice) {
		return room
	}
	room = heldRoom{amounts: make(cluster.Vector, len(p.resources)), cards: make([]int64, listing.Cards)}
	for _, t := range listing.Tasks {
		if !isAdvice(t) {
			continue
		}
		for r, amount := range wire.Asked(t.Task) {
			room.amounts[r] += amount
		}
		for card := range t.Cards.All {
			room.cards[card] += min(t.Request[slices.Index(p.resources, cluster.CardResource)], cluster.Unit)
		}
	}
	listing.Tasks = slices.DeleteFunc(listing.Tasks, isAdvice)
	return room
}
