package serve_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/models"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/servetest"
)

func sample(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

const podLevel, sidecars = "kube-prioritize-nodenames-podlevel", "kube-prioritize-fullnodes-sidecar-gpu-overhead"

func scores(s *servetest.Server, body string) string {
	return fmt.Sprint(servetest.Call[[]struct {
		Host  string
		Score int
	}](s, "POST", "/v1/kubernetes/prioritize", body))
}

const nodes = `{"id":"node-1","capacity":{"cpu":8,"memory":"32Gi","pods":110,"nvidia.com/gpu":2},"used":{"cpu":7}},
	{"id":"node-2","capacity":{"cpu":8,"memory":"32Gi","pods":110,"nvidia.com/gpu":2}},{"id":"not-offered","capacity":{"cpu":4,"memory":"32Gi","pods":9},"used":{"cpu":1}}`

func TestTheExtenderAddsUpPodsAsTheSchedulerDoes(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	expect(t, "with no cluster", scores(s, sample(t, podLevel)), "[{node-1 0} {node-2 0} {node-3 0}]")
	register(s, "kubernetes", nodes)
	expect(t, "with node-3 unknown", scores(s, sample(t, podLevel)), "[{node-1 0} {node-2 10} {node-3 0}]")
	expect(t, "pod-level CPU", cpuUsed(s, "kubernetes"), "node-1=7 node-2=3 not-offered=1")
	expect(t, "whole nodes", scores(s, sample(t, sidecars)), "[{node-1 0} {node-2 10}]")
	// The init container's 2 runs beside the sidecar's 0.2, and the overhead is 0.25.
	expect(t, "with sidecars", cpuUsed(s, "kubernetes"), "node-1=7 node-2=5.45 not-offered=1")
	if _, decisions := s.Do("GET", "/v1/decisions", ""); strings.Contains(decisions, "visible-to-extender") || !strings.Contains(decisions, "default/podlevel") {
		t.Errorf("the decisions are %s", decisions)
	}
	s.Refused("POST", "/v1/kubernetes/prioritize", `{"NodeNames":["a"]}`, 400, "no Pod")
	hasMetric(t, s, `berth_scheduler_calls_total{outcome="advised",scheduler="kubernetes"} 2`, `berth_scheduler_calls_total{outcome="no_cluster",scheduler="kubernetes"} 1`)
}

func TestTheExtendersModes(t *testing.T) {
	for outcome, configs := range map[string][]kube.Config{"shadow": {{Mode: "shadow"}}, "not_selected": {{Selector: "berth=yes"}, {Namespaces: []string{"batch"}}}} {
		for _, config := range configs {
			s := servetest.Start(t, serve.Config{Kube: config})
			register(s, "kubernetes", nodes)
			expect(t, outcome, scores(s, sample(t, podLevel))+cpuUsed(s, "kubernetes"), "[{node-1 0} {node-2 0} {node-3 0}]node-1=7 node-2= not-offered=1")
			hasMetric(t, s, `berth_scheduler_calls_total{outcome="`+outcome+`",scheduler="kubernetes"} 1`)
			_, decisions := s.Do("GET", "/v1/decisions", "")
			expect(t, "the advice is recorded", strings.Contains(decisions, `"host":"node-2"`), outcome == "shadow")
		}
	}
}

func TestPodsWithoutRequestsKeepToThePodLimit(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	register(s, "kubernetes", repeat(3, `{"id":"n%d","capacity":{"cpu":4,"pods":30}}`))
	all := ""
	for i := range 100 {
		all += scores(s, fmt.Sprintf(`{"Pod":{"metadata":{"uid":"%d"},"spec":{"containers":[{}]}},"NodeNames":["n0","n1","n2"]}`, i))
	}
	for i := range 3 {
		expect(t, "pods on a node", strings.Count(all, fmt.Sprintf("{n%d 10}", i)), 30)
	}
	_, metrics := s.Do("GET", "/metrics", "")
	expect(t, "the model fell back", strings.Contains(metrics, "berth_fallbacks_total{"), false)
}

func TestVolcano(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	for body, want := range map[string]string{
		sample(t, "volcano-prioritize"): `{"node-2":1000}`, // the one in use
		`{"task":{"Name":"t","Resreq":{"MilliCPU":2}},"nodes":[{"Name":"a","Allocatable":{"MilliCPU":9},"Idle":{"MilliCPU":1}}]}`: `{}`,
		`{"task":null}`: `{}`, `nonsense`: `{}`,
	} {
		status, reply := s.Do("POST", "/v1/volcano/prioritize", body)
		expect(t, "the reply", fmt.Sprint(status, " ", reply), `200 {"errorMessage":"","nodeScore":`+want+`}`)
	}
}

func brokenCatalog(t *testing.T) *models.Catalog {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "pack.onnx"), []byte("not a model"), 0o644); err != nil {
		t.Fatal(err)
	}
	return servetest.Catalog(t, dir)
}

func TestNova(t *testing.T) {
	const hosts = `{"id":"host-1","capacity":{"cpu":8,"memory":"32Gi"},"used":{"memory":"29Gi"}},{"id":"host-3","capacity":{"cpu":8,"memory":"32Gi"}}`
	const given, advised = `{"hosts":["host-1","host-2","host-3"]}`, `{"hosts":["host-3","host-1","host-2"]}`
	order := func(s *servetest.Server) string {
		_, reply := s.Do("POST", "/v1/nova/hosts", sample(t, "nova-sapcc-external-minimal"))
		return reply
	}
	s, broken := servetest.Start(t, serve.Config{}), servetest.Start(t, serve.Config{Catalog: brokenCatalog(t)})
	expect(t, "with no cluster", order(s), given)
	register(s, "nova", hosts)
	register(broken, "nova", hosts)
	expect(t, "with a cluster", order(s), advised)
	expect(t, "with a broken model", order(broken), given)
	s.Refused("POST", "/v1/nova/hosts", `{"hosts":[]}`, 400, "it offers 0")
}
