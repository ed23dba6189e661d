package tests

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/internal/traceinfo"
	"github.com/berth/berth/tests/controlplane"
	"github.com/berth/berth/tests/harness"
)

// burst makes mixed pods, and returns the fewest nodes that could hold them.
func burst(p *controlplane.Plane, pods int, scheduler string) (bound int) {
	rng := rand.New(rand.NewPCG(uint64(pods), 1))
	var cpu, memory float64
	p.Create("pods", pods, func(i int) string {
		milliCPUs := []int{100, 250, 500, 500, 1000, 2000, 4000}[rng.IntN(7)]
		mebibytes := milliCPUs * []int{1, 2, 4, 4, 8}[rng.IntN(5)]
		cpu, memory = cpu+float64(milliCPUs)/1000, memory+float64(mebibytes)/1024
		return fmt.Sprintf(`{"metadata":{"name":"pod-%d"},"spec":%s}`, i, controlplane.PodSpec(milliCPUs, mebibytes, `"schedulerName":"`+scheduler+`",`))
	})
	return int(math.Ceil(max(cpu/controlplane.NodeCPUs, memory/controlplane.NodeGiB)))
}

func get(t testing.TB, server *harness.Process, path string) (int, string) {
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+path, nil))
	request.Header.Set("Authorization", "Bearer "+server.Token)
	reply, err := cmp.Or(server.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	return reply.StatusCode, string(must(io.ReadAll(reply.Body)))
}

func awaitReady(t testing.TB, server *harness.Process) {
	controlplane.Await(t, "Berth", func() bool { status, _ := get(t, server, "/readyz"); return status == http.StatusOK })
}

func followed(t testing.TB, server *harness.Process) int {
	_, text := get(t, server, "/metrics")
	return must(strconv.Atoi(regexp.MustCompile(`advice_total{outcome="followed"} (\d+)`).FindStringSubmatch(text)[1]))
}

// The chart is installed, and the test stands in for the kubelet: it runs the two Deployments'
// programs with their arguments, files and service accounts.
func TestABurstLandsWhereAdvisedUnderTheChart(t *testing.T) {
	p, files := controlplane.Start(t), t.TempDir()
	p.Kubectl("", "label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
	for _, values := range []string{"mode=service,modelsClaim=models", "allowUnauthenticated=true"} {
		p.Kubectl(p.Run("", "helm", "template", "other", "../deploy/helm/berth", "--set", values), "apply", "--dry-run=server", "--warnings-as-errors", "-f", "-")
	}
	p.Kubectl("", "label", "namespace", "default", "pod-security.kubernetes.io/warn-")
	p.Run("", "helm", "install", "berth", "../deploy/helm/berth")
	var secret corev1.Secret
	var args []string
	_ = json.Unmarshal([]byte(p.Kubectl("", "get", "secret", "berth", "-o", "json")), &secret)
	for name, content := range secret.Data {
		_ = os.WriteFile(filepath.Join(files, name), content, 0o600)
	}
	if may := p.Kubectl("", "auth", "can-i", "--list", "--as=system:serviceaccount:default:berth"); !regexp.MustCompile(`(?m)^pods .*\[list watch\]$`).MatchString(may) {
		t.Errorf("Berth may: %s", may)
	}

	address := "127.0.0.1:" + controlplane.FreePort(t)
	local := strings.NewReplacer("/etc/berth", files, "--in-cluster", "--kubeconfig="+p.As("berth"), "0.0.0.0:8080", address, "berth.default.svc:8080", address)
	_ = json.Unmarshal([]byte(local.Replace(p.Kubectl("", "get", "deployment", "berth", "-o", "jsonpath={.spec.template.spec.containers[0].args}"))), &args)
	p.AddNodes(500)
	server, authority := start(t, args[1:]...), x509.NewCertPool()
	authority.AppendCertsFromPEM(secret.Data["ca.crt"])
	server.URL, server.HTTP = "https://"+address, &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authority}}}
	if status, _ := get(t, server, "/v1/clusters"); status != http.StatusUnauthorized {
		t.Errorf("with no credentials the status is %d", status)
	}
	server.Token = string(secret.Data["token"])
	awaitReady(t, server)
	p.Schedule(local.Replace(p.Kubectl("", "get", "configmap", "berth-scheduler", "-o", `jsonpath={.data.scheduler\.yaml}`)), p.As("berth-scheduler"), 0)

	bound := burst(p, 2000, "berth")
	used := len(p.Settle())
	controlplane.Await(t, "the watch", func() bool { return must(server.Cluster(t.Context(), "kubernetes")).TaskCount == 2000 })
	landed := followed(t, server)
	// The aim is 5% over the bound, or 154 nodes. As the order of pods varies, Berth takes 153 to 155, and so does best-fit.
	if t.Logf("%d pods landed where advised, on %d nodes; the bound is %d", landed, used, bound); landed < 1980 || float64(used) > 1.07*float64(bound) {
		t.Fail()
	}
	if log, err := server.Stop(syscall.SIGTERM); err != nil || strings.Contains(log, controlplane.Secret) || strings.Contains(log, server.Token) {
		t.Errorf("Berth ended with %v: %s", err, log)
	}
}

// watching starts Berth on the cluster, and a scheduler with the shipped config.
func watching(t testing.TB, p *controlplane.Plane, qps int) *harness.Process {
	server := start(t, "--kubeconfig", p.Admin)
	awaitReady(t, server)
	p.Schedule(strings.Replace(string(must(os.ReadFile("../deploy/kube-scheduler.yaml"))), "http://127.0.0.1:8080", server.URL, 1), p.Admin, qps)
	return server
}

