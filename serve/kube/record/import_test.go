package record

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/serve/kube/prom"
)

// FuzzPrometheus gives one reply to every query. Whatever is imported from it must be a recording, and no use that is
// read from it may be negative or NaN.
func FuzzPrometheus(f *testing.F) {
	f.Add(`{"metric":{"namespace":"n","pod":"p","uid":"u","node":"a","container":"c","resource":"cpu",
		"created_by_kind":"ReplicaSet","created_by_name":"web-5d9","key":"k","effect":"NoSchedule",
		"label_pool":"x","nodeselector_pool":"x"},"value":[1,"1700000000"]},
		{"metric":{"pod":"d","node":"a","created_by_kind":"DaemonSet","resource":"nvidia_com_gpu"},"value":[1,"+Inf"]},
		{"metric":{"pod":"q"},"value":[1,"NaN"]}`)
	var samples atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		result, _ := samples.Load().(string)
		_, _ = w.Write([]byte(`{"status":"success","data":{"resultType":"vector","result":[` + result + `]}}`))
	}))
	defer server.Close()
	client, err := (&prom.Source{URL: server.URL}).Connect()
	if err != nil {
		f.Fatal(err)
	}
	path := filepath.Join(f.TempDir(), "pods.csv")
	f.Fuzz(func(t *testing.T, result string) {
		samples.Store(result)
		pods, _ := client.Use(t.Context())
		for name, use := range pods {
			if !(use["cpu"] >= 0) {
				t.Fatalf("%s uses %v", name, use)
			}
		}
		_ = os.Remove(path) // an earlier input may have left these
		_ = os.Remove(formats.FleetBeside(path))
		if _, err := Import(t.Context(), client, time.Hour, path); err != nil {
			return
		}
		if _, _, err := load(path); err != nil {
			t.Fatal(err)
		}
	})
}
