package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/api"
	"github.com/berth/berth/tests/controlplane"
)

// applying is a run of berth plan --apply. Its output may be read once it has ended.
type applying struct {
	cmd         *exec.Cmd
	stdout, log bytes.Buffer
	ended       chan struct{}
	err         error
}

func startApply(t *testing.T, kubeconfig string, flags ...string) *applying {
	t.Helper()
	a := &applying{ended: make(chan struct{})}
	a.cmd = berth.Command(t.Context(), append([]string{"plan", "--apply", "--kubeconfig", kubeconfig}, flags...)...)
	a.cmd.Stdout = &a.stdout
	a.cmd.Stderr = &a.log
	if err := a.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		a.err = a.cmd.Wait()
		close(a.ended)
	}()
	t.Cleanup(func() {
		<-a.ended
		t.Logf("%q:\n%s", flags, &a.log)
	})
	return a
}

// wait returns once the run has ended. Its error holds the last line of the log.
func (a *applying) wait() error {
	<-a.ended
	if a.err == nil {
		return nil
	}
	log := strings.TrimSpace(a.log.String())
	return fmt.Errorf("%w: %s", a.err, log[strings.LastIndex(log, "\n")+1:])
}

func (a *applying) stop(signal syscall.Signal) error {
	_ = a.cmd.Process.Signal(signal) // it may have ended already
	return a.wait()
}

// applyToEnd returns the plan that a run printed, and its log.
func applyToEnd(t *testing.T, kubeconfig string, flags ...string) (plan api.PlanReply, log string) {
	t.Helper()
	a := startApply(t, kubeconfig, flags...)
	if err := a.wait(); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(a.stdout.Bytes(), &plan); err != nil {
		t.Fatal(err)
	}
	return plan, a.log.String()
}

// expectTidy checks that no node in use is cordoned, and that no annotation says that work is under way.
func expectTidy(t *testing.T, p *controlplane.Plane) {
	t.Helper()
	pods := controlplane.PerNode(p.Running())
	for _, node := range p.Nodes() {
		if node.Spec.Unschedulable && pods[node.Name] > 0 {
			t.Errorf("%s is cordoned, and has %d pods", node.Name, pods[node.Name])
		}
		if node.Annotations["berth/cordon"] == "draining" || node.Annotations["berth/expects"] != "" {
			t.Errorf("%s is annotated %v", node.Name, node.Annotations)
		}
	}
}

func expectCordoned(t *testing.T, p *controlplane.Plane, when string, want ...string) {
	t.Helper()
	if got := cordonedNodes(p); !slices.Equal(got, want) {
		t.Errorf("%s, %q are cordoned; want %q", when, got, want)
	}
}

// addBusyNode adds a node of 8 CPUs, with a pod that cannot move and that leaves some of them free.
func addBusyNode(p *controlplane.Plane, i, freeCPUs int) {
	controlplane.Create(p, controlplane.Node(i, 8, 32))
	filler := controlplane.Pod(fmt.Sprint("filler-", i), 1000*(8-freeCPUs), 0)
	filler.Spec.NodeName = controlplane.NodeName(i)
	controlplane.Create(p, filler)
}

// setTrap puts two pods on node-0. The larger fits on node-1 or node-2, and prefers node-1. The smaller needs the
// zone of node-0 or node-1, and node-1 has room for only one of them.
func setTrap(p *controlplane.Plane) {
	inZones := func(zones ...string) corev1.NodeSelectorTerm {
		return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
			{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: zones},
		}}
	}
	larger, smaller := controlplane.Pod("larger", 3000, 0), controlplane.Pod("smaller", 2000, 0)
	larger.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{
			{Weight: 100, Preference: inZones("zone-1")},
		},
	}}
	smaller.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{inZones("zone-0", "zone-1")},
		},
	}}
	p.AddNodesOfSize(1, 8, 32)
	controlplane.Create(p, controlplane.Deployment(larger, 1), controlplane.Deployment(smaller, 1))
	p.AwaitRunning(2)
	addBusyNode(p, 1, 4)
	addBusyNode(p, 2, 3)
	p.AwaitRunning(4)
}

func springTrap(t *testing.T, p *controlplane.Plane) (log string) {
	t.Helper()
	setTrap(p)
	// A published heuristic plans, since its order of moves will never change.
	plan, log := applyToEnd(t, p.Admin, "--allow=sole-replicas", "--plan-policy=lr-mmt")
	if len(plan.Moves) != 2 || !strings.Contains(plan.Moves[0].Task, "larger") {
		t.Fatalf("the trap needs the larger pod to move first, and the plan is %+v", plan)
	}
	p.AwaitRunning(4)
	expectTidy(t, p)
	return log
}

func TestTheExtenderKeepsAPodOffTheRoomThatOnlySuitsAnother(t *testing.T) {
	p := controlplane.StartWithControllers(t)
	startAdvising(t, p)
	if log := springTrap(t, p); !strings.Contains(log, "plans=1 evicted=2 landed_as_planned=2") {
		t.Error("the pods did not land as planned")
	}
	expectCordoned(t, p, "afterwards", "node-0")
	events := p.Kubectl("", "get", "events", "--field-selector=source=berth", "-o", "jsonpath={.items[*].reason}")
	got := strings.Join(slices.Sorted(strings.FieldsSeq(events)), " ")
	if want := "Cordoned Evicted Evicted Freed Moved Moved"; got != want {
		t.Errorf("the Events are %q; want %q", got, want)
	}
}

func TestAPodWhoseRoomHasBeenTakenIsNotEvicted(t *testing.T) {
	p := controlplane.StartWithControllers(t)
	p.Schedule(controlplane.DefaultScheduler, p.Admin, controlplane.DefaultQPS)
	if log := springTrap(t, p); !strings.Contains(log, "evicted=1 landed_as_planned=0 landed_elsewhere=1") {
		t.Error("only the larger pod should have moved, and to the wrong node")
	}
	expectCordoned(t, p, "afterwards")
}

