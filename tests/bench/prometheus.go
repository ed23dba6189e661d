package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/berth/berth/tests/harness"
)

// importRows times an hour's import from a stand-in for Prometheus, which has its replies ready.
func (b *bench) importRows() {
	b.rows("berth trace import, pods", []int{1000, 10_000, 100_000}, func(in inputs, pods int) harness.Timing {
		replies := in.prometheusReplies(pods)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var samples string
			for metric, reply := range replies {
				if strings.Contains(r.FormValue("query"), metric) {
					samples = reply
				}
			}
			must(io.WriteString(w, `{"status":"success","data":{"resultType":"vector","result":[`+samples+`]}}`))
		}))
		defer server.Close()
		return b.command("trace import --days 0.04 --out OUT/pods.csv --prometheus " + server.URL)
	})
}

// prometheusReplies has the samples of each metric.
func (in inputs) prometheusReplies(pods int) map[string]string {
	const sample = `{"metric":{%s},"value":[0,"%d"]}`
	nodes, now := pods/podsPerNode, int(time.Now().Unix())
	ofEachPod := func(more string, least, spread int) string {
		return harness.List(pods, func(i int) string {
			const pod = `"namespace":"a","pod":"p%d","uid":"%[1]d","node":"n%d","created_by_name":"app%d-5d9",%s`
			return fmt.Sprintf(sample, fmt.Sprintf(pod, i, i%nodes, i/replicas, more), least+in.IntN(spread))
		})
	}
	return map[string]string{
		"kube_pod_status_phase":                ofEachPod(`"phase":"Running"`, now-3000, 3000),
		"kube_pod_info":                        ofEachPod(`"created_by_kind":"ReplicaSet"`, 1, 1),
		"kube_pod_container_resource_requests": ofEachPod(`"container":"c","resource":"cpu"`, 1, 4),
		"kube_node_info":                       fmt.Sprintf(sample, "", now),
		"kube_node_status_allocatable": harness.List(nodes, func(i int) string {
			return fmt.Sprintf(sample, fmt.Sprintf(`"node":"n%d","resource":"cpu"`, i), 64)
		}),
	}
}
