package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/berth/berth/serve/kube/kubetest"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/tests/harness"
)

const (
	podsPerNode = 20
	replicas    = 10
	pools       = 7
)

func (in inputs) extenderCalls(route string, nodes int) sequence {
	order := in.Perm(nodes)
	names := harness.List(nodes, func(i int) string { return fmt.Sprintf(`"node-%d"`, order[i]) })
	return func(i int) harness.Request {
		pod := kubernetesPod(fmt.Sprint("new-", i%nodes), in.IntN(nodes*podsPerNode/replicas), "")
		return extenderCall(route, pod, names)
	}
}

func extenderCall(route, pod, names string) harness.Request {
	return harness.Request{Route: route, Body: []byte(`{"Pod":` + pod + `,"NodeNames":[` + names + `]}`)}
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

// pooledCluster is kubernetesCluster in pools, whose nodes are named alike. Each Deployment selects one.
func (in inputs) pooledCluster(nodes int) kubetest.Cluster {
	cluster, size := kubetest.Cluster{objects.Budgets: nil, objects.Namespaces: nil}, nodes/pools
	for i := range size * pools {
		pool := fmt.Sprint(i / size)
		names := strings.NewReplacer(`"node-`, `"node-`+pool+"-", `"linux"`, `"linux","pool":"`+pool+`"`)
		cluster[objects.Nodes] = append(cluster[objects.Nodes], names.Replace(kubernetesNode(i)))
	}
	for i := range nodes * podsPerNode {
		app := i / replicas
		node := pooledNode(poolOf(app), size, in.IntN(size))
		cluster[objects.Pods] = append(cluster[objects.Pods], pooledPod(fmt.Sprint("pod-", i), app, node))
	}
	return cluster
}

// pooledCalls offers each pod the nodes of its pool, as kube-scheduler would.
func (in inputs) pooledCalls(route string, nodes int) sequence {
	size := nodes / pools
	order := in.Perm(size)
	var names [pools]string
	for pool := range names {
		names[pool] = harness.List(size, func(i int) string { return strconv.Quote(pooledNode(pool, size, order[i])) })
	}
	return func(i int) harness.Request {
		app := in.IntN(nodes * podsPerNode / replicas)
		return extenderCall(route, pooledPod(fmt.Sprint("new-", i%nodes), app, ""), names[poolOf(app)])
	}
}

func poolOf(app int) int { return app / len(podRules) % pools }

// pooledNode names the node at a place in a pool, where each pool has so many.
func pooledNode(pool, size, place int) string { return fmt.Sprint("node-", pool, "-", pool*size+place) }

func pooledPod(name string, app int, node string) string {
	open := strings.TrimSuffix(kubernetesPod(name, app, node), "}}")
	return fmt.Sprintf(`%s,"nodeSelector":{"pool":"%d"}}}`, open, poolOf(app))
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
