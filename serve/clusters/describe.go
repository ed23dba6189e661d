package clusters

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"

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

// Resources names the cluster's resources. The caller must not change it.
func (c *Cluster) Resources() (names []string) {
	c.read(func() { names = c.state.Resources })
	return names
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
