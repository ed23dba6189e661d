package serve_test

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/servetest"
)

// fuzzed is every route that decodes a body, and the cluster that it works on.
var fuzzed = []struct{ route, cluster string }{
	{"POST /v1/placements", "c"},
	{"POST /v1/plans", "c"},
	{"POST /v1/capacity", "c"},
	{"PUT /v1/clusters/c", "c"},
	{"PATCH /v1/clusters/c", "c"},
	{"POST /v1/kubernetes/prioritize", "kubernetes"},
	{"POST /v1/kubernetes/best", "kubernetes"},
	{"POST /v1/volcano/prioritize", "c"},
	{"POST /v1/nova/hosts", "nova"},
}

const (
	cardedHost = `{"id":"g","capacity":{"cpu":8,"gpu":2},"cards":[0.5,0],
		"tasks":[{"id":"r","request":{"gpu":0.5},"cards":[0],"workload":"w","age_seconds":99}]}`
	namedNodes = `{"id":"node-1","capacity":{"cpu":8,"memory":"32Gi","pods":110,"nvidia.com/gpu":2},"used":{"cpu":7}},
		{"id":"node-2","capacity":{"cpu":8,"memory":"32Gi","pods":110,"nvidia.com/gpu":2}}`
)

func fuzzSeeds() []string {
	seeds := []string{
		`{"arrival_rate":4,"service_rate":1,"servers":5}`,
		`{"hosts":[` + cardedHost + `]}`,
		`{"cluster":"c"}`,
		`{"cluster":"c","tasks":[{"id":"t","request":{"gpu":0.3},"workload":"w","max_per_host":2}]}`,
		`{"cluster":"c","tasks":[` + taskWithEverything + `]}`,
		`{"hosts":[` + hostWithEverything + `]}`,
		`{"hosts":[{"id":"g","capacity":{"cpu":1}}],"confirm":["held"],
			"started":[{"host":"g","task":{"id":"u","request":{"gpu":1}}}],
			"release":["t"],"ended":["r"],"remove_hosts":["node-1"]}`,
		`{"moved":[{"task":"r","to":"node-2"},{"task":"r","from":"node-2","to":"g","cards":[1]}],
			"remove_hosts":["node-2"]}`,
		`{"now_seconds":1800000000.5,"hosts":[` + cardedHost + `]}`,
		`{"cluster":"c","move_cost_hours":1}`,
		`{"cluster":"c","runs_full":true,"tasks":[{"id":"t","request":{"gpu":1}}]}`,
		`{"Pod":{"spec":{"containers":[{"resources":{"requests":{"cpu":"1e3"}}}]}},"NodeNames":["node-2"]}`,
	}
	examples, _ := filepath.Glob("../examples/*.json")
	samples, _ := filepath.Glob("testdata/*.json")
	for _, path := range append(examples, samples...) {
		text, _ := os.ReadFile(path)
		seeds = append(seeds, string(text))
	}
	return seeds
}

// FuzzRoutes sends any body to every route that decodes one. None may panic or fail with a 5xx, and
// the shipped models must never fall back.
func FuzzRoutes(f *testing.F) {
	for _, seed := range fuzzSeeds() {
		for route := range fuzzed {
			f.Add(uint8(route), seed)
		}
	}
	handler := servetest.Start(f, serve.Config{}).Handler
	f.Fuzz(func(t *testing.T, route uint8, body string) {
		do := func(route, body string) {
			method, path, _ := strings.Cut(route, " ")
			url := "http://localhost" + path
			request := httptest.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, request)
			var got struct{ Policy api.Policy }
			_ = json.Unmarshal(reply.Body.Bytes(), &got) // not every reply is an object
			if reply.Code >= 500 || got.Policy.Fallback != "" {
				t.Fatalf("%s: %d %s", route, reply.Code, reply.Body)
			}
		}
		chosen := fuzzed[int(route)%len(fuzzed)]
		path := "/v1/clusters/" + chosen.cluster
		probe := `{"cluster":"` + chosen.cluster + `","tasks":[{"id":"held","request":{"gpu":0.2}}]}`
		do("DELETE "+path, "")
		do("PUT "+path, `{"hosts":[`+cardedHost+`,`+namedNodes+`]}`)
		do("POST /v1/placements", probe)
		do(chosen.route, body)
		do("POST /v1/placements", probe)
		do("GET "+path, "")
	})
}
