package main

import (
	"cmp"
	"fmt"
	"io"
	"syscall"

	"github.com/berth/berth/models/modeltest"
	"github.com/berth/berth/tests/harness"
)

// sequence returns the i-th request of a load.
type sequence = func(i int) harness.Request

// cycle sends a few different bodies in turn.
func cycle(route string, body func() string) sequence {
	const maxBodies, enoughBytes = 16, 8 * mib
	var requests []harness.Request
	bytes := 0
	for len(requests) < maxBodies && bytes < enoughBytes {
		request := harness.Request{Route: route, Body: []byte(body())}
		requests = append(requests, request)
		bytes += len(request.Body)
	}
	return func(i int) harness.Request { return requests[i%len(requests)] }
}

// served times a load on a new server, after registering hosts as a cluster if it has a name.
func (b *bench) served(cluster, hosts string, load harness.Load) harness.Timing {
	server := must(b.berth.Serve(b.ctx, "--models", b.dir, "--admin-token", "admin"))
	defer func() { _, _ = server.Stop(syscall.SIGKILL) }()
	server.Token = "admin"
	load.For = cmp.Or(load.For, b.each)
	if cluster != "" {
		conn := must(server.Dial(b.ctx))
		must(conn.Do(harness.Request{Route: "PUT /v1/clusters/" + cluster, Body: []byte(fleet(hosts))}, io.Discard))
	}
	return must(server.Measure(b.ctx, load))
}

const (
	place = "POST /v1/placements"
	patch = "PATCH /v1/clusters/c"
)

// routeRows times a route on a server that keeps no cluster. The rows' name is the route and a suffix.
func (b *bench) routeRows(route, suffix string, sizes []int, body func(in inputs, n int) string) {
	b.rows(route+suffix, sizes, func(in inputs, n int) harness.Timing {
		return b.served("", "", harness.Load{Next: cycle(route, func() string { return body(in, n) })})
	})
}

func (b *bench) routes() {
	usual := []int{100, 1000, 10_000}
	b.routeRows(place, ", hosts", []int{10, 100, 1000, 10_000}, inputs.onePlacement)
	b.routeRows(place, ", explained", usual, func(in inputs, n int) string {
		return in.placement(in.usedHosts(n), 1, `,"explain":true`)
	})
	b.routeRows(place, ", hosts listing 20 tasks", usual, func(in inputs, n int) string {
		return in.placement(in.listedHosts(n), 1, "")
	})
	b.routeRows(place, ", tasks on 1,000 hosts", usual, func(in inputs, n int) string {
		return in.placement(in.usedHosts(1000), n, "")
	})
	for _, scenario := range []string{"colocate", "dispatch", "queue"} {
		b.routeRows(place, ", "+scenario+" hosts and tasks", []int{10, 100, 1000}, func(in inputs, n int) string {
			return in.timed(scenario, n)
		})
	}
	b.routeRows("POST /v1/plans", ", hosts of 20 tasks", usual, inputs.plan)
	b.routeRows("POST /v1/capacity", ", servers", []int{100, 10_000, 100_000}, inputs.capacity)
	b.routeRows("POST /v1/volcano/prioritize", ", nodes", usual, inputs.volcanoCall)
	b.routeRows("PUT /v1/clusters/c", ", hosts", usual, func(in inputs, n int) string { return fleet(in.usedHosts(n)) })
	b.routeRows("POST /v1/models/pack/versions", "", []int{1}, func(in inputs, _ int) string {
		return string(modeltest.Numbered(in.Int()))
	})
	for _, path := range []string{"/v1/models", "/v1/decisions", "/metrics", "/readyz", "/openapi.json", "/"} {
		b.routeRows("GET "+path, "", []int{1}, func(inputs, int) string { return "" })
	}
	b.featureRoutes()
	b.clusterRoutes()
	b.kubernetesRoutes()
}

// clusterRoutes times the routes that work on a registered cluster.
func (b *bench) clusterRoutes() {
	type fleets struct {
		hosts func(inputs, int) string
		sizes []int
	}
	used := fleets{inputs.usedHosts, []int{500, 5000, 50_000}}
	listed := fleets{inputs.listedHosts, []int{50, 500, 5000}}
	rows := func(name, cluster string, f fleets, requests func(in inputs, hosts int) sequence) {
		b.rows(name, f.sizes, func(in inputs, n int) harness.Timing {
			hosts := f.hosts(in, n)
			return b.served(cluster, hosts, harness.Load{Next: requests(in, n)})
		})
	}
	rows(place+", hosts of a changing cluster", "c", used, inputs.placementsAmidChanges)
	rows(patch+", a task starts", "c", used, inputs.changes)
	rows(place+", after no change", "c", listed, func(in inputs, _ int) sequence { return in.dryRunsAmid("{}", "{}") })
	rows(place+", after a host has joined or left", "c", listed, func(in inputs, _ int) sequence {
		return in.dryRunsAmid(`{"hosts":[{"id":"new","capacity":{"cpu":8}}]}`, `{"remove_hosts":["new"]}`)
	})
	rows("GET /v1/clusters/c, hosts", "c", used, func(inputs, int) sequence {
		return cycle("GET /v1/clusters/c", func() string { return "" })
	})
	rows("POST /v1/kubernetes/prioritize, nodes of 20 pods", "kubernetes", listed, func(in inputs, n int) sequence {
		return harness.ExtenderCallsFrom(in.Rand, n)
	})
	rows("POST /v1/nova/hosts, hosts", "nova", used, func(_ inputs, n int) sequence {
		return cycle("POST /v1/nova/hosts", func() string { return novaCall(n) })
	})
}

// changes each start a task on some host, and end a started task and a placed one from long before.
func (in inputs) changes(hosts int) sequence {
	const (
		change       = `{"started":[{"host":"node-%d","task":%s}],"ended":["t%d","t%d"]}`
		firstStarted = 1_000_000_000 // keeps the ids of started tasks apart from those of placed ones
		lifetime     = 100           // in requests
	)
	return func(i int) harness.Request {
		started := firstStarted + i
		body := fmt.Appendf(nil, change, in.IntN(hosts), in.newTasks(1, started), started-lifetime, i-1-lifetime)
		return harness.Request{Route: patch, Body: body}
	}
}

// placementsAmidChanges follows each placement with an untimed change.
func (in inputs) placementsAmidChanges(hosts int) sequence {
	change := in.changes(hosts)
	return func(i int) harness.Request {
		if i%2 == 0 {
			return harness.Request{Route: place, Body: []byte(`{"cluster":"c","tasks":[` + in.newTasks(1, i) + `]}`)}
		}
		request := change(i)
		request.Untimed = true
		return request
	}
}

// dryRunsAmid follows each placement with an untimed change, or with its undoing, by turns.
func (in inputs) dryRunsAmid(change, undo string) sequence {
	return func(i int) harness.Request {
		switch i % 4 {
		case 1:
			return harness.Request{Route: patch, Body: []byte(change), Untimed: true}
		case 3:
			return harness.Request{Route: patch, Body: []byte(undo), Untimed: true}
		}
		body := `{"cluster":"c","dry_run":true,"tasks":[` + in.newTasks(1, i) + `]}`
		return harness.Request{Route: place, Body: []byte(body)}
	}
}
