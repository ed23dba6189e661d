package apply_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/apply"
	"github.com/berth/berth/serve/kube/kubetest"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/metrics"
	"github.com/berth/berth/serve/servetest"
)

// threeThinNodes has one replica of a service on each node, so that one of them can be freed.
func threeThinNodes() kubetest.Cluster {
	const (
		node = `{"metadata":{"name":"n%d"},"status":{"allocatable":{"cpu":"8","memory":"8Gi","pods":"20"}}}`
		pod  = `{"metadata":{"name":"p%d","uid":"p%[1]d","namespace":"shop",
			"ownerReferences":[{"kind":"ReplicaSet","uid":"web","controller":true}]},
			"spec":{"nodeName":"n%[1]d","containers":[{"resources":{"requests":{"cpu":"1"}}}]}}`
	)
	cluster := kubetest.Cluster{objects.Budgets: nil}
	for i := range 3 {
		cluster[objects.Nodes] = append(cluster[objects.Nodes], fmt.Sprintf(node, i))
		cluster[objects.Pods] = append(cluster[objects.Pods], fmt.Sprintf(pod, i))
	}
	return cluster
}

// The API server answers 429 when a disruption budget has been spent since Berth last saw it.
func TestARefusedEvictionIsTriedAgainUntilTheTimeout(t *testing.T) {
	cluster := threeThinNodes()
	var evictions, deletions atomic.Int32
	kubeconfig, stop, err := kubetest.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case path.Base(r.URL.Path) == "eviction":
			evictions.Add(1)
			kubetest.Refuse(w, http.StatusTooManyRequests, "TooManyRequests")
		case r.Method == http.MethodDelete:
			deletions.Add(1)
		default:
			cluster.ServeHTTP(w, r)
		}
	}), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	client, err := (&kube.Target{Kubeconfig: kubeconfig}).Connect(new(objects.Converter))
	if err != nil {
		t.Fatal(err)
	}
	done, err := apply.Config{
		Client:  client,
		Advisor: advisor.New(servetest.Catalog(t, ""), metrics.New()),
		Request: advisor.PlanRequest{Limits: advisor.DefaultLimits},
		Timeout: 2 * time.Second,
		Log:     slog.New(slog.DiscardHandler),
	}.Run(t.Context())
	if err == nil || !strings.Contains(err.Error(), "after 2s, the eviction was refused") {
		t.Errorf("the run ended with %v", err)
	}
	if evictions.Load() < 2 || deletions.Load() > 0 || done.Evicted > 0 || len(done.Freed) > 0 {
		t.Errorf("after %d evictions and %d deletions, it reports %+v", evictions.Load(), deletions.Load(), done)
	}
}
