package serve_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/servetest"
)

func TestClustersAndRequestsShareOneBoundOfMemory(t *testing.T) {
	s := servetest.Start(t, serve.Config{MemoryTarget: 24 << 20})
	hosts := func(n int) string { return repeat(n, `{"id":"n%d","capacity":{"cpu":4}}`) }
	placement := `{"hosts":[` + hosts(7000) + `],"tasks":[{"id":"t","request":{"cpu":1}}]}`
	status, _ := s.Do("POST", "/v1/placements", placement)
	expect(t, "with no cluster", status, 200)

	for i := range 5 {
		register(s, fmt.Sprint("c", i), hosts(2400))
	}
	s.Refused("PUT", "/v1/clusters/more", `{"hosts":[`+hosts(2400)+`]}`, 422, "memory-target")
	s.Refused("PATCH", "/v1/clusters/c0", `{"hosts":[`+repeat(2400, `{"id":"new%d","capacity":{}}`)+`]}`,
		422, "memory-target")
	s.Refused("POST", "/v1/placements", placement, 413, "memory-target")
	status, _ = s.Do("POST", "/v1/placements", `{"cluster":"c0","tasks":[{"id":"t","request":{"cpu":1}}]}`)
	expect(t, "a small request meanwhile", status, 200)

	for i := range 5 {
		s.Do("DELETE", fmt.Sprint("/v1/clusters/c", i), "")
	}
	hasMetric(t, s, "berth_memory_claimed_bytes 0")
}

func TestWorkThatIsOutOfTimeChangesNothing(t *testing.T) {
	s := servetest.Start(t, serve.Config{Bounds: guard.Bounds{WorkTimeout: time.Nanosecond}})
	s.Refused("PUT", "/v1/clusters/c", `{"hosts":[{"id":"a","capacity":{}}]}`, 503, "work-timeout")
	s.Refused("POST", "/v1/placements", `{"hosts":[],"tasks":[]}`, 503, "work-timeout")
	_, clusters := s.Do("GET", "/v1/clusters", "")
	expect(t, "it is kept", strings.Contains(clusters, `"c"`), false)
}
