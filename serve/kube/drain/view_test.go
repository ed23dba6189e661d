package drain_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/serve/kube/drain"
)

var pending = bare("new", "")

func TestRoomIsKeptForPodsThatNeedANode(t *testing.T) {
	judge(t, drain.Options{},
		when("6 + 1 cores fit on roomy", freed, subject, pending.cores(6)),
		when("7 + 1 cores do not", "cpu", subject, pending.cores(7)),
		when("only the empty node has 8 cores", "is pending", pending.cores(8)),
		when("a node in use comes before an empty one", freed, pending),
		when("it selects the node", "is pending", subject, pending.spec("nodeSelector: {host: spare}")),
		when("nominated, with room", "nominated", subject, pending.status("nominatedNodeName: spare")),
		when("nominated, with none yet", "nominated", subject, pending.cores(8).status("nominatedNodeName: spare")),
		when("nominated to a node that has gone", freed, subject, pending.status("nominatedNodeName: gone")),
		when("gated", freed, subject, pending.cores(7).spec("schedulingGates: [{name: queue}]")),
		when("deleted", freed, subject, pending.cores(7).deleted()),
		when("too large for any", freed, subject, pending.cores(9)),
	)
	judge(t, drain.Options{Expected: map[types.UID]string{"new": "spare"}},
		when("steered by the caller", "nominated", subject, pending))
}

func TestPodsThatFitNowhereAreNamed(t *testing.T) {
	// Only spare has 8 cores, and the higher priority gets them. No node has the third pod's disk.
	urgent := bare("urgent", "").cores(8).spec("priority: 5")
	disk := bare("scratch", "").spec("containers: [{resources: {requests: {ephemeral-storage: 1Gi}}}]")
	result := planFor(t, newAdvisor(t), snapshotOf(t, shop(pending.cores(8), urgent, disk)), drain.Options{})
	if !strings.Contains(fmt.Sprint(result.Warnings), "2 of the pods that need one, such as shop/new") {
		t.Errorf("got %q", result.Warnings)
	}
}

func TestANodeThatIsBeingRemovedIsLeftToThat(t *testing.T) {
	tainted := func(name, key string) object {
		return machine(name).spec("taints: [{key: " + key + ", effect: NoSchedule}]")
	}
	evacuee := bare("evacuee", "old").owner("apps/v1", "ReplicaSet", "other")
	const removed = "already being removed"
	judge(t, drain.Options{},
		when("deleted", removed, subject, machine("spare").deleted()),
		when("by cluster-autoscaler", removed, subject, tainted("spare", "ToBeDeletedByClusterAutoscaler")),
		when("by Karpenter", removed, tainted("spare", "karpenter.sh/disrupted")),
		when("it takes no pods", "no other host", subject, machine("roomy").deleted()),
		when("its pod leaves 7 − 6 cores", freed, subject, machine("old").deleted(), evacuee.cores(6)),
		when("its pod leaves none", "cpu", subject, machine("old").deleted(), evacuee.cores(7)),
		when("its replica does not count", "sole replica", subject, machine("full").deleted()),
	)
}

func TestTheCallerMayOpenACordonedNode(t *testing.T) {
	cordoned := func(name string) object {
		return machine(name).spec("unschedulable: true").
			spec("taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]")
	}
	judge(t, drain.Options{}, when("closed", "no other host", subject, cordoned("roomy")))
	judge(t, drain.Options{Open: []string{"roomy"}}, when("opened", freed, subject, cordoned("roomy")))
	judge(t, drain.Options{Open: []string{"spare"}},
		when("opened and empty", freed, cordoned("spare")),
		when("a pending pod goes elsewhere", freed, subject, cordoned("spare"), machine("new"), pending.cores(7),
			bare("anchor", "roomy").cores(2)))
}

func TestOneMoveIsCheckedAgainstAFreshSnapshot(t *testing.T) {
	planned := snapshotOf(t, shop(subject)).Pod("shop/api-1/api-1")
	for _, c := range []verdict{
		when("nothing has changed", "", subject),
		when("deleted", "the pod has gone"),
		when("replaced under its name", "the pod has gone", subject.meta("uid: later")),
		when("terminating", "the pod is terminating", subject.deleted()),
		when("annotated", "the pod is annotated", subject.note(doNotDisrupt, "true")),
		when("its budget is spent", "no eviction now", subject, budget("api", 0)),
		when("the target is full", "on node roomy, needs 1 cpu", subject, bare("late", "roomy").cores(7)),
		when("a pending pod needs the target", "needs 1 cpu", subject, pending.cores(7)),
		when("the target is cordoned", "takes no pods", subject, machine("roomy").spec("unschedulable: true")),
		when("the other replica is there", "spread floor", subject, replica("api-0", "roomy")),
	} {
		view, err := snapshotOf(t, shop(c.items...)).View(drain.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := view.Check(planned, "roomy"); !strings.Contains(got, c.why) || (got == "") != (c.why == "") {
			t.Errorf("%s: got %q, want %q", c.name, got, c.why)
		}
	}
}

func TestAPodsBudgetsAreThoseThatSelectIt(t *testing.T) {
	other := budget("other", 1).spec("selector: {matchLabels: {app: other}}")
	s := snapshotOf(t, shop(subject, budget("b", 1), other, budget("a", 2)))
	view, err := s.View(drain.Options{})
	if err != nil {
		t.Fatal(err)
	}
	got := view.Budgets(s.Pod("shop/api-1/api-1"))
	if len(got) != 2 || got[0].Key() != "shop/a" || got[0].Allowed != 2 || got[1].Key() != "shop/b" {
		t.Errorf("got %+v", got)
	}
}

func TestAnIdleNodeAddsToTheSavingAndToItsBound(t *testing.T) {
	result := planFor(t, newAdvisor(t), snapshotOf(t, shop(machine("idle"))), drain.Options{})
	// spare and idle cost 1 each, and nothing else can be freed.
	if result.Saving != 2 || result.Bound < 2 {
		t.Errorf("got %+v", result)
	}
}

func TestGainsTryEachAllowanceThatKeepsAPod(t *testing.T) {
	const files = "volumes: [{emptyDir: {}}]"
	// spare needs local-storage, and extra needs sole-replicas as well. No allowance would let the Job's pod move.
	s := snapshotOf(t, shop(subject.spec(files),
		machine("extra"), bare("one", "extra").owner("apps/v1", "ReplicaSet", "one").spec(files),
		bare("job", "roomy").owner("batch/v1", "Job", "job").note(safeToEvict, "false")))
	a := newAdvisor(t)
	for want, options := range map[string]drain.Options{
		"[{[sole-replicas] 0 0} {[local-storage] 1 1} {[sole-replicas local-storage] 2 2}]": {},

		"[{[sole-replicas] 1 1}]": allowing("local-storage"),
		"[]":                      everything,
	} {
		gains, err := s.Gains(t.Context(), a, plainRequest, options, planFor(t, a, s, options))
		if err != nil || fmt.Sprint(gains) != want {
			t.Errorf("got %v, %v; want %s", gains, err, want)
		}
	}
}
