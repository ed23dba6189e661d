package tests

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/serve/kube/kubetest"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/tests/controlplane"
)

// past is the series of the last hours, with a sample every minute.
type past struct {
	now     time.Time
	samples map[string][]string // by metric
}

func newPast() *past { return &past{now: time.Now(), samples: map[string][]string{}} }

func (p *past) unix(minutesAgo int) int64 { return p.now.Unix() - 60*int64(minutesAgo) }

// add adds a series, from so many minutes ago until so many. It rises by a slope each second.
func (p *past) add(metric, labels string, from, until int, value, slope float64) {
	for minutes := from; minutes >= until; minutes-- {
		line := fmt.Sprintf("%s{%s} %f %d\n", metric, labels, value+slope*60*float64(from-minutes), p.unix(minutes))
		p.samples[metric] = append(p.samples[metric], line)
	}
}

// serve runs a real Prometheus that has the series, and returns its URL.
func (p *past) serve(t *testing.T) string {
	programs, data := controlplane.Programs(t), t.TempDir()
	var text []string
	for _, lines := range p.samples {
		text = append(text, lines...)
	}
	series := write(t, "series.txt", "%s# EOF\n", strings.Join(text, ""))
	must(exec.CommandContext(t.Context(), filepath.Join(programs, "promtool"),
		"tsdb", "create-blocks-from", "openmetrics", series, data).Output())
	address := "127.0.0.1:" + controlplane.FreePort(t)
	server := exec.CommandContext(t.Context(), filepath.Join(programs, "prometheus"),
		"--config.file="+write(t, "config.yaml", "{}"), "--storage.tsdb.path="+data, "--web.listen-address="+address)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	controlplane.Await(t, "Prometheus", func() bool {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/-/ready", nil))
		reply, err := http.DefaultClient.Do(request)
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	})
	return "http://" + address
}

func (p *past) addNode(name string, from, until int) {
	node := fmt.Sprintf(`cluster="prod",node=%q`, name)
	p.add("kube_node_info", node, from, until, 1, 0)
	p.add("kube_node_labels", node+`,label_node_kubernetes_io_instance_type="m5"`, from, until, 1, 0)
	for resource, amount := range map[string]float64{"cpu": 4, "memory": 16 << 30, "pods": 110} {
		p.add("kube_node_status_allocatable", fmt.Sprintf(`%s,resource=%q`, node, resource), from, until, amount, 0)
	}
}

// addPod adds a pod as two scrapers would have it, and returns its labels.
func (p *past) addPod(name, owner string, cores float64, from, until int) (pod string) {
	kind, ownerName, _ := strings.Cut(owner, "/")
	for _, scraper := range []string{"a", "b"} {
		pod = fmt.Sprintf(`cluster="prod",instance=%q,namespace="shop",pod=%q,uid="u"`, scraper, name)
		info := fmt.Sprintf(`%s,node="a",created_by_kind=%q,created_by_name=%q`, pod, kind, ownerName)
		p.add("kube_pod_info", info, from, until, 1, 0)
		p.add("kube_pod_start_time", pod, from, until, float64(p.unix(from)), 0)
		p.add("kube_pod_status_phase", pod+`,phase="Running"`, from, until, 1, 0)
		p.add("kube_pod_container_resource_requests", pod+`,container="app",resource="cpu"`, from, until, cores, 0)
	}
	return pod
}

