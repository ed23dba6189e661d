package clusters

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/wire"
)

// Ask says how tasks are to be placed on a cluster.
type Ask struct {
	// Among, if not nil, yields the ids of the only hosts to consider. Unknown ones are passed over.
	Among func(yield func(id []byte) bool)
	// Shadow records the advice, to see whether it is followed, and holds no room for it.
	Shadow bool
	// Answer places the tasks of a request that has been moved onto the cluster's state.
	Answer func(*wire.Placement) (*api.PlacementReply, error)
}

func (c *Cluster) fresh() error {
	if age := c.now - c.updated; age > c.config.MaxAge.Seconds() {
		return fault.New(http.StatusConflict, "cluster %q last changed %.0f s ago, past the limit of %s (max-cluster-age): send a PATCH, even an empty one", c.name, age, c.config.MaxAge)
	}
	return nil
}

// Place answers a request from the cluster's state, and holds room for each placement unless it is
// a dry run. Advice for a task that already has some replaces it.
func (c *Cluster) Place(request *wire.Placement, ask Ask) (*api.PlacementReply, error) {
	defer c.enter()()
	tasks, err := c.pending(request)
	if err != nil {
		return nil, err
	}
	s, err := c.current()
	if err != nil {
		return nil, err
	}
	moved := *request
	moved.Kept = true
	moved.State, moved.Tasks, s.BacklogCPUSeconds = s, make([]*cluster.Task, len(tasks)), request.State.BacklogCPUSeconds
	only := c.among(ask.Among)
	var earlier []*task
	for i, t := range tasks {
		if moved.Tasks[i], t.Only = &t.Task, only; c.tasks[t.ID] != nil {
			earlier = append(earlier, c.tasks[t.ID])
			c.mirror(c.tasks[t.ID], s.Remove)
		}
	}
	reply, err := ask.Answer(&moved)
	for _, t := range earlier {
		if c.mirror(t, s.Add); err == nil && !request.DryRun {
			c.drop(t, "")
		}
	}
	for i := 0; err == nil && !request.DryRun && i < len(tasks); i++ {
		c.hold(tasks[i], reply.Placements[i], ask.Shadow)
	}
	return reply, err
}

// pending checks a request against the cluster, and returns its tasks in the cluster's terms.
func (c *Cluster) pending(request *wire.Placement) ([]*task, error) {
	if err := cmp.Or(c.fresh(), c.limits.CheckWork(len(c.hosts), len(request.Tasks))); err != nil {
		return nil, err
	}
	if len(c.tasks)+len(request.Tasks) > c.limits.RunningTasks {
		return nil, fault.Unprocessable("cluster %q has %d tasks and holds, and the limit is %d (max-running-tasks)", c.name, len(c.tasks), c.limits.RunningTasks)
	}
	names, tasks := request.State.Resources, make([]*task, len(request.Tasks))
	if err := c.learn(asked(request)); err != nil {
		return nil, err
	}
	for i, t := range request.Tasks {
		if old := c.tasks[t.ID]; old != nil && old.expires == 0 {
			return nil, fault.New(http.StatusConflict, "tasks[%d].id: %q already runs on host %q", i, t.ID, old.host)
		}
		tasks[i] = c.adoptTask(names, t, "")
		c.book.Guess(&tasks[i].Task, c.now)
	}
	return tasks, nil
}

// asked lists the resources of which some task wants any.
func asked(request *wire.Placement) (names []string) {
	for r, name := range request.State.Resources {
		if slices.ContainsFunc(request.Tasks, func(t *cluster.Task) bool { return t.Request[r] > 0 }) {
			names = append(names, name)
		}
	}
	return names
}

func (c *Cluster) among(ids func(yield func([]byte) bool)) (only cluster.HostSet) {
	if ids == nil {
		return nil
	}
	only = cluster.NewHostSet(len(c.hosts))
	for id := range ids {
		if h := c.hosts[string(id)]; h != nil {
			only.Add(h.index)
		}
	}
	return only
}

