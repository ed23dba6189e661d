package serve_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/models/format"
	"github.com/berth/berth/models/modeltest"
	"github.com/berth/berth/models/onnx"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/kubetest"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/kube/repack"
	"github.com/berth/berth/serve/servetest"
)

const podLevel, sidecars = "kube-prioritize-nodenames-podlevel", "kube-prioritize-fullnodes-sidecar-gpu-overhead"

func scores(s *servetest.Server, body string) string {
	return fmt.Sprint(servetest.Call[[]struct {
		Host  string
		Score int
	}](s, "POST", "/v1/kubernetes/prioritize", body))
}

const nodes = `
	{"id":"node-1","capacity":{"cpu":8,"memory":"32Gi","pods":110,"nvidia.com/gpu":2},"used":{"cpu":7}},
	{"id":"node-2","capacity":{"cpu":8,"memory":"32Gi","pods":110,"nvidia.com/gpu":2}},
	{"id":"not-offered","capacity":{"cpu":4,"memory":"32Gi","pods":9},"used":{"cpu":1}}`

const abstains = "[{node-1 0} {node-2 0} {node-3 0}]"

func calls(outcome string, count int) string {
	return fmt.Sprintf(`berth_scheduler_calls_total{outcome=%q,scheduler="kubernetes"} %d`, outcome, count)
}

func TestTheExtenderAddsUpPodsAsTheSchedulerDoes(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	expect(t, "with no cluster", scores(s, sample(t, podLevel)), abstains)
	register(s, "kubernetes", nodes)
	expect(t, "with node-3 unknown", scores(s, sample(t, podLevel)), "[{node-1 0} {node-2 10} {node-3 0}]")
	expect(t, "pod-level CPU", cpuUsed(s, "kubernetes"), "node-1=7 node-2=3 not-offered=1")
	expect(t, "whole nodes", scores(s, sample(t, sidecars)), "[{node-1 0} {node-2 10}]")
	// The init container's 2 runs beside the sidecar's 0.2, and the overhead is 0.25.
	expect(t, "with sidecars", cpuUsed(s, "kubernetes"), "node-1=7 node-2=5.45 not-offered=1")
	_, decisions := s.Do("GET", "/v1/decisions", "")
	if strings.Contains(decisions, "visible-to-extender") || !strings.Contains(decisions, "default/podlevel") {
		t.Errorf("the decisions are %s", decisions)
	}
	s.Refused("POST", "/v1/kubernetes/prioritize", `{"NodeNames":["a"]}`, 400, "no Pod")
	expect(t, "with no node on offer", scores(s, `{"Pod":{},"NodeNames":[]}`), "[]")
	hasMetric(t, s, calls("advised", 2), calls("no_cluster", 1), calls("no_fit", 1))
}

func TestTheShortReplyHasTheSixBestOfTheFullOne(t *testing.T) {
	type score struct {
		Host  string
		Score int
	}
	s := servetest.Start(t, serve.Config{})
	call := `{"Pod":{"spec":{"containers":[{}]}},"NodeNames":[` + repeat(20, `"n%d"`) + `]}`
	expect(t, "with no cluster", len(servetest.Call[[]score](s, "POST", "/v1/kubernetes/best", call)), 0)
	register(s, "kubernetes", repeat(20, `{"id":"n%d","capacity":{"cpu":40,"pods":30},"used":{"cpu":%[1]d}}`))
	full := servetest.Call[[]score](s, "POST", "/v1/kubernetes/prioritize", call)
	best := slices.DeleteFunc(full, func(s score) bool { return s.Score < 5 })
	expect(t, "the number", len(best), 6)
	short := servetest.Call[[]score](s, "POST", "/v1/kubernetes/best", call)
	expect(t, "the scores", fmt.Sprint(short), fmt.Sprint(best))
}

func TestTheExtendersModes(t *testing.T) {
	for _, c := range []struct {
		config  kube.Config
		outcome string
	}{
		{kube.Config{Mode: kube.Shadow}, "shadow"},
		{kube.Config{Selector: "berth=yes"}, "not_selected"},
		{kube.Config{Namespaces: []string{"batch"}}, "not_selected"},
	} {
		s := servetest.Start(t, serve.Config{Kube: c.config})
		register(s, "kubernetes", nodes)
		expect(t, c.outcome, scores(s, sample(t, podLevel)), abstains)
		expect(t, "the room taken", cpuUsed(s, "kubernetes"), "node-1=7 node-2= not-offered=1")
		hasMetric(t, s, calls(c.outcome, 1))
		_, decisions := s.Do("GET", "/v1/decisions", "")
		expect(t, "the advice is recorded", strings.Contains(decisions, `"host":"node-2"`), c.outcome == "shadow")
	}
}

