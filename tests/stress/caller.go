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
	cluster string
}

func newCaller(conn *harness.Conn, n int) *caller {
	return &caller{Conn: conn, Rand: rand.New(rand.NewPCG(uint64(n), rand.Uint64())), cluster: fmt.Sprint("c", n)}
}

const capacity = 16

func (c *caller) next() error {
	free, asked := make([][2]int, 1+c.IntN(24)), make([][2]int, 1+c.IntN(2)*c.IntN(4))
	hosts := harness.List(len(free), func(i int) string {
		free[i] = [2]int{c.IntN(capacity + 1), c.IntN(capacity + 1)}
		return fmt.Sprintf(`{"id":"%d","capacity":{"cpu":16,"memory":16},"tasks":[{"id":"r%[1]d","request":{"cpu":%d,"memory":%d}}]}`, i, capacity-free[i][0], capacity-free[i][1])
	})
	tasks := harness.List(len(asked), func(i int) string {
		asked[i] = [2]int{1 + c.IntN(8), 1 + c.IntN(8)}
		return fmt.Sprintf(`{"id":"t%d","request":{"cpu":%d,"memory":%d},"duration_seconds":%d}`, i, asked[i][0], asked[i][1], c.IntN(9999))
	})
	request := harness.Request{Route: "POST /v1/placements", Body: fmt.Appendf(nil, `{"explain":%t,"hosts":[%s],"tasks":[%s]}`, c.IntN(10) == 0, hosts, tasks)}
	switch kind := c.IntN(20); {
	case kind == 0:
		return call(c.Conn, harness.Request{Route: "POST /v1/plans", Body: []byte(`{"hosts":[` + hosts + `]}`)}, http.StatusOK, new(api.PlanReply))
	case kind == 1:
		return call(c.Conn, harness.Request{Route: "GET /v1/models"}, http.StatusOK, new(struct{}))
	case kind < 10 && len(c.cluster) == 2: // the first ten callers each keep a cluster
		if err := call(c.Conn, harness.Request{Route: "PUT /v1/clusters/" + c.cluster, Body: []byte(`{"hosts":[` + hosts + `]}`)}, http.StatusOK, new(api.Cluster)); err != nil {
			return err
		}
		request.Body = fmt.Appendf(nil, `{"cluster":%q,"dry_run":true,"tasks":[%s]}`, c.cluster, tasks)
	}
	var reply api.PlacementReply
	if err := call(c.Conn, request, http.StatusOK, &reply); err != nil {
		return err
	}
	if reply.Policy.Kind != api.KindONNX || !sound(reply.Placements, free, asked) {
		return fmt.Errorf("%s was answered by %+v with %+v", request.Body, reply.Policy, reply.Placements)
	}
	return nil
}

// sound reports whether the placements fit together, and leave no room for a task that has none.
func sound(placements []api.Placement, free, asked [][2]int) bool {
	for i, p := range placements {
		if p.Host != nil {
			host, _ := strconv.Atoi(*p.Host)
			free[host] = [2]int{free[host][0] - asked[i][0], free[host][1] - asked[i][1]}
		}
	}
	for _, left := range free {
		for i, p := range placements {
			if min(left[0], left[1]) < 0 || p.Host == nil && asked[i][0] <= left[0] && asked[i][1] <= left[1] {
				return false
			}
		}
	}
	return len(placements) == len(asked)
}
