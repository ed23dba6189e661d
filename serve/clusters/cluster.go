package clusters

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/lifetime"
)

// Cluster is one cluster's state. It is safe for concurrent use.
type Cluster struct {
	*Registry
	name    string
	watched bool
	// epoch is time zero of the cluster's clock.
	epoch time.Time

	lock    sync.Mutex
	now     float64
	updated float64
	// hosts and tasks are the truth. state is made from them, and follows small changes.
	resources []string
	hosts     map[string]*host
	tasks     map[string]*task
	state     *cluster.State // nil if it must be made again
	holds     []*task        // in order of expiry; some may have been confirmed since
	held      int
	book      lifetime.Book
}

// host has no Tasks, and its Used and Cards are only what its tasks do not account for.
type host struct {
	cluster.Host
	// given is when it was described, which dates its measurements and its forecast.
	given float64
	// index is its place in the state. Tasks may be known on a host that is not.
	index int
}

type task struct {
	cluster.Task
	host string
	// expires is when the advice lapses, and zero for a task that runs.
	expires float64
	// unheld marks advice given in shadow, which takes no room.
	unheld bool
}

func (r *Registry) newCluster(name string) *Cluster {
	return &Cluster{Registry: r, name: strings.Clone(name), epoch: r.config.Now(), hosts: map[string]*host{}, tasks: map[string]*task{}}
}

// enter locks the cluster, sets its clock and lets old advice lapse. It returns the way out.
func (c *Cluster) enter() (leave func()) {
	c.lock.Lock()
	c.now = c.config.Now().Sub(c.epoch).Seconds()
	for ; len(c.holds) > 0; c.holds = c.holds[1:] {
		if t := c.holds[0]; c.tasks[t.ID] == t && t.expires > c.now {
			break
		} else if c.tasks[t.ID] == t && t.expires > 0 {
			c.drop(t, "expired")
		}
		c.holds[0] = nil
	}
	return c.lock.Unlock
}

// current returns the state, made again if need be.
func (c *Cluster) current() (*cluster.State, error) {
	if c.state == nil {
		s, err := c.build(func(h *host) cluster.Host {
			copied := h.Host
			copied.Usage = nil
			return copied
		})
		if err != nil {
			return nil, err
		}
		for i := range s.Hosts {
			c.hosts[s.Hosts[i].ID].index = i
		}
		c.state = s
		for _, t := range c.tasks {
			c.mirror(t, s.Add)
		}
	}
	c.state.Now = c.now
	return c.state, nil
}

func (c *Cluster) build(describe func(*host) cluster.Host) (*cluster.State, error) {
	hosts := make([]cluster.Host, 0, len(c.hosts))
	for _, h := range c.hosts {
		hosts = append(hosts, describe(h))
	}
	return cluster.NewState(c.resources, hosts)
}

// mirror adds a task to the state or removes it, if there is a state and the task takes room in it.
func (c *Cluster) mirror(t *task, change func(*cluster.Task, int)) {
	if h := c.hosts[t.host]; c.state != nil && h != nil && !t.unheld {
		change(&t.Task, h.index)
	}
}

// setHost takes over a host whose vectors are in the cluster's resources.
func (c *Cluster) setHost(h cluster.Host) {
	old := c.hosts[h.ID]
	if old == nil || c.state == nil || !slices.Equal(old.Capacity, h.Capacity) || !slices.Equal(old.Power, h.Power) ||
		old.Unschedulable != h.Unschedulable || !slices.Equal(old.Cards, h.Cards) || !reflect.DeepEqual(old.Online, h.Online) {
		c.hosts[h.ID], c.state = &host{Host: h, given: c.now}, nil
		return
	}
	c.state.Recharge(old.index, old.Used, h.Used)
	live := &c.state.Hosts[old.index]
	live.Labels, live.Speed, live.Type, live.BusyUntil, live.Utilisation = h.Labels, h.Speed, h.Type, h.BusyUntil, h.Utilisation
	old.Host, old.given = h, c.now
}

func (c *Cluster) removeHost(id string) {
	if c.hosts[id] != nil {
		delete(c.hosts, id)
		c.state = nil
	}
}

// run records that a task runs on a host, in place of any advice or earlier record of it.
func (c *Cluster) run(t *task) {
	if old := c.tasks[t.ID]; old != nil {
		if !t.Born.Known {
			t.Born = old.Born
		}
		if old.host == t.host && t.Cards == 0 {
			t.Cards = old.Cards
		}
		if old.Guessed && !t.End.Known && !t.Duration.Known {
			t.End, t.Guessed = old.End, true
		}
		c.drop(old, map[bool]string{true: "followed", false: "ignored"}[old.host == t.host])
	}
	if !t.End.Known && t.Born.Known {
		if c.book.Guess(&t.Task, c.now); t.Guessed {
			t.End = cluster.Some(t.Born.Value + t.Duration.Value)
		}
	}
	c.book.Started(&t.Task)
	c.add(t)
}

func (c *Cluster) add(t *task) {
	if c.tasks[t.ID] = t; t.expires > 0 {
		c.holds, c.held = append(c.holds, t), c.held+1
	}
	c.mirror(t, c.state.Add)
}

// drop forgets a task. If it was advice, outcome says how that ended, or is empty if it is replaced.
func (c *Cluster) drop(t *task, outcome string) {
	c.mirror(t, c.state.Remove)
	delete(c.tasks, t.ID)
	if t.expires == 0 {
		c.book.Withdrawn(&t.Task)
	} else if c.held--; outcome != "" {
		c.metrics.Advice.WithLabelValues(outcome).Inc()
	}
}

// end records that a task is gone, whether it ran or was only advised.
func (c *Cluster) end(id string) {
	if t := c.tasks[id]; t != nil {
		if c.drop(t, "released"); t.expires == 0 {
			c.book.Started(&t.Task)
			c.book.Ended(&t.Task, c.now)
		}
	}
}
