package serve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/servetest"
	"github.com/berth/berth/serve/wire"
)

func TestVolcano(t *testing.T) {
	limits := wire.DefaultLimits
	limits.BodyBytes = 2 * guard.LargeBytes
	s := servetest.Start(t, serve.Config{Limits: limits, Bounds: guard.Bounds{BytesInFlight: 2 * guard.LargeBytes}})
	usual := sample(t, "volcano-prioritize")
	padding := `{"Unread":"` + strings.Repeat("x", 3*guard.LargeBytes) + `",`
	for _, c := range []struct{ name, body, want string }{
		{"the node in use", usual, `{"node-2":1000}`},
		{"a body above the limits of the others", padding + usual[1:], `{"node-2":1000}`},
		{"no room", `{"task":{"Name":"t","Resreq":{"MilliCPU":2}},
			"nodes":[{"Name":"a","Allocatable":{"MilliCPU":9},"Idle":{"MilliCPU":1}}]}`, `{}`},
		{"no task", `{"task":null}`, `{}`},
		{"nonsense", `nonsense`, `{}`},
	} {
		status, reply := s.Do("POST", "/v1/volcano/prioritize", c.body)
		expect(t, c.name, fmt.Sprint(status, " ", reply), `200 {"errorMessage":"","nodeScore":`+c.want+`}`)
	}
}