func (c *Cluster) hold(t *task, p api.Placement, shadow bool) {
	if p.Host == nil {
		return
	}
	t.host, t.expires, t.unheld, t.Only, t.Owner = *p.Host, c.now+c.config.HoldFor.Seconds(), shadow, nil, nil
	if !t.Born.Known {
		t.Born = cluster.Some(c.now)
	}
	for _, card := range p.Cards {
		t.Cards |= 1 << card
	}
	c.add(t)
}

// Snapshot returns a copy of the state to plan on, in which held advice is pinned, and warnings
// about the measurements that were too old to keep.
func (c *Cluster) Snapshot() (s *cluster.State, warnings []string, err error) {
	defer c.enter()()
	if err := c.fresh(); err != nil {
		return nil, nil, err
	}
	return c.snapshot(true)
}

func (c *Cluster) snapshot(listHeld bool) (s *cluster.State, warnings []string, err error) {
	on := map[string][]*task{}
	for _, t := range c.tasks {
		if !t.unheld {
			on[t.host] = append(on[t.host], t)
		}
	}
	var stale []string
	s, err = c.build(func(h *host) cluster.Host {
		copied, old, measured := h.Host, c.now-h.given > c.config.MaxUsageAge.Seconds(), h.Usage != nil
		copied.Used, copied.Cards = slices.Clone(h.Used), slices.Clone(h.Cards)
		slices.SortFunc(on[h.ID], func(a, b *task) int { return strings.Compare(a.ID, b.ID) })
		for _, t := range on[h.ID] {
			listed := t.Task
			for r, amount := range t.Request {
				copied.Used[r] = min(copied.Used[r]+amount, cluster.MaxAmount)
			}
			for _, card := range t.Cards.List() {
				if card < len(copied.Cards) {
					copied.Cards[card] += min(t.Request[slices.Index(c.resources, "gpu")], cluster.Unit)
				}
			}
			if measured = measured || t.Usage != nil || t.History != nil; old {
				listed.Usage, listed.History = nil, nil
			}
			if t.expires > 0 {
				listed.Pinned = "has been advised and has not started"
			}
			if listed.Cards &= 1<<len(copied.Cards) - 1; t.expires == 0 || listHeld {
				copied.Tasks = append(copied.Tasks, &listed)
			}
		}
		if old && measured {
			copied.Usage, stale = nil, append(stale, h.ID)
		}
		return copied
	})
	if err == nil {
		s.Now = c.now
	}
	if len(stale) > 0 {
		warnings = []string{fmt.Sprintf("the measured use of %d hosts, such as %q, is older than %s and was ignored", len(stale), slices.Min(stale), c.config.MaxUsageAge)}
	}
	return s, warnings, err
}

// Summary counts what the cluster holds.
func (c *Cluster) Summary() api.Cluster {
	defer c.enter()()
	return c.summary()
}

func (c *Cluster) summary() api.Cluster {
	return api.Cluster{Name: c.name, Watched: c.watched, AgeSeconds: c.now - c.updated, HostCount: len(c.hosts), TaskCount: len(c.tasks) - c.held, HeldCount: c.held}
}

// Describe returns the cluster's hosts and held advice. With tasks, hosts list theirs.
func (c *Cluster) Describe(tasks bool) (api.Cluster, error) {
	leave := c.enter()
	description := c.summary()
	description.Held = []api.Held{}
	for _, t := range c.holds {
		if c.tasks[t.ID] == t {
			description.Held = append(description.Held, api.Held{Task: t.ID, Host: t.host, ExpiresSeconds: t.expires - c.now})
		}
	}
	s, _, err := c.snapshot(false)
	if leave(); err != nil {
		return description, err
	}
	for i := 0; !tasks && i < len(s.Hosts); i++ {
		s.Hosts[i].Tasks = nil
	}
	description.Hosts = wire.Hosts(s)
	return description, nil
}

// Resources names the cluster's resources. The caller must not change it.
func (c *Cluster) Resources() []string {
	defer c.enter()()
	return c.resources
}
