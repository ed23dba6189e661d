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

// FuzzRoutes sends any body to every route that decodes one. None may panic or fail with a 5xx, and
// the shipped models must never fall back.
func FuzzRoutes(f *testing.F) {
	routes := []string{"POST /v1/placements", "POST /v1/plans", "POST /v1/capacity", "PUT /v1/clusters/c", "PATCH /v1/clusters/c",
		"POST /v1/kubernetes/prioritize", "POST /v1/volcano/prioritize", "POST /v1/nova/hosts"}
	const carded = `{"id":"g","capacity":{"cpu":8,"gpu":2},"cards":[0.5,0],"tasks":[{"id":"r","request":{"gpu":0.5},"cards":[0],"workload":"w","age_seconds":99}]}`
	seeds := []string{`{"arrival_rate":4,"service_rate":1,"servers":5}`, `{"hosts":[` + carded + `]}`, `{"cluster":"c"}`,
		`{"cluster":"c","tasks":[{"id":"t","request":{"gpu":0.3},"workload":"w","max_per_host":2}]}`,
		`{"hosts":[{"id":"g","capacity":{"cpu":1}}],"confirm":["held"],"started":[{"host":"g","task":{"id":"u","request":{"gpu":1}}}],"release":["t"],"ended":["r"],"remove_hosts":["node-1"]}`,
		`{"Pod":{"spec":{"containers":[{"resources":{"requests":{"cpu":"1e3"}}}]}},"NodeNames":["node-2"]}`}
	examples, _ := filepath.Glob("../examples/*.json")
	samples, _ := filepath.Glob("testdata/*.json")
	for _, path := range append(examples, samples...) {
		text, _ := os.ReadFile(path)
		seeds = append(seeds, string(text))
	}
	for route := range routes {
		for _, seed := range seeds {
			f.Add(uint8(route), seed)
		}
	}
	handler := servetest.Start(f, serve.Config{}).Handler
	f.Fuzz(func(t *testing.T, route uint8, body string) {
		do := func(route, body string) {
			method, path, _ := strings.Cut(route, " ")
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), method, "http://localhost"+path, strings.NewReader(body)))
			var got struct{ Policy api.Policy }
			if _ = json.Unmarshal(reply.Body.Bytes(), &got); reply.Code >= 500 || got.Policy.Fallback != "" {
				t.Fatalf("%s: %d %s", route, reply.Code, reply.Body)
			}
		}
		chosen := routes[int(route)%len(routes)]
		name := map[string]string{routes[5]: "kubernetes", routes[7]: "nova"}[chosen]
		if name == "" {
			name = "c"
		}
		do("DELETE /v1/clusters/"+name, "")
		do("PUT /v1/clusters/"+name, `{"hosts":[`+carded+`,`+twoSlots+`]}`)
		probe := `{"cluster":"` + name + `","tasks":[{"id":"held","request":{"gpu":0.2}}]}`
		do(routes[0], probe)
		do(chosen, body)
		do(routes[0], probe)
		do("GET /v1/clusters/"+name, "")
	})
}
