package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/tests/controlplane"
	"github.com/berth/berth/tests/harness"
)

// watchedCluster is what Berth calls the cluster that it watches.
const watchedCluster = "kubernetes"

func get(t testing.TB, server *harness.Process, path string) (status int, text string) {
	t.Helper()
	status, text, err := server.Call(t.Context(), http.MethodGet, path, nil)
	if err != nil {
		t.Fatal(err)
	}
	return status, text
}

func awaitReady(t testing.TB, server *harness.Process) {
	t.Helper()
	controlplane.Await(t, "Berth", func() bool { return server.Ready(t.Context()) })
}

// startWatching returns a Berth that has listed the cluster.
func startWatching(t testing.TB, p *controlplane.Plane) *harness.Process {
	server := start(t, "--kubeconfig", p.Admin)
	awaitReady(t, server)
	return server
}

// shippedConfig returns the shipped config of kube-scheduler, for an extender at a URL.
func shippedConfig(t testing.TB, url string) string {
	const shippedURL = "http://127.0.0.1:8080"
	config := string(must(os.ReadFile("../deploy/kube-scheduler.yaml")))
	if !strings.Contains(config, shippedURL) {
		t.Fatalf("the shipped config does not name %s", shippedURL)
	}
	return strings.ReplaceAll(config, shippedURL, url)
}

// startAdvising starts Berth on the cluster, and a scheduler with the shipped config.
func startAdvising(t testing.TB, p *controlplane.Plane) *harness.Process {
	server := startWatching(t, p)
	p.Schedule(shippedConfig(t, server.URL), p.Admin, controlplane.DefaultQPS)
	return server
}

// landedAsAdvised returns how many pods were bound where Berth advised. Every pod must be bound by now.
func landedAsAdvised(t testing.TB, server *harness.Process) int {
	t.Helper()
	controlplane.Await(t, "Berth to see the bindings", func() bool {
		return must(server.Cluster(t.Context(), watchedCluster)).HeldCount == 0
	})
	return int(must(server.Metric(t.Context(), `berth_advice_total{outcome="followed"}`)))
}

// burst makes mixed pods for a scheduler, and returns the fewest nodes that could hold them.
func burst(p *controlplane.Plane, count int, scheduler string) (fewestNodes int) {
	rng := rand.New(rand.NewPCG(uint64(count), 1))
	sizes := []int{100, 250, 500, 500, 1000, 2000, 4000}
	mebibytesPerMilliCPU := []int{1, 2, 4, 4, 8}
	var cpus, gibibytes float64
	pods := make([]*corev1.Pod, count)
	for i := range pods {
		milliCPUs := sizes[rng.IntN(len(sizes))]
		mebibytes := milliCPUs * mebibytesPerMilliCPU[rng.IntN(len(mebibytesPerMilliCPU))]
		cpus += float64(milliCPUs) / 1000
		gibibytes += float64(mebibytes) / 1024
		pods[i] = controlplane.Pod(fmt.Sprint("pod-", i), milliCPUs, mebibytes)
		pods[i].Spec.SchedulerName = scheduler
	}
	controlplane.Create(p, pods...)
	return int(math.Ceil(max(cpus/controlplane.NodeCPUs, gibibytes/controlplane.NodeGiB)))
}

// recording is what "berth trace info" says of a trace.
type recording struct {
	Jobs     int `json:"jobs"`
	NeverEnd int `json:"never_end"`
}

// recordUntil runs the recorder until its trace is as wanted, and then kills it.
func recordUntil(t *testing.T, p *controlplane.Plane, trace string, want recording) {
	t.Helper()
	recordWhile(t, p, trace, func() recording { return want })
}

// recordWhile records a cluster during some work, and then until the recording is as the work says that it should be.
func recordWhile(t *testing.T, p *controlplane.Plane, trace string, work func() recording) {
	t.Helper()
	recorder := berth.Command(t.Context(), "trace", "record", "--kubeconfig", p.Admin, "--out", trace)
	if err := recorder.Start(); err != nil {
		t.Fatal(err)
	}
	controlplane.Await(t, "the recorder", func() bool {
		_, err := os.Stat(trace)
		return err == nil
	})
	want := work()
	controlplane.Await(t, "the recording", func() bool {
		var got recording
		text, err := berth.Run(t.Context(), "trace", "info", "--format=json", trace)
		return err == nil && json.Unmarshal([]byte(text), &got) == nil && got == want
	})
	_ = recorder.Process.Kill()
	_ = recorder.Wait()
}

func TestKillingBerthAndItsRecorderLosesNothing(t *testing.T) {
	const early, deleted, late = 100, 2, 300
	p := controlplane.StartWithControllers(t)
	p.AddNodes(60)
	trace := filepath.Join(t.TempDir(), "pods.csv")
	server := startAdvising(t, p)
	burst(p, early, corev1.DefaultSchedulerName)
	p.AwaitRunning(early)
	recordUntil(t, p, trace, recording{Jobs: early, NeverEnd: early})

	p.Kubectl("", "delete", "pod", "pod-0", "pod-1")
	controlplane.Create(p, controlplane.Deployment(controlplane.Pod("late", 250, 100), late))
	controlplane.Await(t, "half of the late pods", func() bool { return len(p.Pods("spec.nodeName!=")) > early+late/2 })
	_, _ = server.Stop(syscall.SIGKILL)
	want := controlplane.PerNode(p.AwaitRunning(early - deleted + late))

	if got := tasksPerHost(t, startWatching(t, p)); !maps.Equal(got, want) {
		t.Errorf("Berth has %v, and the API server %v", got, want)
	}
	recordUntil(t, p, trace, recording{Jobs: early + late, NeverEnd: early - deleted + late})
	nodes := write(t, "nodes.json", "%s", p.Kubectl("", "get", "nodes", "-o", "json"))
	replay := eval(t, "--policy", "pack", "--trace", trace, "--hosts", nodes)[0]
	if replay["tasks"] != early+late || replay["rejections"] != 0 {
		t.Errorf("the recording replays as %v", replay)
	}
	_, err := berth.Run(t.Context(), "trace", "record", "--kubeconfig", p.Admin, "--out", write(t, "mine.csv", "a,b\n"))
	if err == nil || !strings.Contains(err.Error(), "not a recording") {
		t.Errorf("over another file: %v", err)
	}
}

// tasksPerHost counts the tasks on each host of the watched cluster that has any.
func tasksPerHost(t *testing.T, server *harness.Process) map[string]int {
	counts := map[string]int{}
	for _, host := range must(server.Cluster(t.Context(), watchedCluster)).Hosts {
		if len(host.Tasks) > 0 {
			counts[host.ID] = len(host.Tasks)
		}
	}
	return counts
}

// startWatchingNothing returns a Berth whose API server never gives it a list, being only another Berth.
func startWatchingNothing(t *testing.T) *harness.Process {
	const kubeconfig = `
current-context: test
contexts: [{name: test, context: {cluster: test}}]
clusters: [{name: test, cluster: {server: %q}}]
`
	return start(t, "--kubeconfig", write(t, "config", kubeconfig, start(t).URL))
}

func TestBerthIsNotReadyUntilItHasSynced(t *testing.T) {
	status, text := get(t, startWatchingNothing(t), "/readyz")
	if status != http.StatusServiceUnavailable || !strings.Contains(text, "not yet listed") {
		t.Errorf("got %d %s", status, text)
	}
}
