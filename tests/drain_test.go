package tests

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/tests/controlplane"
)

// The Deployment that is drained has so many replicas, and its budget lets 12 − 7 = 5 of them be down.
const drainedReplicas = 12

func cordonedNodes(p *controlplane.Plane) (names []string) {
	for _, node := range p.Nodes() {
		if node.Spec.Unschedulable {
			names = append(names, node.Name)
		}
	}
	return names
}

func awaitFullBudget(t *testing.T, p *controlplane.Plane) {
	t.Helper()
	p.AwaitRunning(drainedReplicas)
	p.Kubectl("", "wait", "pdb/web", "--timeout=3m", "--for=jsonpath={.status.disruptionsAllowed}=5")
}

// applyPlan applies a plan, and returns it with the fewest replicas that were ever seen running meanwhile.
func applyPlan(t *testing.T, p *controlplane.Plane) (plan api.PlanReply, fewestRunning int) {
	t.Helper()
	done := make(chan error, 1)
	go func() {
		text, err := berth.Run(t.Context(), "plan", "--kubeconfig", p.Admin, "--apply")
		done <- errors.Join(err, json.Unmarshal([]byte(text), &plan))
	}()
	fewestRunning = drainedReplicas
	for {
		select {
		case err := <-done:
			if err != nil {
				t.Fatal(err)
			}
			return plan, fewestRunning
		case <-time.After(50 * time.Millisecond):
			fewestRunning = min(fewestRunning, len(p.Running()))
		}
	}
}

func TestAPlanAppliedFreesItsNodesAndBreaksNoBudget(t *testing.T) {
	p := controlplane.StartWithControllers(t)
	p.AddNodes(6)
	p.Schedule(controlplane.DefaultScheduler, p.Admin, controlplane.DefaultQPS)
	agent := controlplane.DaemonSet(controlplane.Pod("agent", 100, 128))
	agent.Namespace = "kube-system" // a list with no pod there looks partial, and gets a warning
	controlplane.Create(p, agent)
	controlplane.Await(t, "the daemons to run", func() bool { return len(p.Pods("status.phase=Running")) == 6 })
	controlplane.Create(p, controlplane.Deployment(controlplane.Pod("web", 2000, 1000), drainedReplicas))
	p.Kubectl("", "create", "pdb", "web", "--selector=app=web", "--min-available=7")
	awaitFullBudget(t, p)

	live := run(t, "plan", "--kubeconfig", p.Admin)
	list := write(t, "list.json", "%s", p.Kubectl("", "get", "nodes,pods,pdb", "-A", "-o", "json"))
	if listed := run(t, "plan", list); listed != live || len(cordonedNodes(p)) > 0 {
		t.Fatalf("from the list %s, and live %s, with %q cordoned", listed, live, cordonedNodes(p))
	}

	// With no kubelets, the first replacement never becomes ready.
	p.StopKubelets()
	_, err := berth.Run(t.Context(), "plan", "--kubeconfig", p.Admin, "--apply", "--ready-timeout=1s")
	if err == nil || !strings.Contains(err.Error(), "no replacement") || len(cordonedNodes(p)) > 0 {
		t.Fatalf("got %v, with %q cordoned", err, cordonedNodes(p))
	}
	p.StartKubelets()
	awaitFullBudget(t, p)

	plan, fewestRunning := applyPlan(t, p)
	// The budget paces the plan and does not cap it. The spread floor keeps 12 replicas on 2 of the 6 nodes.
	if len(plan.FreedHosts) != 4 {
		t.Errorf("the plan is %+v", plan)
	}
	if fewestRunning != drainedReplicas-1 {
		t.Errorf("as few as %d replicas ran, and they should go one at a time", fewestRunning)
	}
	if cordoned := cordonedNodes(p); !slices.Equal(cordoned, plan.FreedHosts) {
		t.Errorf("%q are cordoned, and %q were to be freed", cordoned, plan.FreedHosts)
	}
	for node, pods := range controlplane.PerNode(p.AwaitRunning(drainedReplicas)) {
		if slices.Contains(plan.FreedHosts, node) {
			t.Errorf("%s still has %d pods", node, pods)
		}
	}
}
