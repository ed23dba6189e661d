package clusters

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/memory"
	"github.com/berth/berth/serve/wire"
)

// Summary counts what the cluster holds.
func (c *Cluster) Summary() (summary api.Cluster) {
	c.read(func() { summary = c.summary() })
	return summary
}

func (c *Cluster) summary() api.Cluster {
	summary := api.Cluster{
		Name:       c.name,
		Watched:    c.watched,
		AgeSeconds: c.state.Now - c.updated,
		HostCount:  len(c.hosts),
		TaskCount:  len(c.tasks) - c.held,
		HeldCount:  c.held,
	}
	if c.clock.latest.Known {
		summary.NowSeconds = new(c.clock.latest.Value)
	}
	return summary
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

// Resources names the cluster's resources. The caller must not change it.
func (c *Cluster) Resources() (names []string) {
	c.read(func() { names = c.state.Resources })
	return names
}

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

// Description is an api.Cluster whose hosts are made one at a time as it is written, to spare memory.
type Description struct {
	api.Cluster
	Hosts hostList   `json:"hosts"`
	Held  []api.Held `json:"held"`
}

type hostList struct {
	state *cluster.State
	// held is by host. tasks is true if hosts list theirs.
	held  []heldRoom
	tasks bool
	// ended returns an error once there is no time to go on.
	ended func() error
}

// MarshalJSONTo implements json.MarshalerTo.
func (l hostList) MarshalJSONTo(out *jsontext.Encoder) error {
	if err := out.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for _, h := range l.state.Hosts() {
		host := wire.Host(l.state, h, l.tasks)
		host.Held = wire.Amounts(l.state.Resources, l.held[h].amounts)
		host.HeldCards = wire.Quantities(l.held[h].cards)
		if err := cmp.Or(l.ended(), json.MarshalEncode(out, &host)); err != nil {
			return err
		}
	}
	return out.WriteToken(jsontext.EndArray)
}

// Describe returns the cluster's hosts and held advice. With tasks, hosts list theirs.
// To register those hosts again changes nothing.
func (c *Cluster) Describe(ctx context.Context, tasks bool) (*Description, error) {
	if err := memory.Take(ctx, c.CopyBytes()); err != nil {
		return nil, err
	}
	var p *picture
	d := &Description{Hosts: hostList{tasks: tasks, ended: ctx.Err}}
	c.read(func() {
		p = c.takePicture()
		d.Cluster = c.summary()
		d.Held = make([]api.Held, 0, c.held)
		for t := range c.advice {
			d.Held = append(d.Held, api.Held{Task: t.ID, Host: t.host, ExpiresSeconds: t.expires - p.now})
		}
	})
	for i := range p.listings {
		d.Hosts.held = append(d.Hosts.held, p.takeAdvice(&p.listings[i]))
	}
	var err error
	d.Hosts.state, err = p.state()
	return d, err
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
