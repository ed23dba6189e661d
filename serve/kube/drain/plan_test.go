package drain_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube/drain"
	"github.com/berth/berth/serve/kube/objects"
)

func node(name, spec string) string {
	return fmt.Sprintf(`{"kind":"Node","metadata":{"name":%q,"labels":{"pool":%[1]q,%q:%[1]q}},"spec":{%[3]s},
		"status":{"allocatable":{"cpu":"8","memory":"8Gi","pods":"20"}}}`, name, cost.InstanceTypeLabel, spec)
}

const owned = `"namespace":"app","labels":{"app":"web"},
	"ownerReferences":[{"kind":"ReplicaSet","uid":"web","controller":true}]`

func pod(name, on, metadata, spec string) string {
	return fmt.Sprintf(`{"kind":"Pod","metadata":{"name":%q,%s},
		"spec":{"nodeName":%q,"containers":[{"resources":{"requests":{"cpu":"1"}}}]%s}}`, name, metadata, on, spec)
}

func daemon(name, kind string) string {
	return pod(name, "b", `"ownerReferences":[{"kind":"`+kind+`","controller":true}]`, "")
}

// list has a node "a" that must stay on, and a node "b" with two daemons and the items given. A cordoned node "c"
// has a replica of web that cannot move.
func list(specOfA string, items ...string) string {
	items = append(items,
		node("a", specOfA), pod("bare", "a", `"namespace":"app"`, ""),
		node("b", ""), daemon("agent", "DaemonSet"), daemon("agent-proxy", "Node"),
		node("c", `"unschedulable":true`), pod("twin", "c", owned, `,"nodeSelector":{"pool":"c"}`))
	return `{"items":[` + strings.Join(items, ",") + `]}`
}

func pdb(name string, allowed int) string {
	return fmt.Sprintf(`{"kind":"PodDisruptionBudget","metadata":{"namespace":"app","name":%q},
		"spec":{"selector":{"matchLabels":{"app":"web"}}},"status":{"disruptionsAllowed":%d}}`, name, allowed)
}

func webWith(spec string) string { return pod("web", "b", owned, ","+spec) }

func webWhere(old, changed string) string {
	return pod("web", "b", strings.Replace(owned, old, changed, 1), "")
}

func annotated(key, value string) string {
	return pod("web", "b", fmt.Sprintf(`%s,"annotations":{%q:%q}`, owned, key, value), "")
}

func avoidsWeb(more string) string {
	return `"affinity":{"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":
		[{"labelSelector":{"matchLabels":{"app":"web"}},"topologyKey":"pool"` + more + `}]}}`
}

const taint = `"taints":[{"key":"k","effect":"NoSchedule"}]`

var web = pod("web", "b", owned, "")

// lists says for each list why "b" stays, or "" if it is freed.
var lists = []struct{ document, why string }{
	{list(""), ""},
	{list("", web), ""},
	{list("", web, pdb("one", 1)), ""},
	{list(taint, webWith(`"tolerations":[{"key":"k","operator":"Exists"}]`)), ""},
	{list("", webWith(avoidsWeb(""))), ""},
	{list(taint, web), `does not tolerate the taint "k"`},
	{list(`"unschedulable":true`, web), "no other host"},
	{list(`"unschedulable":true`, webWith(`"tolerations":[{"operator":"Exists"}]`)), "tolerates a cordon"},
	{list("", webWith(`"nodeSelector":{"pool":"b"}`)), "no other host"},
	{list("", web, pod("web2", "b", owned, ""), pdb("one", 1)), ""},
	{list("", web, pdb("one", 0)), "disruption budget app/one"},
	{list("", web, pdb("one", 5), pdb("two", 5)), "two disruption budgets"},
	{list("", pod("web", "b", `"namespace":"app"`, "")), "no controller"},
	{list("", webWhere(`"uid":"web"`, `"uid":"solo"`)), "sole replica"},
	{list("", webWhere(`"app",`, `"kube-system",`)), "kube-system"},
	{list("", webWith(`"volumes":[{"emptyDir":{}}]`)), "local storage"},
	{list("", webWith(`"volumes":[{"persistentVolumeClaim":{"claimName":"data"}}]`)), "persistent volume"},
	{list("", annotated("cluster-autoscaler.kubernetes.io/safe-to-evict", "false")), "safe-to-evict"},
	{list("", annotated("karpenter.sh/do-not-disrupt", "true")), "do-not-disrupt"},
	{list("", web, pod("shy", "a", `"namespace":"app"`, ","+avoidsWeb(""))), "must avoid it"},
	{list("", webWith(avoidsWeb(`,"namespaceSelector":{"matchLabels":{"a":"b"}}`))), "selects namespaces"},
	// Of three replicas, a node may have two.
	{list("", web, pod("web2", "a", owned, "")), ""},
	// Of four, it may still have only two.
	{list("", web, pod("web2", "a", owned, ""), pod("web3", "a", owned, "")), "spread floor"},
}

func plan(t *testing.T, a *advisor.Advisor, document string) (*advisor.PlanResult, error) {
	s, err := drain.Parse([]byte(document), &objects.Converter{Prices: cost.Prices{"b": {{PerHour: 0.4}}}})
	if err != nil {
		return nil, err
	}
	return s.Plan(t.Context(), a, plainRequest, nil)
}

func TestWhatStaysAndWhy(t *testing.T) {
	a := newAdvisor(t)
	for i, c := range lists {
		result, err := plan(t, a, c.document)
		if err != nil {
			t.Fatal(err)
		}
		if c.why == "" {
			freesB := fmt.Sprint(result.Freed) == "[b]" && math.Abs(result.Saving-0.4) < 1e-9
			if !freesB || strings.Contains(fmt.Sprint(result.Moves), "agent") {
				t.Errorf("list %d: got %+v, want b freed", i, result)
			}
		} else if len(result.Moves)+len(result.Freed) > 0 || !strings.Contains(result.Kept[1].Reason, c.why) {
			t.Errorf("list %d: got %+v, want %q", i, result, c.why)
		}
	}
}

func FuzzList(f *testing.F) {
	for _, c := range lists {
		f.Add(c.document)
	}
	for _, text := range savedForms {
		f.Add(text)
	}
	a := newAdvisor(f)
	f.Fuzz(func(t *testing.T, document string) {
		if result, err := plan(t, a, document); err == nil && result.Decider.Fallback != "" {
			t.Error(result.Decider.Fallback)
		}
	})
}
