package tests

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/api"
	"github.com/berth/berth/tests/controlplane"
)

// Real controllers replace pods and keep the budget. The test stands in for the kubelets.
func TestAPlanAppliedFreesItsNodesAndBreaksNoBudget(t *testing.T) {
	const replicas = 12
	p := controlplane.Start(t)
	p.AddNodes(6)
	p.Schedule("apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration", p.Admin, 0)
	p.Spawn("kube-controller-manager", "--kubeconfig="+p.Admin, "--controllers=replicaset,disruption", "--leader-elect=false", "--secure-port=0")
	p.Kubectl(fmt.Sprintf(`{"apiVersion":"apps/v1","kind":"ReplicaSet","metadata":{"name":"web"},"spec":{"replicas":%d,"selector":{"matchLabels":{"app":"web"}},
		"template":{"metadata":{"labels":{"app":"web"}},"spec":%s}}}`, replicas, controlplane.PodSpec(2000, 1000, "")), "apply", "-f", "-")
	p.Kubectl("", "create", "pdb", "web", "--selector=app=web", "--min-available=7")

	// kubelets readies the pods that are bound, and returns how many were ready before.
	kubelets := func() (ready int) {
		for _, pod := range p.Pods() {
			if pod.Status.Phase == corev1.PodRunning {
				ready++
			} else if pod.Spec.NodeName != "" {
				_ = p.Do(p.Core.Patch(types.MergePatchType).Namespace("default").Resource("pods").Name(pod.Name).SubResource("status").
					Body([]byte(`{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`)))
			}
		}
		return ready
	}
	steady := func() bool {
		return kubelets() == replicas && p.Kubectl("", "get", "pdb", "web", "-o", "jsonpath={.status.disruptionsAllowed}") == "5"
	}
	cordoned := func() []string {
		return strings.Fields(p.Kubectl("", "get", "nodes", "--field-selector=spec.unschedulable=true", "-o", "jsonpath={.items[*].metadata.name}"))
	}
	controlplane.Await(t, "the replicas", steady)
	live := run(t, "plan", "--kubeconfig", p.Admin)
	if listed := run(t, "plan", write(t, "list.json", "%s", p.Kubectl("", "get", "nodes,pods,pdb", "-A", "-o", "json"))); listed != live || len(cordoned()) > 0 {
		t.Fatalf("from the list %s, and live %s, with %q cordoned", listed, live, cordoned())
	}

	// With no kubelet, the first replacement never becomes ready.
	if _, err := berth.Run(t.Context(), "plan", "--kubeconfig", p.Admin, "--apply", "--ready-timeout=1s"); err == nil || !strings.Contains(err.Error(), "no replacement") || len(cordoned()) > 0 {
		t.Fatalf("got %v, with %q cordoned", err, cordoned())
	}
	controlplane.Await(t, "the replicas", steady)

	var plan api.PlanReply
	done, fewest := make(chan error, 1), replicas
	go func() {
		text, err := berth.Run(t.Context(), "plan", "--kubeconfig", p.Admin, "--apply")
		done <- errors.Join(err, json.Unmarshal([]byte(text), &plan))
	}()
	for ; len(done) == 0; time.Sleep(50 * time.Millisecond) {
		fewest = min(fewest, kubelets())
	}
	err, on := <-done, p.Settle()
	if err != nil || len(plan.FreedHosts) < 2 || len(plan.Moves) > 5 || fewest != replicas-1 || !slices.Equal(cordoned(), plan.FreedHosts) ||
		slices.ContainsFunc(plan.FreedHosts, func(node string) bool { return on[node] > 0 }) {
		t.Errorf("%v: the plan %+v left %v, with %q cordoned and as few as %d pods ready", err, plan, on, cordoned(), fewest)
	}
}

func TestTheSweepsJobIsAccepted(t *testing.T) {
	p := controlplane.Start(t)
	p.Kubectl("", "label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
	p.Kubectl("", "apply", "--warnings-as-errors", "-f", "../deploy/sweep-job.yaml")
	if got := p.Kubectl("", "get", "job", "berth-sweep", "-o", "jsonpath={.spec.completionMode} {.spec.completions} {.spec.template.spec.containers[0].args[3]}"); got != "Indexed 3 --indexes=3" {
		t.Errorf("got %s", got)
	}
}
