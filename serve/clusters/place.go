package clusters

import (
	"cmp"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/fault"
)

// Ask says how tasks are to be placed on a cluster.
type Ask struct {
	// Resources names the entries of the tasks' vectors.
	Resources []string
	// Among, if not nil, has the IDs of the only hosts to consider. It becomes the request's Offered.
	Among [][]byte
	// Now is the request's time, for a cluster on the caller's clock.
	Now cluster.Optional
	// DryRun changes nothing but that clock.
	DryRun bool
	// Shadow records the advice, to see whether it is followed, and holds no room for it.
	Shadow bool
	// MayMove takes a task that already runs to be moving, where otherwise it is a conflict.
	MayMove bool
	// Answer places the tasks of a request that has been moved onto the cluster's state. It must not keep the request.
	Answer func(*advisor.PlaceRequest) (*advisor.PlaceResult, error)
}

// Place answers a request from the cluster's state, and holds room for each placement. Advice for a task that already
// has some replaces it. The request's own State is not used, and its tasks are on a clock that stands at zero now.
func (c *Cluster) Place(request advisor.PlaceRequest, ask Ask) (result *advisor.PlaceResult, err error) {
	c.transact(func() bool {
		result, err = c.place(&request, &ask)
		return err == nil && !ask.DryRun
	})
	if err == nil && ask.DryRun {
		c.Reach(ask.Now)
	}
	return result, err
}

func (c *Cluster) place(request *advisor.PlaceRequest, ask *Ask) (*advisor.PlaceResult, error) {
	if err := cmp.Or(c.freshAt(ask.Now), c.checkRoomFor(len(request.Tasks))); err != nil {
		return nil, err
	}
	tasks, err := c.pending(request.Tasks, ask)
	if err != nil {
		return nil, err
	}
	request.Kept = c.name
	request.DryRun = ask.DryRun
	request.State = c.state
	request.Offered = c.findHosts(ask.Among)
	request.Tasks = make([]*cluster.Task, len(tasks))
	for i, t := range tasks {
		request.Tasks[i] = &t.Task
	}
	result, err := ask.Answer(request)
	if err != nil || ask.DryRun {
		return result, err
	}
	for i, p := range result.Placements {
		if p.Status == decide.Placed {
			c.hold(tasks[i], p, ask.Shadow)
		}
	}
	return result, c.claim(c.bytes())
}

func (c *Cluster) checkRoomFor(tasks int) error {
	limits := &c.registry.limits
	if err := limits.CheckWork(len(c.hosts), tasks); err != nil {
		return err
	}
	if len(c.tasks)+tasks > limits.RunningTasks {
		return fault.Unprocessable("cluster %q has %d tasks and holds, and the limit is %d (max-running-tasks)",
			c.name, len(c.tasks), limits.RunningTasks)
	}
	return nil
}

// pending returns a request's tasks in the cluster's terms, and takes away the advice that they had.
func (c *Cluster) pending(given []*cluster.Task, ask *Ask) ([]*task, error) {
	renaming, tasks := c.renaming(ask.Resources), make([]*task, len(given))
	for i, from := range given {
		t := c.adopt(renaming, from)
		if old := c.tasks[t.ID]; old != nil && !old.isAdvice() {
			if !ask.MayMove || c.tasks[t.ID+moveSuffix] != c.adviceToMove(t.ID) {
				return nil, fault.Conflict("tasks[%d].id: %q already runs on host %q", i, t.ID, old.host)
			}
			t.ID += moveSuffix
		}
		if earlier := c.tasks[t.ID]; earlier != nil {
			c.remove(earlier)
		}
		if name := c.unknownResource(ask.Resources, from); name != "" {
			t.Task = *t.WithConstraints(func(constraints *cluster.Constraints) { constraints.Unmet = "any " + name })
		}
		t.Lifetime = c.book.Guess(&t.Task, c.state.Now)
		tasks[i] = t
	}
	return tasks, nil
}

// unknownResource names something that a task asks for and that no host of the cluster has ever had, or is "".
func (c *Cluster) unknownResource(names []string, t *cluster.Task) string {
	for r, name := range names {
		if t.Request[r] > t.Assumed.At(r) && !slices.Contains(c.state.Resources, name) {
			return name
		}
	}
	return ""
}

// findHosts returns the host of each ID, or NoHost. Nil stays nil.
func (c *Cluster) findHosts(ids [][]byte) []cluster.HostIndex {
	if ids == nil {
		return nil
	}
	c.offered = slices.Grow(c.offered[:0], len(ids)+1) // one more, so that an empty offer is not nil
	for _, id := range ids {
		h, known := c.hosts[string(id)]
		if !known {
			h.index = cluster.NoHost
		}
		c.offered = append(c.offered, h.index)
	}
	return c.offered
}

func (c *Cluster) hold(t *task, p advisor.Placement, shadow bool) {
	t.host = p.Host
	t.expires = c.state.Now + c.registry.config.HoldFor.Seconds()
	t.shadow = shadow
	if !t.Born.Known {
		t.Born = cluster.Some(c.state.Now)
	}
	c.add(t, p.Cards)
}
