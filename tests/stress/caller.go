package stress

import (
	"fmt"
	"math/rand/v2"
	"net/http"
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

// clusterKeepers is how many callers keep a cluster on the server.
const clusterKeepers = 10

func newCaller(conn *harness.Conn, n int) *caller {
	c := &caller{Conn: conn, Rand: rand.New(rand.NewPCG(uint64(n), rand.Uint64()))}
	if n < clusterKeepers {
		c.cluster = fmt.Sprint("c", n)
	}
	return c
}

// scene is one call's hosts and tasks.
type scene struct {
	withCards bool
	// hosts is by ID.
	hosts map[string]*host
	tasks []task
}

// addHost draws a host, in place of any with its ID, and returns its JSON.
func (c *caller) addHost(s *scene, id int) string {
	h, text := c.drawHost(id, s.withCards)
	s.hosts[strconv.Itoa(id)] = h
	return text
}

// addTasks draws some tasks, and returns their JSON. Most lists have one.
func (c *caller) addTasks(s *scene) string {
	return harness.List(1+c.IntN(2)*c.IntN(4), func(i int) string {
		t, text := c.drawTask(i, s.withCards)
		s.tasks = append(s.tasks, t)
		return text
	})
}

// register makes some hosts the caller's cluster. Then one of them changes, one joins and one leaves.
func (c *caller) register(s *scene, fleet []byte) error {
	if err := call(c.Conn, "PUT /v1/clusters/"+c.cluster, fleet, http.StatusOK, new(api.Cluster)); err != nil {
		return err
	}
	count := len(s.hosts)
	changed, joined, left := c.addHost(s, c.IntN(count)), c.addHost(s, count), strconv.Itoa(c.IntN(count))
	delete(s.hosts, left)
	change := fmt.Appendf(nil, `{"hosts":[%s,%s],"remove_hosts":[%q]}`, changed, joined, left)
	return call(c.Conn, "PATCH /v1/clusters/"+c.cluster, change, http.StatusOK, new(api.Cluster))
}

// next makes one call. Of every 20, one asks for a plan and one lists the models. The rest are
// placements, and eight of those are on the caller's cluster if it keeps one.
func (c *caller) next() error {
	s := &scene{withCards: c.oneIn(3), hosts: map[string]*host{}}
	hosts := harness.List(1+c.IntN(24), func(i int) string { return c.addHost(s, i) })
	tasks := c.addTasks(s)
	fleet := []byte(`{"hosts":[` + hosts + `]}`)
	body := fmt.Appendf(nil, `{"explain":%t,"hosts":[%s],"tasks":[%s]}`, c.oneIn(10), hosts, tasks)
	switch kind := c.IntN(20); {
	case kind == 0:
		return call(c.Conn, "POST /v1/plans", fleet, http.StatusOK, new(api.PlanReply))
	case kind == 1:
		return call(c.Conn, "GET /v1/models", nil, http.StatusOK, new(struct{}))
	case kind < 10 && c.cluster != "":
		if err := c.register(s, fleet); err != nil {
			return err
		}
		body = fmt.Appendf(nil, `{"cluster":%q,"dry_run":true,"tasks":[%s]}`, c.cluster, tasks)
	}
	var reply api.PlacementReply
	if err := call(c.Conn, "POST /v1/placements", body, http.StatusOK, &reply); err != nil {
		return err
	}
	if reply.Policy.Kind != api.KindONNX || !sound(reply.Placements, s.hosts, s.tasks) {
		return fmt.Errorf("%s was answered by %+v with %+v", body, reply.Policy, reply.Placements)
	}
	return nil
}
