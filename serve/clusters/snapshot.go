package clusters

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
)

// picture is a copy of a cluster at one instant, which can be worked on without its lock.
type picture struct {
	resources []string
	now       float64
	// listings is in the order of IDs, and so are the tasks of each. The lists are copies that may be edited. The
	// tasks themselves are the cluster's, and never change.
	listings []cluster.Listing
	// advised has the IDs of the tasks that are only advice.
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
		advised:   c.advisedIDs(),
	}
	tasks := make([]cluster.Running, 0, len(c.tasks)) // one allocation for all the lists
	for i, h := range s.Hosts() {
		first := len(tasks)
		tasks = append(tasks, s.Tasks(h)...)
		listing := &p.listings[i]
		*listing = cluster.Listing{Host: *s.Host(h), Tasks: tasks[first:]}
		slices.SortFunc(listing.Tasks, func(a, b cluster.Running) int { return strings.Compare(a.ID, b.ID) })
		age := s.Now - c.hosts[listing.ID].described
		if age > c.registry.config.MaxUsageAge.Seconds() && dropMeasurements(listing) {
			p.stale = append(p.stale, listing.ID)
		}
	}
	return p
}

// dropMeasurements takes the measured use off a host and its tasks, and reports whether there was any.
func dropMeasurements(listing *cluster.Listing) bool {
	found := listing.Usage != nil
	listing.Usage = nil
	for i, t := range listing.Tasks {
		if t.Usage != nil {
			found = true
			unmeasured := *t.Task
			unmeasured.Usage = nil
			listing.Tasks[i].Task = &unmeasured
		}
	}
	return found
}

// pinAdvice replaces each task that is only advice with a copy that may not move.
func (p *picture) pinAdvice() {
	if len(p.advised) == 0 {
		return
	}
	for h := range p.listings {
		tasks := p.listings[h].Tasks
		for i, t := range tasks {
			if p.advised[t.ID] {
				pinned := *t.Task
				pinned.Pin = "has been advised and has not started"
				tasks[i].Task = &pinned
			}
		}
	}
}

func (p *picture) state() (*cluster.State, error) {
	s := new(cluster.State)
	err := s.Reset(p.resources, p.listings)
	s.Now = p.now
	return s, err
}

// Snapshot returns a copy of the state to plan on, in which held advice is pinned, and warnings about the
// measurements that were too old to keep. now is the request's time, if it gave one. The clock stays: see Reach.
func (c *Cluster) Snapshot(now cluster.Optional) (s *cluster.State, warnings []string, err error) {
	var p *picture
	c.read(func() {
		err = c.freshAt(now)
		if err == nil {
			p = c.takePicture()
		}
	})
	if err != nil {
		return nil, nil, err
	}
	p.pinAdvice()
	if len(p.stale) > 0 {
		warnings = []string{fmt.Sprintf("the measured use of %d hosts, such as %q, is older than %s and was ignored",
			len(p.stale), p.stale[0], c.registry.config.MaxUsageAge)}
	}
	s, err = p.state()
	return s, warnings, err
}

// Lifetimes returns the lifetime, from its birth, that has been guessed for each running task that has one. It is by
// the task's ID. It fails, as Snapshot does, for a wrong time or a cluster that is stale.
func (c *Cluster) Lifetimes(now cluster.Optional) (guesses map[string]cluster.Lifetime, err error) {
	// The tasks never change, so the lock, for which a scheduler may be waiting, is held only to list them.
	var tasks []cluster.Running
	var advised map[string]bool
	c.read(func() {
		err = c.freshAt(now)
		advised = c.advisedIDs()
		tasks = make([]cluster.Running, 0, len(c.tasks))
		for _, h := range c.state.Hosts() {
			tasks = append(tasks, c.state.Tasks(h)...)
		}
	})
	if err != nil {
		return nil, err
	}
	guesses = make(map[string]cluster.Lifetime, len(tasks))
	for _, t := range tasks {
		if t.Lifetime.Source == cluster.Learned && t.Born.Known && !advised[t.ID] {
			guesses[t.ID] = cluster.Lifetime{Seconds: t.End().Value - t.Born.Value, Source: cluster.Learned}
		}
	}
	return guesses, nil
}

// advisedIDs has the IDs of the tasks that are only advice.
func (c *Cluster) advisedIDs() map[string]bool {
	ids := make(map[string]bool, c.held)
	for t := range c.advice {
		ids[t.ID] = true
	}
	return ids
}
