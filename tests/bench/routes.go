package main

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"syscall"

	"github.com/berth/berth/models/modeltest"
	"github.com/berth/berth/tests/harness"
)

// cycle sends a few different bodies in turn.
func cycle(route string, body func() string) func(int) harness.Request {
	var requests []harness.Request
	for bytes := 0; len(requests) < 16 && bytes < 8<<20; bytes += len(requests[len(requests)-1].Body) {
		requests = append(requests, harness.Request{Route: route, Body: []byte(body())})
	}
	return func(i int) harness.Request { return requests[i%len(requests)] }
}

// served times a load on a new server, after registering hosts as a cluster if it has a name.
func (b *bench) served(cluster, hosts string, load harness.Load) harness.Timing {
	server := must(b.berth.Serve(b.ctx, "--models", b.dir, "--admin-token", "admin"))
	defer func() { _, _ = server.Stop(syscall.SIGKILL) }()
	if server.Token, load.For = "admin", cmp.Or(load.For, b.each); cluster != "" {
		must(must(server.Dial(b.ctx)).Do(harness.Request{Route: "PUT /v1/clusters/" + cluster, Body: []byte(`{"hosts":[` + hosts + `]}`)}, io.Discard))
	}
	return must(server.Measure(b.ctx, load))
}

const place = "POST /v1/placements"

func (b *bench) routes() {
	stateless := func(name, route string, sizes []int, body func(n int) string) {
		b.rows(route+name, sizes, func(n int) harness.Timing {
			return b.served("", "", harness.Load{Next: cycle(route, func() string { return body(n) })})
		})
	}
	small, usual := []int{10, 100, 1000}, []int{100, 1000, 10_000}
	stateless(", hosts", place, append([]int{10}, usual...), func(n int) string { return placement(usedHosts(n), 1, "") })
	stateless(", explained", place, usual, func(n int) string { return placement(usedHosts(n), 1, `,"explain":true`) })
	stateless(", hosts listing 20 tasks", place, usual, func(n int) string { return placement(listedHosts(n), 1, "") })
	stateless(", tasks on 1,000 hosts", place, usual, func(n int) string { return placement(usedHosts(1000), n, "") })
	for _, scenario := range []string{"colocate", "dispatch", "queue"} {
		stateless(", "+scenario+" hosts and tasks", place, small, func(n int) string { return timed(scenario, n) })
	}
	stateless(", hosts of 20 tasks", "POST /v1/plans", usual, func(n int) string { return `{"hosts":[` + listedHosts(n) + `]}` })
	stateless(", servers", "POST /v1/capacity", []int{100, 10_000, 100_000}, func(n int) string {
		return fmt.Sprintf(`{"arrival_rate":%g,"service_rate":1,"max_wait_seconds":0.001}`, float64(n)*(1-rand.Float64()/10))
	})
	stateless(", nodes", "POST /v1/volcano/prioritize", usual, volcanoCall)
	stateless(", hosts", "PUT /v1/clusters/c", usual, func(n int) string { return `{"hosts":[` + usedHosts(n) + `]}` })
	stateless("", "POST /v1/models/pack/versions", []int{1}, func(int) string { return string(modeltest.Numbered(rand.Int())) })
	for _, path := range []string{"/v1/models", "/v1/decisions", "/metrics", "/readyz", "/openapi.json", "/"} {
		stateless("", "GET "+path, []int{1}, func(int) string { return "" })
	}
	b.clusterRoutes()
}

func (b *bench) clusterRoutes() {
	type fleets struct {
		hosts func(int) string
		sizes []int
	}
	used, listed := fleets{usedHosts, []int{500, 5000, 50_000}}, fleets{listedHosts, []int{50, 500, 5000}}
	kept := func(name, cluster string, f fleets, next func(n int) func(int) harness.Request) {
		b.rows(name, f.sizes, func(n int) harness.Timing { return b.served(cluster, f.hosts(n), harness.Load{Next: next(n)}) })
	}
	change := func(n, i int) harness.Request {
		return harness.Request{Route: "PATCH /v1/clusters/c", Body: fmt.Appendf(nil, `{"started":[{"host":"node-%d","task":%s}],"ended":["t%d","t%d"]}`,
			rand.IntN(n), newTasks(1, 1e9+i), int(1e9)+i-100, i-101)}
	}
	changing := func(n int) func(int) harness.Request {
		return func(i int) harness.Request {
			if i%2 == 0 {
				return harness.Request{Route: place, Body: []byte(`{"cluster":"c","tasks":[` + newTasks(1, i) + `]}`)}
			}
			request := change(n, i)
			request.Untimed = true
			return request
		}
	}
	kept(place+", hosts of a changing cluster", "c", used, changing)
	kept("PATCH /v1/clusters/c, a task starts", "c", used, func(n int) func(int) harness.Request {
		return func(i int) harness.Request { return change(n, i) }
	})
	kept(place+", after a host has joined or left", "c", listed, func(int) func(int) harness.Request {
		return func(i int) harness.Request {
			if i%2 == 0 {
				return harness.Request{Route: place, Body: []byte(`{"cluster":"c","dry_run":true,"tasks":[` + newTasks(1, i) + `]}`)}
			}
			return harness.Request{Route: "PATCH /v1/clusters/c", Untimed: true, Body: []byte([]string{`{"hosts":[{"id":"new","capacity":{"cpu":8}}]}`, `{"remove_hosts":["new"]}`}[i/2%2])}
		}
	})
	kept("GET /v1/clusters/c, hosts", "c", used, func(int) func(int) harness.Request { return cycle("GET /v1/clusters/c", func() string { return "" }) })
	kept("POST /v1/kubernetes/prioritize, nodes of 20 pods", "kubernetes", listed, harness.ExtenderCalls)
	kept("POST /v1/nova/hosts, hosts", "nova", used, func(n int) func(int) harness.Request {
		return cycle("POST /v1/nova/hosts", func() string { return novaCall(n) })
	})
}