// bestCounts asks about some pods that request nothing, and counts how often each of n nodes is the best.
func bestCounts(s *servetest.Server, pods, n int) string {
	const call = `{"Pod":{"metadata":{"uid":"%d"},"spec":{"containers":[{}]}},"NodeNames":[%s]}`
	var all string
	for i := range pods {
		all += scores(s, fmt.Sprintf(call, i, repeat(n, `"n%d"`)))
	}
	counts := make([]int, n)
	for i := range counts {
		counts[i] = strings.Count(all, fmt.Sprintf("{n%d 10}", i))
	}
	return fmt.Sprint(counts)
}

func TestPodsWithoutRequests(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	register(s, "kubernetes", repeat(3, `{"id":"n%d","capacity":{"cpu":4,"pods":30}}`))
	expect(t, "keeping to the pod limit", bestCounts(s, 100, 3), "[30 30 30]")
	_, metrics := s.Do("GET", "/metrics", "")
	expect(t, "the model fell back", strings.Contains(metrics, "berth_fallbacks_total{"), false)

	// At 200 MiB each, ten fill a node of 2 GiB. Once all are full, they are still placed, and evenly.
	s = servetest.Start(t, serve.Config{})
	register(s, "kubernetes", repeat(3, `{"id":"n%d","capacity":{"cpu":4,"memory":"2Gi","pods":110}}`))
	expect(t, "counting as the scheduler scores them", bestCounts(s, 25, 3), "[10 10 5]")
	expect(t, "past that", bestCounts(s, 45, 3), "[15 15 15]")
}

func TestSecondBestIsStillGood(t *testing.T) {
	s := servetest.Start(t, serve.Config{Policy: "best-fit"})
	var hosts []string
	for i, used := range []int{0, 0, 1, 2, 3, 4, 5, 6, 7, 8} {
		hosts = append(hosts, fmt.Sprintf(`{"id":"n%d","capacity":{"cpu":8},"used":{"cpu":%d}}`, i, used))
	}
	register(s, "kubernetes", strings.ReplaceAll(strings.Join(hosts, ","), `"capacity":{`, `"capacity":{"pods":9,`))
	call := `{"Pod":{"spec":{"containers":[{"resources":{"requests":{"cpu":1}}}]}},
		"NodeNames":[` + repeat(10, `"n%d"`) + `]}`
	expect(t, "the scores", scores(s, call), "[{n0 2} {n1 2} {n2 3} {n3 5} {n4 6} {n5 7} {n6 8} {n7 9} {n8 10} {n9 0}]")
}

// watching starts a server that watches a cluster, and waits until it is ready.
func watching(t *testing.T, cluster kubetest.Cluster) *servetest.Server {
	return watchingWith(t, serve.Config{}, cluster)
}

