package tests

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/tests/controlplane"
	"github.com/berth/berth/tests/harness"
)

const mostAllocatedConfig = controlplane.DefaultScheduler + `
percentageOfNodesToScore: 100
profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]}]
`

// BenchmarkSchedulers gives the nodes used by a burst, and the pods bound a second with the rate limit lifted.
func BenchmarkSchedulers(b *testing.B) {
	idle := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, "[]")
	}))
	defer idle.Close()
	for _, rival := range []struct{ name, config string }{
		{"default", controlplane.DefaultScheduler},
		{"most-allocated", mostAllocatedConfig},
		{"do-nothing", shippedConfig(b, idle.URL)},
	} {
		b.Run(rival.name, func(b *testing.B) {
			timeBurst(b, func(*controlplane.Plane) string { return rival.config })
		})
	}
	b.Run("berth", func(b *testing.B) {
		timeBurst(b, func(p *controlplane.Plane) string { return shippedConfig(b, startWatching(b, p).URL) })
	})
}

// timeBurst makes the pods first, and then starts a scheduler with the config that prepare returns.
func timeBurst(b *testing.B, prepare func(*controlplane.Plane) string) {
	const pods = 2000
	p := controlplane.Start(b)
	p.AddNodes(500)
	fewest := burst(p, pods, corev1.DefaultSchedulerName)
	config := prepare(p)
	began := time.Now()
	p.Schedule(config, p.Admin, controlplane.UnlimitedQPS)
	b.ReportMetric(float64(len(p.Settle())), "nodes")
	b.ReportMetric(pods/time.Since(began).Seconds(), "pods/s")
	b.ReportMetric(float64(fewest), "bound")
}

// BenchmarkALargeWatch gives Berth's memory, and the time of an extender call, on 5,000 nodes with 100,000 pods.
func BenchmarkALargeWatch(b *testing.B) {
	const nodes, podsPerNode = 5000, 20
	p := controlplane.Start(b)
	p.AddNodes(nodes)
	pods := make([]*corev1.Pod, nodes*podsPerNode)
	for i := range pods {
		pods[i] = controlplane.Pod(fmt.Sprint("pod-", i), 100+rand.IntN(600), 100+rand.IntN(2400))
		pods[i].Spec.NodeName = controlplane.NodeName(i % nodes)
	}
	controlplane.Create(p, pods...)
	load := harness.Load{For: 5 * time.Second, Next: harness.ExtenderCalls(nodes)}
	calls := must(startWatching(b, p).Measure(b.Context(), load))
	b.ReportMetric(calls.P50.Seconds()*1000, "p50-ms")
	b.ReportMetric(calls.P99.Seconds()*1000, "p99-ms")
	b.ReportMetric(calls.PeakMB, "peak-MB")
}
