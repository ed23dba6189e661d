package serve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/servetest"
	"github.com/berth/berth/tests/golden"
)

// straggling asks for a plan for twenty hosts of month-old tasks, and one more whose only task has some fields.
func straggling(options, straggler string) string {
	const old = ` ,"age_seconds":2600000`
	hosts := []string{host("z", "", "1 "+straggler)}
	for i := range 20 {
		hosts = append(hosts, host(fmt.Sprint("h", i, "-"), "", "3"+old, "3"+old, "3"+old))
	}
	return `{` + options + `,"hosts":[` + strings.Join(hosts, ",") + `]}`
}

func TestATaskMovesOnlyIfThatPays(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	const both = "pack expected-time"
	for name, test := range map[string]struct {
		policies, cost, straggler string
		freed                     int
	}{
		"one that has run for a day":    {both, "1", `,"age_seconds":86400`, 1},
		"an old one with a day left":    {both, "1", `,"age_seconds":86400,"duration_seconds":86400`, 1},
		"a new one with a day left":     {"expected-time", "1", `,"age_seconds":600,"duration_seconds":86400`, 1},
		"a new one with a minute left":  {both, "1", `,"age_seconds":600,"duration_seconds":60`, 0},
		"an old one with a minute left": {both, "1", `,"age_seconds":86400,"duration_seconds":60`, 0},
		"a move that costs ten years":   {both, "87600", `,"age_seconds":86400`, 0},
	} {
		for policy := range strings.FieldsSeq(test.policies) {
			options := fmt.Sprintf(`"policy":%q,"move_cost_hours":%s`, policy, test.cost)
			reply := plan(s, straggling(options, test.straggler))
			if reply.Policy.Name != policy || len(reply.FreedHosts) != test.freed {
				t.Errorf("for %s, %+v freed %v", name, reply.Policy, reply.FreedHosts)
			}
		}
	}
}

func TestAHeuristicWeighsMovesForAModelOfVersion1(t *testing.T) {
	s := servetest.Start(t, serve.Config{Catalog: servetest.Catalog(t, golden.ModelFolder(t))})
	reply := plan(s, straggling(`"move_cost_hours":1`, `,"age_seconds":86400`))
	if reply.Policy.Name != "expected-time" || !strings.Contains(servetest.JSON(reply), "version 1 of the features") ||
		len(reply.FreedHosts) != 1 {
		t.Errorf("got %s", servetest.JSON(reply))
	}
	if _, metrics := s.Do("GET", "/metrics", ""); strings.Contains(metrics, `berth_fallbacks_total{cause="run"`) {
		t.Error("it was counted as a failure of the model")
	}
}

func TestAPolicyThatCannotWeighMovesIsRefused(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	for _, policy := range []string{"consolidate", "greedy-drain", "best-fit", "dispatch"} {
		body := straggling(`"move_cost_hours":1,"policy":"`+policy+`"`, "")
		s.Refused("POST", "/v1/plans", body, 400, "cannot weigh move_cost_hours")
	}
}