// watchingWith is watching for a server that has other settings too.
func watchingWith(t *testing.T, config serve.Config, cluster kubetest.Cluster) *servetest.Server {
	kubeconfig, stop, err := kubetest.Serve(cluster, t.TempDir())
	t.Cleanup(stop)
	if err != nil {
		t.Fatal(err)
	}
	config.Kube.Kubeconfig = kubeconfig
	s := servetest.Start(t, config)
	s.Refused("GET", "/readyz", "", http.StatusServiceUnavailable, "not yet listed")
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s.URL = "http://" + listener.Addr().String() // a server takes no call before Run has prepared it
	go func(ctx context.Context) { _ = s.Handler.Run(ctx, listener) }(t.Context())
	for {
		if status, _ := s.Do("GET", "/readyz", ""); status == http.StatusOK {
			return s
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func watchedNode(name, zone, spec string) string {
	return fmt.Sprintf(`{"metadata":{"name":%q,"labels":{"topology.kubernetes.io/zone":%q}},"spec":{%s},
		"status":{"allocatable":{"cpu":8,"memory":"8Gi","pods":9}}}`, name, zone, spec)
}

func replica(name, on string) string {
	return fmt.Sprintf(`{"metadata":{"name":%q,"ownerReferences":[{"kind":"ReplicaSet","uid":"web","controller":true}]},
		"spec":{"nodeName":%q,"containers":[{"resources":{"requests":{"cpu":1,"memory":"1Gi"}}}]}}`, name, on)
}

const dedicated = `"taints":[{"key":"dedicated","effect":"NoSchedule"}]`

func TestAWatchedClusterKeepsReplicasApart(t *testing.T) {
	s := watching(t, kubetest.Cluster{
		objects.Nodes: {
			watchedNode("a", "x", ""), watchedNode("b", "x", ""),
			watchedNode("c", "y", ""), watchedNode("d", "y", dedicated),
		},
		objects.Pods: {replica("first", "a")},
	})
	got := scores(s, `{"Pod":`+replica("second", "")+`,"NodeNames":["a","b","c","d"]}`)
	expect(t, "the second replica", got, "[{a 1} {b 1} {c 10} {d 0}]")
	hasMetric(t, s, `berth_scheduler_expected{scheduler="kubernetes"} 1`)
}

func TestAPlanForAWatchedClusterKeepsItsConstraints(t *testing.T) {
	s := watching(t, kubetest.Cluster{
		objects.Nodes: {watchedNode("a", "x", ""), watchedNode("b", "x", dedicated), watchedNode("idle", "x", "")},
		objects.Pods:  {replica("p", "a"), replica("q", "a"), replica("r", "b"), replica("s", "b")},
	})
	reply := plan(s, `{"cluster":"kubernetes"}`)
	expect(t, "moves and freed nodes", fmt.Sprint(reply.Moves, reply.FreedHosts), "[] [idle]")
	expect(t, "the warning", strings.Contains(fmt.Sprint(reply.Warnings), "disruption budgets"), true)
}

func TestAlertsUseMetricsThatExist(t *testing.T) {
	broken := servetest.Start(t, serve.Config{Catalog: brokenCatalog(t)})
	register(broken, "kubernetes", nodes)
	scores(broken, sample(t, podLevel))

	// This model was trained on nothing but zeros.
	narrow := servetest.Start(t, serve.Config{
		Catalog: servetest.Catalog(t, t.TempDir()),
		Access:  guard.Access{AdminToken: "admin"},
	})
	change(narrow, "activate", add(narrow, modeltest.Changed(func(m *onnx.ModelProto) {
		metadata, _ := format.Read(m)
		clear(metadata.Range)
		_ = metadata.Write(m)
	})))
	answer(narrow)

	empty := kubetest.Cluster{objects.Nodes: nil, objects.Pods: nil, objects.Budgets: nil, objects.Namespaces: nil}
	watcher := watchingWith(t, serve.Config{Repack: repack.Config{Wanted: true}}, empty)
	for measured := false; !measured && t.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
		_, text := watcher.Do("GET", "/v1/savings", "")
		measured = !strings.Contains(text, `"rounds":0`)
	}
	var exported string
	for _, s := range []*servetest.Server{broken, narrow, watcher} {
		_, text := s.Do("GET", "/metrics", "")
		exported += text
	}
	rules, _ := os.ReadFile("../deploy/alerts.yaml")
	names := regexp.MustCompile(`berth_\w+`).FindAllString(string(rules), -1)
	for _, name := range names {
		expect(t, name+" exists", regexp.MustCompile(`\n`+name+`[{ ]`).MatchString(exported), true)
	}
	expect(t, "there are rules", len(names) > 5, true)
}

// Run this under -race.
func TestARolloutNodeChurnAndSwapsAtOnce(t *testing.T) {
	const (
		rounds  = 60
		started = `{"started":[{"host":"n%d","task":{"id":"//%d","request":{"pods":1}}}],"ended":["//%d"]}`
	)
	s := managed(t, t.TempDir())
	register(s, "kubernetes", repeat(8, `{"id":"n%d","capacity":{"cpu":4,"pods":9}}`))
	versions := []string{add(s, modeltest.Numbered(1)), add(s, modeltest.Contrary())}
	churn := []string{`{"hosts":[{"id":"extra","capacity":{"pods":9}}]}`, `{"remove_hosts":["extra"]}`}
	edit := func(body string) { servetest.Call[api.Cluster](s, "PATCH", "/v1/clusters/kubernetes", body) }
	var all sync.WaitGroup
	for _, step := range []func(i int){
		func(i int) { change(s, []string{"activate", "shadow"}[i%3%2], versions[i%2]) },
		func(i int) {
			scores(s, fmt.Sprintf(`{"Pod":{"metadata":{"uid":"%d"}},"NodeNames":["n0","n1","n2","extra"]}`, i))
			edit(fmt.Sprintf(started, i%3, i, i-5))
		},
		func(i int) { edit(churn[i%2]) },
		func(int) {
			s.Do("GET", "/metrics", "")
			s.Do("GET", "/v1/decisions", "")
			answer(s)
		},
	} {
		all.Go(func() {
			for i := range rounds {
				step(i)
			}
		})
	}
	all.Wait()
	c := describe(s, "kubernetes")
	expect(t, "hosts, tasks and holds", fmt.Sprint(c.HostCount, c.TaskCount, c.HeldCount), "8 5 0")
	hasMetric(t, s, calls("advised", rounds))
}
