package stress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/api"
	"github.com/berth/berth/tests/harness"
)

// listedFleet is hosts that are about a third full, with 30 tasks each.
func listedFleet(hosts int) string {
	const host = `{"id":"node-%d","capacity":{"cpu":64,"memory":"256Gi"},"tasks":[%s]}`
	const task = `{"id":"pod-%d-%d","request":{"cpu":"%dm","memory":"%dMi"},"age_seconds":600,"workload":"app-%d"}`
	return harness.List(hosts, func(i int) string {
		return fmt.Sprintf(host, i, harness.List(30, func(j int) string {
			return fmt.Sprintf(task, i, j, 100+(i*j)%1200, 100+(i+j*j)%4000, i)
		}))
	})
}

// gluttons returns requests that are within every limit but that of memory, and take the most of it for their size.
func gluttons() map[string]harness.Request {
	hosts := func(n int, fields func(i int) string) string {
		return `"hosts":[` + harness.List(n, func(i int) string {
			return fmt.Sprintf(`{"id":"%d","capacity":{"cpu":%d,"gpu":64},%s}`, i, 9+i, fields(i))
		}) + "]"
	}
	same := func(fields string) func(int) string { return func(int) string { return fields } }
	placing := func(hosts string) harness.Request {
		body := `{` + hosts + `,"tasks":[{"id":"t","request":{"cpu":1,"gpu":0.1}}]}`
		return harness.Request{Route: "POST /v1/placements", Body: []byte(body)}
	}
	planning := func(fields string) harness.Request {
		return harness.Request{Route: "POST /v1/plans", Body: []byte("{" + fields + "}")}
	}
	labels := `"labels":{` + harness.List(256, func(i int) string { return fmt.Sprintf(`"%x":""`, i) }) + "}"
	cards := `"cards":[` + harness.List(64, func(i int) string { return fmt.Sprint(float64(i) / 100) }) + "]"
	forecast := `"online_forecast":{"step_seconds":1,"use":[{}` + strings.Repeat(",{}", 4000) + "]}"
	constrained := func(i int) string {
		values := harness.List(90, func(j int) string { return fmt.Sprintf(`"%d":""`, j) })
		const tasks = `"tasks":[{"id":"r%d","request":{},"constraints":{"service":"%[1]d","labels":{%s}}}]`
		return fmt.Sprintf(tasks, i, values)
	}
	offers := `"offers":[{"name":"o","capacity":{"cpu":1},"max_count":50000,` + labels + "}]"
	pod := `{"Pod":{"spec":{"containers":[{}` + strings.Repeat(",null", 99_000) + `]}},"NodeNames":["a"]}`
	return map[string]harness.Request{
		"labels":      placing(hosts(31_000, same(labels))),
		"cards":       placing(hosts(30_000, same(cards))),
		"forecasts":   placing(hosts(2000, same(forecast))),
		"constraints": placing(hosts(20_000, constrained)),
		"sizes":       placing(hosts(100_000, same(`"used":{"cpu":1}`))),
		"plan":        planning(`"hosts":[` + listedFleet(8000) + "]"),
		"offers":      planning(hosts(30_000, same(`"used":{"cpu":9}`)) + "," + offers),
		"pod":         {Route: "POST /v1/kubernetes/prioritize", Body: []byte(pod)},
		"description": {Route: "GET /v1/clusters/c0"},
		"kept plan":   planning(`"cluster":"c0"`),
	}
}

// glut counts how a server has answered gluttons.
type glut struct {
	server           *harness.Process
	served, refusals atomic.Int64
}

// send returns an error unless the request is served, or refused as a limit would refuse it.
func (g *glut) send(ctx context.Context, request harness.Request) (served bool, err error) {
	conn, err := g.server.Dial(ctx)
	if err != nil {
		return false, err
	}
	defer func() { _ = conn.Close() }()
	// A refusal may come before the body has all been sent.
	go func() { _, _ = conn.Write(slices.Concat(conn.Head(request.Route, len(request.Body)), request.Body)) }()
	switch status, _ := conn.Reply(io.Discard); status {
	case http.StatusOK:
		g.served.Add(1)
		return true, nil
	case 0, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusServiceUnavailable:
		g.refusals.Add(1)
		return false, nil
	default:
		return false, fmt.Errorf("%s got the status %d", request.Route, status)
	}
}

// feast has a client send each glutton again and again, for some time.
func (g *glut) feast(ctx context.Context, length time.Duration) error {
	const pause = 100 * time.Millisecond
	requests := gluttons()
	end := time.Now().Add(length)
	var group errgroup.Group
	for _, request := range requests {
		group.Go(func() (err error) {
			for ; err == nil && time.Now().Before(end); time.Sleep(pause) {
				_, err = g.send(ctx, request)
			}
			return err
		})
	}
	return group.Wait()
}

// register registers large clusters, from some number on, until one is refused. It returns that one's number.
func (g *glut) register(ctx context.Context, first, most int) (next int, err error) {
	body := []byte(`{"hosts":[` + listedFleet(5000) + "]}")
	for next = first; next < most; next++ {
		served, err := g.send(ctx, harness.Request{Route: fmt.Sprint("PUT /v1/clusters/c", next), Body: body})
		if !served {
			return next, err
		}
	}
	return next, nil
}

// fillMemory checks that a server stays within its memory under gluttons, with one large cluster and then with all
// that it will keep, and that it still answers afterwards.
func fillMemory(ctx context.Context, server *harness.Process, size Size) (string, error) {
	const maxClusters = 16
	g := &glut{server: server}
	clusters := 0
	for _, most := range []int{1, maxClusters} {
		var err error
		clusters, err = g.register(ctx, clusters, most)
		if err := errors.Join(err, g.feast(ctx, size.Siege)); err != nil {
			return "", err
		}
	}
	conn, err := server.Dial(ctx)
	if err != nil {
		return "", err
	}
	usage, err := server.Usage()
	figures := fmt.Sprintf("With %d clusters of 150,000 tasks, %d large requests were served and %d refused; "+
		"peak memory %.0f MB.", clusters, g.served.Load(), g.refusals.Load(), usage.PeakMB)
	if usage.PeakMB > capMB {
		return figures, errors.New("memory passed 1 GiB")
	}
	body := []byte(`{"cluster":"c0","tasks":[{"id":"t","request":{"cpu":1}}]}`)
	return figures, errors.Join(err, call(conn, "POST /v1/placements", body, http.StatusOK, new(api.PlacementReply)))
}
