package drain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube/drain"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/metrics"
	"github.com/berth/berth/serve/servetest"
)

// object is the fields of a Kubernetes object.
type object map[string]any

func parseObject(text string) (o object) {
	if err := yaml.Unmarshal([]byte("{"+text+"}"), &o); err != nil {
		panic(fmt.Sprintf("%s: %v", text, err))
	}
	return o
}

// with returns a copy that has some more fields, given as YAML. Maps are merged, and other values replaced.
func (o object) with(patch string) object { return merged(o, parseObject(patch)) }

func merged(base, patch map[string]any) map[string]any {
	all := map[string]any{}
	for key, value := range base {
		all[key] = value
	}
	for key, value := range patch {
		if inner, ok := value.(map[string]any); ok {
			old, _ := all[key].(map[string]any)
			value = merged(old, inner)
		}
		all[key] = value
	}
	return all
}

func (o object) spec(fields string) object   { return o.with("spec: {" + fields + "}") }
func (o object) status(fields string) object { return o.with("status: {" + fields + "}") }
func (o object) meta(fields string) object   { return o.with("metadata: {" + fields + "}") }

func (o object) note(key, value string) object {
	return o.meta(fmt.Sprintf("annotations: {%s: %q}", key, value))
}

func (o object) owner(apiVersion, kind, uid string) object {
	return o.meta(fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, uid: %s, controller: true}]",
		apiVersion, kind, uid))
}

func (o object) cores(n int) object {
	return o.spec(fmt.Sprintf("containers: [{resources: {requests: {cpu: %d}}}]", n))
}

func (o object) unready() object { return o.status("conditions: [{type: Ready, status: 'False'}]") }
func (o object) deleted() object { return o.meta("deletionTimestamp: '2020-01-01T00:00:00Z'") }

// machine is a node of 8 cores that costs 1 an hour.
func machine(name string) object {
	return parseObject(fmt.Sprintf(`kind: Node, metadata: {name: %s, labels: {host: %[1]s, %s: plain}},
		status: {allocatable: {cpu: 8, memory: 8Gi, pods: 20}}`, name, cost.InstanceTypeLabel))
}

// bare is a pod of 1 core with no controller. Its UID is its name.
func bare(name, on string) object {
	return parseObject(fmt.Sprintf(`kind: Pod, metadata: {name: %s, uid: %[1]s, namespace: shop}, spec: {nodeName: %q}`,
		name, on)).cores(1)
}

// replica is a pod of the ReplicaSet api.
func replica(name, on string) object {
	return bare(name, on).owner("apps/v1", "ReplicaSet", "api").meta("labels: {app: api}")
}

// subject is the pod that keeps the node spare on, unless it moves.
var subject = replica("api-1", "spare")

// shop has three nodes. The node roomy has 7 cores free, and full has none. Pods with no controller keep both on, and
// full also has the replica api-0. An item replaces an earlier one of the same name.
func shop(items ...object) []object {
	return append([]object{
		machine("roomy"), bare("anchor", "roomy"),
		machine("full"), bare("ballast", "full").cores(7), replica("api-0", "full"),
		machine("spare"),
	}, items...)
}

// budget covers the pods of api, and allows so many evictions now.
func budget(name string, allowed int) object {
	return parseObject(fmt.Sprintf(`kind: PodDisruptionBudget, metadata: {name: %s, namespace: shop},
		spec: {selector: {matchLabels: {app: api}}}, status: {disruptionsAllowed: %d}`, name, allowed))
}

func snapshotOf(t *testing.T, items []object) drain.Snapshot {
	t.Helper()
	text, err := yaml.Marshal(object{"kind": "List", "items": items})
	if err != nil {
		t.Fatal(err)
	}
	s, err := drain.Parse(text, &objects.Converter{Prices: cost.Prices{"plain": {{PerHour: 1}}}})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func newAdvisor(t testing.TB) *advisor.Advisor {
	t.Helper()
	return advisor.New(servetest.Catalog(t, ""), metrics.New())
}

var plainRequest = advisor.PlanRequest{Limits: advisor.DefaultLimits}

func planFor(t *testing.T, a *advisor.Advisor, s drain.Snapshot, options drain.Options) *advisor.PlanResult {
	t.Helper()
	result, err := s.Plan(t.Context(), a, plainRequest, &options)
	if err != nil || result.Decider.Fallback != "" {
		t.Fatalf("got %+v, %v", result, err)
	}
	return result
}

// verdict is one shop, and why its node spare stays on. why is "" if it is freed.
type verdict struct {
	name  string
	items []object
	why   string
}

func when(name, why string, items ...object) verdict { return verdict{name, items, why} }

// freed is the reason of a node that does not stay.
const freed = ""

func judge(t *testing.T, options drain.Options, cases ...verdict) {
	t.Helper()
	a := newAdvisor(t)
	for _, c := range cases {
		result := planFor(t, a, snapshotOf(t, shop(c.items...)), options)
		why := fmt.Sprint(drain.Undrained(result, []string{"spare"}))
		if slices.Contains(result.Freed, "spare") != (c.why == freed) || !strings.Contains(why, c.why) {
			t.Errorf("%s: %q are freed, and spare has the reason %s; want %q", c.name, result.Freed, why, c.why)
		}
	}
}

func allowing(allowances ...string) drain.Options { return drain.Options{Allow: allowances} }