func TestAnImportFromPrometheusReplays(t *testing.T) {
	p := newPast()
	p.addNode("a", 180, 0)
	p.addNode("b", 100, 70) // an autoscaler added it, and took it away
	p.addPod("agent", "DaemonSet/agent", 0.5, 180, 0)
	web := p.addPod("web-1", "ReplicaSet/web-5d9f", 1, 180, 0)
	p.add("kube_pod_init_container_resource_requests", web+`,container="mesh",resource="cpu"`, 180, 0, 0.25, 0)
	p.add("kube_pod_init_container_info", web+`,container="mesh",restart_policy="Always"`, 180, 0, 1, 0)
	job := p.addPod("etl-1", "Job/etl", 2, 130, 50)
	p.add("kube_pod_completion_time", job, 50, 0, float64(p.unix(50)), 0)
	p.add("kube_pod_status_phase", `cluster="test",namespace="x",pod="other",uid="u",phase="Running"`, 180, 0, 1, 0)
	trace := filepath.Join(t.TempDir(), "pods.csv")
	args := []string{"trace", "import", "--prometheus", p.serve(t), "--days=1", "--out", trace, "--prometheus-labels"}

	_, err := berth.Run(t.Context(), append(args, `cluster=prod"}`)...)
	if err == nil || !strings.Contains(err.Error(), "has no series") {
		t.Errorf("for a cluster that is not there: %v", err)
	}
	if got := run(t, append(args, "cluster=prod")...); !strings.Contains(got, "2 pods of 0.125 days") {
		t.Error(got)
	}
	text := string(must(os.ReadFile(trace)))
	etl := fmt.Sprintf("shop/etl-1/u,%d,4800,shop/etl,1,2,", p.unix(130))
	for _, want := range []string{",,shop/web,1,1.25,", etl} {
		if !strings.Contains(text, want) {
			t.Errorf("the trace lacks %q: %s", want, text)
		}
	}
	if fleet := string(must(os.ReadFile(strings.TrimSuffix(trace, "csv") + "hosts.json"))); !strings.Contains(fleet,
		`"id":"a","capacity":{"cpu":"3.5"`) || !strings.Contains(fleet, `"id":"b"`) {
		t.Errorf("the fleet is %s", fleet)
	}
	prices := write(t, "prices.csv", "instance_type,price_per_hour\nm5,3\n")
	replay := runJSON[evaluate.Comparison](t, "eval", "--format=json", "--trace", trace, "--prices", prices)
	if replay.Results[0].Metrics["cost"] <= 0 || !strings.Contains(strings.Join(replay.Caveats, ""), "affinity") {
		t.Errorf("it replays as %+v", replay)
	}
	if _, err := berth.Run(t.Context(), append(args, "cluster=prod")...); err == nil {
		t.Error("a second import replaced the first")
	}
}

func TestAHotNodeTakesNothingMore(t *testing.T) {
	const node = `{"metadata": {"name": %q}, "status": {"allocatable": {"cpu": "4", "memory": "16Gi", "pods": "9"}}}`
	const pod = `{"metadata": {"name": %q, "namespace": "shop", "uid": %[1]q, "ownerReferences": [%s]},
		"spec": {"nodeName": %[1]q, "containers": [{"resources": {"requests": {"cpu": %[3]q, "memory": "1Gi"}}}]}}`
	cluster := kubetest.Cluster{objects.Budgets: nil}
	for name, cores := range map[string]string{"hot": "2", "cool": "1", "mover": "1"} {
		owner := ""
		if name == "mover" {
			owner = `{"kind": "ReplicaSet", "uid": "web", "controller": true}`
		}
		cluster[objects.Nodes] = append(cluster[objects.Nodes], fmt.Sprintf(node, name))
		cluster[objects.Pods] = append(cluster[objects.Pods], fmt.Sprintf(pod, name, owner, cores))
	}
	kubeconfig, stop, err := kubetest.Serve(cluster, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	targets := func(cores map[string]float64) (nodes []string) {
		p := newPast()
		for name, used := range cores {
			labels := fmt.Sprintf(`namespace="shop",pod=%q,container="app"`, name)
			p.add("container_cpu_usage_seconds_total", labels, 20, 0, 0, used)
			p.add("container_memory_working_set_bytes", labels, 20, 0, 1<<20, 0)
		}
		plan := runJSON[api.PlanReply](t, "plan", "--kubeconfig", kubeconfig, "--allow=sole-replicas",
			"--prometheus", p.serve(t))
		for _, move := range plan.Moves {
			nodes = append(nodes, move.To)
		}
		return nodes
	}
	for want, cores := range map[string]map[string]float64{
		"cool": {"hot": 3.4, "cool": 0.1, "mover": 0.1},
		"hot":  {"hot": 0.1, "cool": 3.4, "mover": 0.1},
		"":     {"hot": 0.1, "cool": 0.1, "mover": 3},
	} {
		if got := targets(cores); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("with a use of %v, the pod goes to %q", cores, got)
		}
	}
}