func TestKillingBerthAndItsRecorderLosesNothing(t *testing.T) {
	p, trace := controlplane.Start(t), filepath.Join(t.TempDir(), "pods.csv")
	p.AddNodes(60)
	record := func(until func(*workload.Trace) bool) {
		recorder := berth.Command(t.Context(), "trace", "record", "--kubeconfig", p.Admin, "--out", trace)
		if err := recorder.Start(); err != nil {
			t.Fatal(err)
		}
		controlplane.Await(t, "the recording", func() bool { got, err := formats.ReadTrace(trace, ""); return err == nil && until(got) })
		_, _ = recorder.Process.Kill(), recorder.Wait()
	}
	server := watching(t, p, 0)
	burst(p, 100, "default-scheduler")
	p.Settle()
	record(func(got *workload.Trace) bool { return len(got.Jobs) == 100 })
	p.Kubectl("", "delete", "pod", "pod-0", "pod-1")
	p.Create("pods", 300, func(i int) string {
		if i == 150 {
			_, _ = server.Stop(syscall.SIGKILL)
		}
		return fmt.Sprintf(`{"metadata":{"name":"later-%d"},"spec":%s}`, i, controlplane.PodSpec(250, 100, ""))
	})
	want, got := p.Settle(), map[string]int{}

	server = start(t, "--kubeconfig", p.Admin)
	awaitReady(t, server)
	for _, h := range must(server.Cluster(t.Context(), "kubernetes")).Hosts {
		if len(h.Tasks) > 0 {
			got[h.ID] = len(h.Tasks)
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("Berth has %v, and the API server %v", got, want)
	}
	record(func(got *workload.Trace) bool { return len(got.Jobs) == 400 && traceinfo.Of(got).NeverEnd == 398 })
	if m := eval(t, "--policy", "pack", "--trace", trace, "--hosts", write(t, "nodes.json", "%s", p.Kubectl("", "get", "nodes", "-o", "json"))); m[0]["tasks"] != 400 || m[0]["rejections"] != 0 {
		t.Errorf("the recording replays as %v", m)
	}
	if _, err := berth.Run(t.Context(), "trace", "record", "--kubeconfig", p.Admin, "--out", write(t, "mine.csv", "a,b\n")); err == nil || !strings.Contains(err.Error(), "not a recording") {
		t.Errorf("over another file: %v", err)
	}
}

func TestBerthIsNotReadyUntilItHasSynced(t *testing.T) {
	server := start(t, "--kubeconfig", write(t, "config", `{"current-context":"c","contexts":[{"name":"c","context":{"cluster":"c"}}],"clusters":[{"name":"c","cluster":{"server":%q}}]}`, start(t).URL))
	if status, text := get(t, server, "/readyz"); status != http.StatusServiceUnavailable || !strings.Contains(text, "not yet listed") {
		t.Errorf("got %d %s", status, text)
	}
}

// BenchmarkSchedulers gives the nodes used by a burst, and the pods bound a second with the rate limit lifted.
func BenchmarkSchedulers(b *testing.B) {
	const plain = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
	const packing = plain + "percentageOfNodesToScore: 100\nprofiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]}]"
	idle := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, "[]")
	}))
	defer idle.Close()
	for _, name := range []string{"default", "most-allocated", "do-nothing", "berth"} {
		b.Run(name, func(b *testing.B) {
			p := controlplane.Start(b)
			p.AddNodes(500)
			bound, server := burst(p, 2000, "default-scheduler"), start(b, "--kubeconfig", p.Admin)
			shipped := string(must(os.ReadFile("../deploy/kube-scheduler.yaml")))
			awaitReady(b, server)
			if name != "berth" {
				_, _ = server.Stop(syscall.SIGKILL)
				server.URL = idle.URL
			}
			began := time.Now()
			p.Schedule(cmp.Or(map[string]string{"default": plain, "most-allocated": packing}[name], strings.Replace(shipped, "http://127.0.0.1:8080", server.URL, 1)), p.Admin, 5000)
			b.ReportMetric(float64(len(p.Settle())), "nodes")
			b.ReportMetric(2000/time.Since(began).Seconds(), "pods/s")
			b.ReportMetric(float64(bound), "bound")
		})
	}
}

// BenchmarkALargeWatch gives Berth's memory, and the time of an extender call, on 5,000 nodes with 100,000 pods.
func BenchmarkALargeWatch(b *testing.B) {
	const nodes = 5000
	p := controlplane.Start(b)
	p.AddNodes(nodes)
	p.Create("pods", 20*nodes, func(i int) string {
		return fmt.Sprintf(`{"metadata":{"name":"pod-%d"},"spec":%s}`, i, controlplane.PodSpec(100+rand.IntN(600), 100+rand.IntN(2400), fmt.Sprintf(`"nodeName":"node-%d",`, i%nodes)))
	})
	server := start(b, "--kubeconfig", p.Admin)
	awaitReady(b, server)
	calls := must(server.Measure(b.Context(), harness.Load{For: 5 * time.Second, Next: harness.ExtenderCalls(nodes)}))
	b.ReportMetric(calls.P50.Seconds()*1000, "p50-ms")
	b.ReportMetric(calls.P99.Seconds()*1000, "p99-ms")
	b.ReportMetric(calls.PeakMB, "peak-MB")
}
