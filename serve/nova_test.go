package serve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/servetest"
)

// novaCall is the sample call, for 2 vCPUs, 4 GiB and a root disk of 20 GiB, with some of its text replaced.
func novaCall(t *testing.T, oldAndNew ...string) string {
	return strings.NewReplacer(oldAndNew...).Replace(sample(t, "nova-sapcc-external-minimal"))
}

const (
	// specField is where a field can be put into the call's spec.
	specField    = `"project_id": "p"`
	novaInstance = "00000000-0000-0000-0000-000000000001"
	givenOrder   = "host-1 host-2 host-3"
)

func novaOrder(s *servetest.Server, body string) string {
	return strings.Join(servetest.Call[struct{ Hosts []string }](s, "POST", "/v1/nova/hosts", body).Hosts, " ")
}

func TestNovaAbstainsWithoutAClusterOrAModel(t *testing.T) {
	const hosts = `{"id":"host-1","capacity":{"cpu":8,"memory":"32Gi"},"used":{"memory":"29Gi"}},
		{"id":"host-3","capacity":{"cpu":8,"memory":"32Gi"}}`
	s, broken := servetest.Start(t, serve.Config{}), servetest.Start(t, serve.Config{Catalog: brokenCatalog(t)})
	expect(t, "with no cluster", novaOrder(s, novaCall(t)), givenOrder)
	register(s, "nova", hosts)
	register(broken, "nova", hosts)
	expect(t, "with a cluster", novaOrder(s, novaCall(t)), "host-3 host-1 host-2")
	expect(t, "with a broken model", novaOrder(broken, novaCall(t)), givenOrder)
	s.Refused("POST", "/v1/nova/hosts", `{"hosts":[]}`, 400, "it offers 0")
}

func TestNovasOwnSafetyOutranksPacking(t *testing.T) {
	// Packing prefers host-3, which is in use, and host-1 is not known.
	const hosts = `{"id":"host-2","capacity":{"cpu":8,"memory":"32Gi","disk":"15Gi"}},
		{"id":"host-3","capacity":{"cpu":8,"memory":"32Gi","disk":"15Gi"},"used":{"cpu":4,"memory":"16Gi"}}`
	const packed, weight = "host-3 host-1 host-2", `"host-3": 1.0`
	const fromVolume = specField + `, "is_bfv": true`
	inGroup := func(policy string) string {
		return fromVolume + `, "instance_group": {"nova_object.data": {"policy": "` + policy + `"}}`
	}
	for name, test := range map[string]struct {
		spec, weight  string
		margin        float64
		want, outcome string
	}{
		"no room for a root disk of 20": {specField, "1", 0, givenOrder, "no_fit"},
		"boot from volume":              {fromVolume, "1", 0, packed, "advised"},
		"6 below the best":              {fromVolume, "-5", 0, packed, "advised"},
		"further below":                 {fromVolume, "-5.5", 0, "host-2 host-1 host-3", "advised"},
		"a host whose builds fail":      {fromVolume, "-999999", 0, "host-2 host-1 host-3", "advised"},
		"a wider margin":                {fromVolume, "-5.5", 7, packed, "advised"},
		"soft anti-affinity":            {inGroup("soft-anti-affinity"), "1", 0, givenOrder, "soft_group"},
		"soft affinity":                 {inGroup("soft-affinity"), "1", 0, givenOrder, "soft_group"},
		"a hard group is a filter":      {inGroup("anti-affinity"), "1", 0, packed, "advised"},
	} {
		s := servetest.Start(t, serve.Config{NovaMargin: test.margin})
		register(s, "nova", hosts)
		body := novaCall(t, specField, test.spec, weight, `"host-3": `+test.weight)
		expect(t, name, novaOrder(s, body), test.want)
		hasMetric(t, s, `berth_scheduler_calls_total{outcome="`+test.outcome+`",scheduler="nova"} 1`)
	}
}

func TestAKnownInstanceThatMigratesGetsAdvice(t *testing.T) {
	const instance = `{"id":"` + novaInstance + `","request":{"cpu":2,"memory":"4Gi"}}`
	for change, want := range map[string]struct{ used, outcome string }{
		`{"confirm":["` + novaInstance + `"]}`:                    {"host-3=2 source=", "followed"},
		`{"started":[{"host":"host-3","task":` + instance + `}]}`: {"host-3=2 source=", "followed"},
		`{"release":["` + novaInstance + `"]}`:                    {"host-3= source=2", "released"},
		`{"ended":["` + novaInstance + `"]}`:                      {"host-3= source=", "released"},
	} {
		s := servetest.Start(t, serve.Config{NovaCluster: "c"})
		register(s, "c", `{"id":"source","capacity":{"cpu":8,"memory":"32Gi"},"tasks":[`+instance+`]},
			{"id":"host-3","capacity":{"cpu":8,"memory":"32Gi"}}`)
		for range 2 { // a retry replaces its own advice
			expect(t, "the order", novaOrder(s, novaCall(t)), "host-3 host-1 host-2")
		}
		expect(t, "it has room on both while it moves", cpuUsed(s, "c"), "host-3=2 source=2")
		patch(s, change)
		expect(t, "after "+change, cpuUsed(s, "c"), want.used)
		hasMetric(t, s, fmt.Sprintf(`berth_advice_total{outcome=%q} 1`, want.outcome))
	}
}
