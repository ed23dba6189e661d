package stress

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"

	"github.com/berth/berth/api"
	"github.com/berth/berth/tests/harness"
)

// caller sends mixed valid requests, and checks each reply by its own arithmetic.
type caller struct {
	*harness.Conn
	*rand.Rand
	// cluster names the cluster that this caller registers, or is empty if it keeps none.
	cluster string
}

const (
	// capacity is each host's CPU, and its memory.
	capacity = 16
	// clusterKeepers is how many callers keep a cluster on the server.
	clusterKeepers = 10
)

func newCaller(conn *harness.Conn, n int) *caller {
	c := &caller{Conn: conn, Rand: rand.New(rand.NewPCG(uint64(n), rand.Uint64()))}
	if n < clusterKeepers {
		c.cluster = fmt.Sprint("c", n)
	}
	return c
}

// amounts is a host's room, or a task's request.
type amounts struct{ cpu, memory int }

// drawHosts returns a list of hosts as JSON, and the room on each.
func (c *caller) drawHosts() (string, []amounts) {
	const host = `{"id":"%d","capacity":{"cpu":16,"memory":16},` +
		`"tasks":[{"id":"r%[1]d","request":{"cpu":%d,"memory":%d}}]}`
	free := make([]amounts, 1+c.IntN(24))
	list := harness.List(len(free), func(i int) string {
		free[i] = amounts{c.IntN(capacity + 1), c.IntN(capacity + 1)}
		return fmt.Sprintf(host, i, capacity-free[i].cpu, capacity-free[i].memory)
	})
	return list, free
}

// drawTasks returns a list of tasks as JSON, and what each asks for. Most lists have one task.
func (c *caller) drawTasks() (string, []amounts) {
	const task = `{"id":"t%d","request":{"cpu":%d,"memory":%d},"duration_seconds":%d}`
	asked := make([]amounts, 1+c.IntN(2)*c.IntN(4))
	list := harness.List(len(asked), func(i int) string {
		asked[i] = amounts{1 + c.IntN(8), 1 + c.IntN(8)}
		return fmt.Sprintf(task, i, asked[i].cpu, asked[i].memory, c.IntN(9999))
	})
	return list, asked
}

// next makes one call. Of every 20, one asks for a plan and one lists the models. The rest are
// placements, and eight of those are on the caller's cluster if it keeps one.
func (c *caller) next() error {
	hosts, free := c.drawHosts()
	tasks, asked := c.drawTasks()
	explain := c.IntN(10) == 0
	fleet := []byte(`{"hosts":[` + hosts + `]}`)
	body := fmt.Appendf(nil, `{"explain":%t,"hosts":[%s],"tasks":[%s]}`, explain, hosts, tasks)
	switch kind := c.IntN(20); {
	case kind == 0:
		return call(c.Conn, "POST /v1/plans", fleet, http.StatusOK, new(api.PlanReply))
	case kind == 1:
		return call(c.Conn, "GET /v1/models", nil, http.StatusOK, new(struct{}))
	case kind < 10 && c.cluster != "":
		if err := call(c.Conn, "PUT /v1/clusters/"+c.cluster, fleet, http.StatusOK, new(api.Cluster)); err != nil {
			return err
		}
		body = fmt.Appendf(nil, `{"cluster":%q,"dry_run":true,"tasks":[%s]}`, c.cluster, tasks)
	}
	var reply api.PlacementReply
	if err := call(c.Conn, "POST /v1/placements", body, http.StatusOK, &reply); err != nil {
		return err
	}
	if reply.Policy.Kind != api.KindONNX || !sound(reply.Placements, free, asked) {
		return fmt.Errorf("%s was answered by %+v with %+v", body, reply.Policy, reply.Placements)
	}
	return nil
}

// sound reports whether the placements fit together, and leave no room for a task that has none.
func sound(placements []api.Placement, free, asked []amounts) bool {
	if len(placements) != len(asked) {
		return false
	}
	var unplaced []amounts
	for i, p := range placements {
		if p.Host == nil {
			unplaced = append(unplaced, asked[i])
			continue
		}
		host, _ := strconv.Atoi(*p.Host)
		free[host].cpu -= asked[i].cpu
		free[host].memory -= asked[i].memory
	}
	for _, left := range free {
		fits := func(task amounts) bool { return task.cpu <= left.cpu && task.memory <= left.memory }
		if left.cpu < 0 || left.memory < 0 || slices.ContainsFunc(unplaced, fits) {
			return false
		}
	}
	return true
}