// startWithOneToMove returns a cluster in which the only pod of node-0 fits on node-1.
func startWithOneToMove(t *testing.T) *controlplane.Plane {
	p := controlplane.StartWithControllers(t)
	p.Schedule(controlplane.DefaultScheduler, p.Admin, controlplane.DefaultQPS)
	p.AddNodesOfSize(1, 8, 32)
	controlplane.Create(p, controlplane.Deployment(controlplane.Pod("web", 2000, 0), 1))
	p.AwaitRunning(1)
	addBusyNode(p, 1, 4)
	p.AwaitRunning(2)
	return p
}

// withFewestRights returns a kubeconfig that may neither watch nor emit Events.
func withFewestRights(p *controlplane.Plane) string {
	const role = `{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "few"},
		"rules": [
			{"apiGroups": ["", "policy"], "resources": ["nodes", "pods", "poddisruptionbudgets"], "verbs": ["list"]},
			{"apiGroups": [""], "resources": ["nodes"], "verbs": ["patch"]},
			{"apiGroups": [""], "resources": ["pods/eviction"], "verbs": ["create"]}]}`
	p.Kubectl(role, "create", "-f", "-")
	p.Kubectl("", "create", "serviceaccount", "few")
	p.Kubectl("", "create", "clusterrolebinding", "few", "--clusterrole=few", "--serviceaccount=default:few")
	return p.As("few")
}

func TestOnlyBerthsOwnCordonsAreLiftedForAPendingPod(t *testing.T) {
	p := startWithOneToMove(t)
	few := withFewestRights(p)
	controlplane.Create(p, controlplane.Node(2, 1, 4), controlplane.Node(3, 1, 4), controlplane.Node(4, 1, 4))
	p.Kubectl("", "cordon", "node-2")
	applyToEnd(t, few, "--allow=sole-replicas", "--drain=node-3")
	expectCordoned(t, p, "after the first run", "node-0", "node-2", "node-3", "node-4")

	// This cordon is now the operator's, although the node still has Berth's annotations.
	p.Kubectl("", "uncordon", "node-4")
	p.Kubectl("", "cordon", "node-4")
	// With 2 CPUs free on node-1, the second of these takes node-0. The small nodes would be cheaper.
	controlplane.Create(p, controlplane.Pod("first", 2000, 0))
	p.AwaitRunning(3)
	controlplane.Create(p, controlplane.Pod("second", 500, 0))
	applyToEnd(t, few)
	expectCordoned(t, p, "after the second run", "node-2", "node-3", "node-4")
	p.AwaitRunning(4)
}

func TestAReplacementThatFindsNoNodeGetsItsOldOneBack(t *testing.T) {
	p := startWithOneToMove(t)
	// A ReplicaSet whose template changes leaves its pods as they are, so no plan can foresee this.
	const larger = `[{"op":"replace","path":"/spec/template/spec/containers/0/resources/requests/cpu","value":"6"}]`
	p.Kubectl("", "delete", "deployment", "web", "--cascade=orphan")
	replicaSet := strings.TrimSpace(p.Kubectl("", "get", "replicasets", "-o", "name"))
	p.Kubectl("", "patch", replicaSet, "--type=json", "--patch", larger)

	if _, log := applyToEnd(t, p.Admin, "--allow=sole-replicas"); !strings.Contains(log, "has found no node") {
		t.Error("the log does not say why the node was uncordoned")
	}
	expectCordoned(t, p, "afterwards")
	p.AwaitRunning(2)
}

// startAndStall starts a run, and waits until it has evicted a pod. With no kubelets, it then gets no further.
func startAndStall(t *testing.T, p *controlplane.Plane) *applying {
	running := len(p.Running())
	a := startApply(t, p.Admin)
	controlplane.Await(t, "an eviction", func() bool { return len(p.Running()) < running })
	return a
}

func TestARunThatIsCutShortIsUndoneOrResumed(t *testing.T) {
	const services, replicas = 3, 6
	p := controlplane.StartWithControllers(t)
	p.Schedule(controlplane.DefaultScheduler, p.Admin, controlplane.DefaultQPS)
	p.AddNodes(replicas)
	for i := range services {
		controlplane.Create(p, controlplane.Deployment(controlplane.Pod(fmt.Sprint("web-", i), 1000, 0), replicas))
	}
	p.AwaitRunning(services * replicas)
	p.StopKubelets()

	if err := startAndStall(t, p).stop(syscall.SIGINT); err == nil || !strings.Contains(err.Error(), "status 130") {
		t.Errorf("Ctrl-C gave %v", err)
	}
	expectCordoned(t, p, "after Ctrl-C")

	earlier := startAndStall(t, p)
	later := startAndStall(t, p)
	if err := earlier.wait(); err == nil || !strings.Contains(err.Error(), "has taken over") {
		t.Errorf("the earlier of two runs gave %v", err)
	}
	_ = later.stop(syscall.SIGKILL)
	if len(cordonedNodes(p)) == 0 {
		t.Fatal("the killed run left no cordon")
	}

	p.StartKubelets()
	p.AwaitRunning(services * replicas)
	if _, log := applyToEnd(t, p.Admin, "--max-moves=4"); strings.Count(log, "Evicted") > 4 {
		t.Error("the run made more than 4 moves")
	}
	expectTidy(t, p)
	applyToEnd(t, p.Admin)
	expectTidy(t, p)
	if cordoned := cordonedNodes(p); len(cordoned) < replicas/2 {
		t.Errorf("only %q were freed", cordoned)
	}
}
