package main

import (
	"net/http"
	"syscall"
	"time"

	"github.com/berth/berth/serve/kube/kubetest"
	"github.com/berth/berth/tests/harness"
)

// kubernetesRoutes times the schedulers' calls on clusters of Deployments that have constraints.
func (b *bench) kubernetesRoutes() {
	sizes := []int{50, 500, 5000}
	for _, route := range []string{"POST /v1/kubernetes/best", "POST /v1/kubernetes/prioritize"} {
		b.rows(route+", watched nodes of 20 pods with constraints", sizes, func(in inputs, n int) harness.Timing {
			return b.watching(in.kubernetesCluster(n), in.extenderCalls(route, n))
		})
		b.rows(route+", the same in pools that pods select", sizes, func(in inputs, n int) harness.Timing {
			return b.watching(in.pooledCluster(n), in.pooledCalls(route, n))
		})
		b.rows(route+", while rounds of repacking never stop", sizes, func(in inputs, n int) harness.Timing {
			return b.watching(in.kubernetesCluster(n), in.extenderCalls(route, n), endlessRepacking...)
		})
	}
	b.rows("a round of repacking, to its first eviction", sizes, func(in inputs, n int) harness.Timing {
		return b.repacking(forbidding(http.MethodPost, in.kubernetesCluster(n)))
	})
	b.rows("a round of repacking pools by free moves, to a cordon", sizes, func(in inputs, n int) harness.Timing {
		return b.repacking(forbidding(http.MethodPatch, in.pooledCluster(n)), "--move-cost-hours=0")
	})
	b.rows("such a round, with no limit on its moves", sizes, func(in inputs, n int) harness.Timing {
		cluster := forbidding(http.MethodPatch, in.pooledCluster(n))
		return b.repacking(cluster, "--move-cost-hours=0", "--max-round-moves=1000000")
	})
	b.rows("POST /v1/kubernetes/admit", []int{1}, func(in inputs, _ int) harness.Timing {
		review := cycle("POST /v1/kubernetes/admit", func() string {
			return `{"request":{"uid":"1","object":` + kubernetesPod("p", in.IntN(1000), "") + `}}`
		})
		return b.watching(in.kubernetesCluster(1), review, "--admit-to-scheduler=berth", "--scheduler-lease=a/berth")
	})
	b.rows("POST /v1/plans, watched nodes of 20 pods with constraints", sizes, func(in inputs, n int) harness.Timing {
		plan := cycle("POST /v1/plans", func() string { return `{"cluster":"kubernetes"}` })
		return b.watching(in.kubernetesCluster(n), plan)
	})
	b.routeRows("POST /v1/volcano/prioritize", ", nodes of 30 whole pods", []int{100, 500, 1000},
		inputs.fullVolcanoCall)
}

// endlessRepacking has a server plan again and again, since the cluster never changes and refuses each eviction.
var endlessRepacking = []string{"--repack", "--repack-every=1ms"}

// forbidding refuses every call of a method, which ends a round there: PATCH at its first cordon, and POST at its
// first eviction. To a plain stand-in, the node or the pod has gone, and so the round would go on.
func forbidding(method string, cluster kubetest.Cluster) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == method {
			kubetest.Refuse(w, http.StatusForbidden, "Forbidden")
		} else {
			cluster.ServeHTTP(w, r)
		}
	}
}

// watch starts a server on a cluster, and waits until it is ready.
func (b *bench) watch(cluster http.Handler, flags ...string) (server *harness.Process, stop func()) {
	kubeconfig, stopCluster, err := kubetest.Serve(cluster, b.dir)
	check(err)
	server = must(b.berth.Serve(b.ctx, append([]string{"--kubeconfig", kubeconfig}, flags...)...))
	for !server.Ready(b.ctx) {
		time.Sleep(100 * time.Millisecond)
	}
	return server, func() {
		_, _ = server.Stop(syscall.SIGKILL)
		stopCluster()
	}
}

// watching times a load on a new server that watches a cluster.
func (b *bench) watching(cluster kubetest.Cluster, next sequence, flags ...string) harness.Timing {
	server, stop := b.watch(cluster, flags...)
	defer stop()
	return must(server.Measure(b.ctx, harness.Load{Next: next, For: b.each}))
}

// repacking times a few whole rounds.
func (b *bench) repacking(cluster http.Handler, flags ...string) harness.Timing {
	const rounds = 3
	server, stop := b.watch(cluster, append(flags, endlessRepacking...)...)
	defer stop()
	awaitRounds := func(wanted int) time.Time {
		for must(server.Savings(b.ctx)).Repacking.Rounds < wanted {
			time.Sleep(20 * time.Millisecond)
		}
		return time.Now()
	}
	last, before := awaitRounds(1), must(server.Usage())
	var times []time.Duration
	for round := range rounds {
		now := awaitRounds(round + 2)
		times = append(times, now.Sub(last))
		last = now
	}
	after := must(server.Usage())
	return harness.Summarise(times, after.CPU-before.CPU, after.PeakMB)
}
