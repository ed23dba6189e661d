package main

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/serve/kube/kubetest"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/tests/harness"
)

const (
	podsPerNode = 20
	replicas    = 10
)

// kubernetesRoutes times the schedulers' calls on clusters of Deployments that have constraints.
func (b *bench) kubernetesRoutes() {
	sizes := []int{50, 500, 5000}
	for _, route := range []string{"POST /v1/kubernetes/best", "POST /v1/kubernetes/prioritize"} {
		b.rows(route+", watched nodes of 20 pods with constraints", sizes, func(in inputs, n int) harness.Timing {
			return b.watching(in.kubernetesCluster(n), in.extenderCalls(route, n))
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

func (in inputs) extenderCalls(route string, nodes int) sequence {
	order := in.Perm(nodes)
	names := harness.List(nodes, func(i int) string { return fmt.Sprintf(`"node-%d"`, order[i]) })
	return func(i int) harness.Request {
		pod := kubernetesPod(fmt.Sprint("new-", i%nodes), in.IntN(nodes*podsPerNode/replicas), "")
		return harness.Request{Route: route, Body: []byte(`{"Pod":` + pod + `,"NodeNames":[` + names + `]}`)}
	}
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

func (in inputs) kubernetesCluster(nodes int) kubetest.Cluster {
	cluster := kubetest.Cluster{objects.Budgets: nil, objects.Namespaces: nil}
	for i := range nodes {
		cluster[objects.Nodes] = append(cluster[objects.Nodes], kubernetesNode(i))
	}
	for i := range nodes * podsPerNode {
		node := fmt.Sprint("node-", in.IntN(nodes))
		cluster[objects.Pods] = append(cluster[objects.Pods], kubernetesPod(fmt.Sprint("pod-", i), i/replicas, node))
	}
	return cluster
}

// pooledCluster is kubernetesCluster in seven pools, whose nodes are named alike. Each Deployment selects one.
func (in inputs) pooledCluster(nodes int) kubetest.Cluster {
	const pools = 7
	cluster, size := kubetest.Cluster{objects.Budgets: nil, objects.Namespaces: nil}, nodes/pools
	for i := range size * pools {
		pool := fmt.Sprint(i / size)
		names := strings.NewReplacer(`"node-`, `"node-`+pool+"-", `"linux"`, `"linux","pool":"`+pool+`"`)
		cluster[objects.Nodes] = append(cluster[objects.Nodes], names.Replace(kubernetesNode(i)))
	}
	for i := range nodes * podsPerNode {
		app := i / replicas
		pool := app / len(podRules) % pools
		pod := kubernetesPod(fmt.Sprint("pod-", i), app, fmt.Sprint("node-", pool, "-", pool*size+in.IntN(size)))
		pod = fmt.Sprintf(`%s,"nodeSelector":{"pool":"%d"}}}`, strings.TrimSuffix(pod, "}}"), pool)
		cluster[objects.Pods] = append(cluster[objects.Pods], pod)
	}
	return cluster
}

// kubernetesNode is of one of three sizes, in one of three zones. One in twenty is tainted.
func kubernetesNode(i int) string {
	const node = `{"metadata":{"name":"node-%d","labels":{"kubernetes.io/hostname":"node-%[1]d",
		"kubernetes.io/os":"linux","kubernetes.io/arch":"amd64",
		"topology.kubernetes.io/region":"eu","topology.kubernetes.io/zone":"eu-%d",
		"node.kubernetes.io/instance-type":"m.%d"}},"spec":{"taints":[%s]},
		"status":{"allocatable":{"cpu":"%[3]d","memory":"%[5]dGi","ephemeral-storage":"100Gi","pods":"110"}}}`
	cores, taints := 16<<(i/3%3), ""
	if i%20 == 0 {
		taints = `{"key":"dedicated","effect":"NoSchedule"}`
	}
	return fmt.Sprintf(node, i, i%3, cores, taints, 4*cores)
}

// podRules is the kinds of rule that Deployments have, in turn. Each is given the selector of the app.
var podRules = []string{
	`"nodeSelector":{"kubernetes.io/os":"linux"}%.0s`,
	`"affinity":{"podAntiAffinity":{"preferredDuringSchedulingIgnoredDuringExecution":
		[{"weight":1,"podAffinityTerm":{"labelSelector":%s,"topologyKey":"kubernetes.io/hostname"}}]}}`,
	`"affinity":{"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":
		[{"labelSelector":%s,"topologyKey":"kubernetes.io/hostname"}]}}`,
	`"topologySpreadConstraints":
		[{"maxSkew":1,"topologyKey":"topology.kubernetes.io/zone",
		"whenUnsatisfiable":"DoNotSchedule","labelSelector":%s}]`,
	`"topologySpreadConstraints":
		[{"maxSkew":1,"topologyKey":"kubernetes.io/hostname","whenUnsatisfiable":"ScheduleAnyway","labelSelector":%s}]`,
}

// kubernetesPod is a replica of the app with this number.
func kubernetesPod(name string, app int, node string) string {
	const pod = `{"metadata":{"name":%q,"uid":%[1]q,"namespace":"team-%d","creationTimestamp":"2020-01-01T00:00:00Z",
		"labels":{"app":"app-%d","pod-template-hash":"5d9c7b6f84"},
		"ownerReferences":[{"kind":"ReplicaSet","name":"app-%[3]d-5d9c7b6f84","uid":"app-%[3]d","controller":true}]},
		"spec":{"nodeName":%q,"containers":[{"name":"app","image":"app:1","env":[{"name":"MODE","value":"production"}],
		"resources":{"requests":{"cpu":"%dm","memory":"%dMi"}}}],
		"tolerations":[{"key":"node.kubernetes.io/not-ready","operator":"Exists","effect":"NoExecute"},
		{"key":"node.kubernetes.io/unreachable","operator":"Exists","effect":"NoExecute"}],%s}}`
	rules := fmt.Sprintf(podRules[app%len(podRules)], fmt.Sprintf(`{"matchLabels":{"app":"app-%d"}}`, app))
	return fmt.Sprintf(pod, name, app%100, app, node, 100+app%7*100, 128+app%11*256, rules)
}

// fullVolcanoCall has each pod whole, and padded to the usual size with what Berth does not read.
func (in inputs) fullVolcanoCall(nodes int) string {
	const (
		task = `{"Name":"p","Resreq":{"MilliCPU":200,"Memory":1e9,"ScalarResources":{"pods":1}},"Other":[%s],"Pod":%s}`
		node = `{"Name":"node-%d","Node":%s,
			"Allocatable":{"MilliCPU":16000,"Memory":64e9,"ScalarResources":{"pods":110}},
			"Idle":{"MilliCPU":%d,"Memory":34e9,"ScalarResources":{"pods":80}},"Tasks":{%s}}`
		pods = 30
	)
	padding := harness.List(40, func(int) string { return `{"f:terminationMessagePolicy":{},"n":1}` })
	anyTask := func() string {
		return fmt.Sprintf(task, padding, kubernetesPod("p", in.IntN(nodes*pods/replicas), ""))
	}
	list := harness.List(nodes, func(i int) string {
		tasks := harness.List(pods, func(j int) string { return fmt.Sprintf(`"p%d":%s`, j, anyTask()) })
		return fmt.Sprintf(node, i, kubernetesNode(i), in.IntN(10_000), tasks)
	})
	return `{"task":` + anyTask() + `,"nodes":[` + list + `]}`
}
