package drain

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/metrics"
	"github.com/berth/berth/serve/servetest"
	"github.com/berth/berth/serve/wire"
)

func node(name, more string) string {
	return `{"kind":"Node","metadata":{"name":"` + name + `","labels":{"pool":"` + name + `"}},"spec":{` + more + `},"status":{"allocatable":{"cpu":"8","pods":"20"}}}`
}

const owned = `"namespace":"app","labels":{"app":"web"},"ownerReferences":[{"kind":"ReplicaSet","uid":"web","controller":true}]`

func pod(name, on, metadata, spec string) string {
	return `{"kind":"Pod","metadata":{"name":"` + name + `",` + metadata + `},"spec":{"nodeName":"` + on + `","containers":[{"resources":{"requests":{"cpu":"1"}}}]` + spec + `}}`
}

// list has a node "a" that must stay on, and a node "b" with a DaemonSet pod and the items given.
func list(a string, items ...string) string {
	return `{"items":[` + strings.Join(append(items, node("a", a), node("b", ""), pod("bare", "a", `"namespace":"app"`, ""), pod("twin", "a", owned, ""),
		pod("agent", "b", `"ownerReferences":[{"kind":"DaemonSet","controller":true}]`, "")), ",") + `]}`
}

func pdb(name string, allowed int) string {
	return fmt.Sprintf(`{"kind":"PodDisruptionBudget","metadata":{"namespace":"app","name":%q},"spec":{"selector":{"matchLabels":{"app":"web"}}},"status":{"disruptionsAllowed":%d}}`, name, allowed)
}

const taint = `"taints":[{"key":"k","effect":"NoSchedule"}]`

var web = pod("web", "b", owned, "")

// lists maps each list to why "b" stays, or to "" if it is freed.
var lists = map[string]string{
	list(""): "", list("", web): "", list("", web, pdb("one", 1)): "",
	list(taint, pod("web", "b", owned, `,"tolerations":[{"key":"k","operator":"Exists"}]`)): "",
	list(taint, web):                  "no other host",
	list(`"unschedulable":true`, web): "no other host",
	list("", pod("web", "b", owned, `,"nodeSelector":{"pool":"b"}`)):                                         "no other host",
	list("", web, pod("web2", "b", owned, ""), pdb("one", 1)):                                                "disruption budget app/one",
	list("", web, pdb("one", 5), pdb("two", 5)):                                                              "two disruption budgets",
	list("", pod("web", "b", `"namespace":"app"`, "")):                                                       "no controller",
	list("", pod("web", "b", strings.Replace(owned, `"uid":"web"`, `"uid":"solo"`, 1), "")):                  "sole replica",
	list("", pod("web", "b", strings.Replace(owned, `"app",`, `"kube-system",`, 1), "")):                     "kube-system",
	list("", pod("web", "b", owned, `,"volumes":[{"emptyDir":{}}]`)):                                         "local storage",
	list("", pod("web", "b", owned+`,"annotations":{"`+safeToEvict+`":"false"}`, "")):                        "safe-to-evict",
	list("", pod("web", "b", owned+`,"annotations":{"`+doNotDisrupt+`":"true"}`, "")):                        "do-not-disrupt",
	list("", pod("web", "b", owned, `,"topologySpreadConstraints":[{"whenUnsatisfiable":"DoNotSchedule"}]`)): "does not model: topology spread",
	list("", web, pod("shy", "a", `"namespace":"app"`,
		`,"affinity":{"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":[{"labelSelector":{"matchLabels":{"app":"web"}}}]}}`)): "another pod's anti-affinity",
}

func plan(t *testing.T, a *advisor.Advisor, document string) (*api.PlanReply, error) {
	s, err := Parse([]byte(document))
	if err != nil {
		return nil, err
	}
	return s.Plan(t.Context(), a, &wire.Plan{Options: wire.DefaultPlan}, nil)
}

func TestWhatStaysAndWhy(t *testing.T) {
	a := advisor.New(servetest.Catalog(t, ""), metrics.New())
	for document, why := range lists {
		reply, err := plan(t, a, document)
		if err != nil {
			t.Fatal(err)
		}
		freed, last := fmt.Sprint(reply.FreedHosts) == "[b]", reply.KeptHosts[len(reply.KeptHosts)-1]
		if freed != (why == "") || !freed && (len(reply.Moves) > 0 || !strings.Contains(last.Reason, why)) || strings.Contains(fmt.Sprint(reply.Moves), "agent") {
			t.Errorf("got %+v, want %q", reply, why)
		}
	}
}

func FuzzList(f *testing.F) {
	for document := range lists {
		f.Add(document)
	}
	a := advisor.New(servetest.Catalog(f, ""), metrics.New())
	f.Fuzz(func(t *testing.T, document string) {
		if reply, err := plan(t, a, document); err == nil && reply.Policy.Fallback != "" {
			t.Error(reply.Policy.Fallback)
		}
	})
}
