package clusters

import (
	"cmp"
	"strings"

	"github.com/berth/berth/env/cluster"
)

// Editor changes a watched cluster. Each call names the resources of the vectors that it is given. Those are copied.
// All else that a host or a task points to, such as Labels, Constraints and Restrictions, is shared and must not
// change afterwards. Instants are on a clock that stands at zero now.
type Editor struct{ c *Cluster }

// Edit calls edit with the cluster locked. If edit panics, its changes are taken back and the panic goes on.
func (c *Cluster) Edit(edit func(Editor)) {
	c.transact(func() bool {
		edit(Editor{c})
		return true
	})
}

// Touch records that the state is right at this moment.
func (e Editor) Touch() { e.c.touch() }

// SetHost adds a host or describes it again. The tasks that are known to be on it count from now on.
// If the cluster has too many resources, the host is set without its new ones, and the error says so.
func (e Editor) SetHost(names []string, h *cluster.Host) error {
	err := e.c.learn(names)
	own := e.c.renaming(names).Host(*h)
	own.ID = strings.Clone(h.ID) // IDs that lie together in memory are quicker to look up
	e.c.setHost(&own)
	return err
}

// RemoveHost removes a host. Its tasks stay known, and count again if it returns.
func (e Editor) RemoveHost(id string) { e.c.removeHost(id) }

// Run records that a task runs on a host, which need not be known yet. It replaces any advice or earlier record.
// If the cluster has too many resources, the task runs without its new ones, and the error says so.
func (e Editor) Run(names []string, t *cluster.Task, host string) error {
	err := e.c.learn(names)
	running := e.c.adopt(e.c.renaming(names), t)
	running.host = host
	return cmp.Or(err, e.c.run(running, 0))
}

// End records that a task is gone, whether it ran or was only advised.
func (e Editor) End(id string) { e.c.end(id) }

// EndAllBut ends every task, running or advised, that exists does not know.
func (e Editor) EndAllBut(exists func(id string) bool) {
	for id := range e.c.tasks {
		if !exists(id) {
			e.c.end(id)
		}
	}
}
