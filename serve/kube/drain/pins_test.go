package drain_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/serve/kube/drain"
	"github.com/berth/berth/serve/kube/objects"
)

const (
	safeToEvict  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	doNotDisrupt = "karpenter.sh/do-not-disrupt"
)

var everything = allowing(drain.Allowances...)

func TestNoAllowanceOverridesAnAnnotation(t *testing.T) {
	hourOld := subject.status("startTime: '" + time.Now().Add(-time.Hour).Format(time.RFC3339) + "'")
	agent := bare("agent", "spare").owner("apps/v1", "DaemonSet", "agent")
	spare := machine("spare")
	judge(t, everything,
		when("none", freed, subject),
		when("safe", freed, subject.note(safeToEvict, "true")),
		when("unsafe", "safe-to-evict: false", subject.note(safeToEvict, "false")),
		when("safe on completion", "on-completion", subject.note(safeToEvict, "on-completion")),
		when("an unknown value", "safe-to-evict: No", subject.note(safeToEvict, "No")),
		when("do not disrupt", "do-not-disrupt", hourOld.note(doNotDisrupt, "true")),
		when("do disrupt", freed, subject.note(doNotDisrupt, "false")),
		when("not for two hours", "do-not-disrupt", hourOld.note(doNotDisrupt, "2h")),
		when("not for half an hour", freed, hourOld.note(doNotDisrupt, "30m")),
		when("not for a time with no start", "do-not-disrupt", subject.note(doNotDisrupt, "30m")),
		when("the older name", "do-not-evict", subject.note("karpenter.sh/do-not-evict", "true")),
		when("an unsafe daemon", freed, subject, agent.note(safeToEvict, "false")),
		when("an undisturbed daemon", "has a daemon that", subject, agent.note(doNotDisrupt, "true")),
		when("an undisturbed daemon alone", "has a daemon that", agent.note(doNotDisrupt, "true")),
		when("a daemon by annotation", freed,
			bare("agent", "spare").note("cluster-autoscaler.kubernetes.io/daemonset-pod", "true")),
		when("a static pod with no owner", freed, bare("proxy", "spare").note("kubernetes.io/config.mirror", "1f")),
		when("a node against scale-down", "scale-down-disabled", subject,
			spare.note("cluster-autoscaler.kubernetes.io/scale-down-disabled", "true")),
		when("an undisturbed node", "do-not-disrupt", subject, spare.note(doNotDisrupt, "true")),
		when("its older name", "do-not-consolidate", spare.note("karpenter.sh/do-not-consolidate", "true")),
	)
}

func TestEachAllowanceLiftsItsOwnReasonAndNoOther(t *testing.T) {
	job := subject.owner("batch/v1", "Job", "report")
	sibling := func(pod object) object { return pod.meta("name: twin, uid: twin").spec("nodeName: full") }
	workflow := subject.owner("example.org/v1", "Pipeline", "flow")
	lookalike := subject.owner("apps.example.org/v1", "StatefulSet", "set")
	batch := subject.owner("batch.example.org/v1", "Job", "train").spec("restartPolicy: Never")
	for _, c := range []struct {
		allowance string
		verdict
	}{
		{"sole-replicas", when("the only replica", "sole replica", subject.owner("apps/v1", "ReplicaSet", "one"))},
		{"sole-replicas", when("the only ready one", "sole replica", subject, replica("api-0", "full").unready())},
		{"kube-system", when("in kube-system", "kube-system", subject.meta("namespace: kube-system"))},
		{"kube-system", when("a critical class", "critical", subject.spec("priorityClassName: system-node-critical"))},
		{"kube-system", when("a critical priority", "critical", subject.spec("priority: 2000000000"))},
		{"local-storage", when("files", "local storage", subject.spec("volumes: [{hostPath: {path: /data}}]"))},
		{"jobs", when("a Job", "is a job", job)},
		{"jobs", when("a Job that is safe to evict", "is a job", job.note(safeToEvict, "true"))},
		{"jobs", when("another controller's job", "is a job", batch)},
		{"other-controllers", when("another controller's job", "may not replace", batch)},
		{"other-controllers", when("an unknown kind", "may not replace", workflow, sibling(workflow))},
		{"other-controllers", when("a known name", "may not replace", lookalike, sibling(lookalike))},
	} {
		others := slices.DeleteFunc(slices.Clone(drain.Allowances), func(a string) bool { return a == c.allowance })
		judge(t, allowing(others...), c.verdict)
		judge(t, everything, when(c.name+", allowed", freed, c.items...))
	}
}

func TestOnlyFilesThatWouldBeMissedKeepAPod(t *testing.T) {
	two := subject.spec("volumes: [{name: cache, emptyDir: {}}, {name: logs, hostPath: {path: /logs}}]")
	judge(t, drain.Options{},
		when("on disk", "local storage", subject.spec("volumes: [{emptyDir: {sizeLimit: 1Gi}}]")),
		when("in memory", freed, subject.spec("volumes: [{emptyDir: {medium: Memory}}]")),
		when("in huge pages", freed, subject.spec("volumes: [{emptyDir: {medium: HugePages-2Mi}}]")),
		when("configuration", freed, subject.spec("volumes: [{configMap: {name: a}}, {secret: {}}]")),
		when("one of two listed", "local storage", two.note(safeToEvict+"-local-volumes", "cache")),
		when("both listed", freed, two.note(safeToEvict+"-local-volumes", "cache, logs")),
		when("safe to evict", freed, two.note(safeToEvict, "true")),
	)
}

func TestNoEvictionFailsAJob(t *testing.T) {
	worker := subject.owner("batch/v1", "Job", "report")
	second := bare("worker", "full").owner("batch/v1", "Job", "report")
	job := parseObject("apiVersion: batch/v1, kind: Job, metadata: {uid: report}")
	fragile := job.spec("backoffLimit: 0")
	policy := func(rules ...string) string { return "podFailurePolicy: {rules: [" + strings.Join(rules, ",") + "]}" }
	const (
		ignore  = "{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}"
		fail    = "{action: FailJob, onPodConditions: [{type: DisruptionTarget, status: 'True'}]}"
		failOn3 = "{action: FailJob, onExitCodes: {operator: In, values: [3]}}"
		failBut = "{action: FailJob, onExitCodes: {operator: NotIn, values: [3]}}"
		tooFew  = "too few retries"
	)
	judge(t, allowing("jobs"),
		when("the default of six retries", freed, worker, job),
		when("no retries", tooFew, worker, fragile),
		when("6 − 5 retries for one pod", freed, worker, job.status("failed: 5")),
		when("6 − 5 retries for two pods", tooFew, worker, second, job.status("failed: 5")),
		when("6 − 5 − 1 retries", tooFew, worker, job.status("failed: 5, uncountedTerminatedPods: {failed: [a]}")),
		when("evictions are ignored", freed, worker, fragile.spec(policy(failOn3, ignore))),
		when("evictions end it", "failure policy", worker, job.spec(policy(fail))),
		when("a signal's exit code ends it first", "failure policy", worker, job.spec(policy(failBut, ignore))),
		when("a retry for the index", freed, worker, job.spec("backoffLimitPerIndex: 1").status("failed: 9")),
		when("the index has had it", tooFew, job.spec("backoffLimitPerIndex: 1"),
			worker.note("batch.kubernetes.io/job-index-failure-count", "1")),
		when("a deadline", "deadline", worker, job.spec("activeDeadlineSeconds: 600")),
		when("only other Jobs are listed", "cannot see", worker, job.meta("uid: another")),
	)
}

func TestOnlyAListMayMoveAJobUnseen(t *testing.T) {
	a, list := newAdvisor(t), snapshotOf(t, shop(subject.owner("batch/v1", "Job", "report")))
	result := planFor(t, a, list, allowing("jobs"))
	if len(result.Moves) != 1 || !strings.Contains(strings.Join(result.Warnings, "\n"), "add jobs") {
		t.Errorf("for a list: %+v", result)
	}
	var all []objects.Object
	for _, kind := range objects.Kinds {
		all = slices.AppendSeq(all, objects.All[objects.Object](list.Inventory, kind))
	}
	result = planFor(t, a, drain.Of(all), allowing("jobs"))
	if len(result.Moves)+len(result.Warnings) > 0 {
		t.Errorf("for a cluster: %+v", result)
	}
}

func TestABudgetPacesAPlanAndDoesNotCapIt(t *testing.T) {
	spent := budget("api", 0)
	lenient := spent.spec("unhealthyPodEvictionPolicy: AlwaysAllow")
	stale := budget("api", 1).meta("generation: 2").status("observedGeneration: 1")
	judge(t, everything,
		when("one at a time", freed, subject, replica("api-2", "spare"), budget("api", 1)),
		when("nothing now", "no eviction now", subject, spent),
		when("a status that is out of date", "no eviction now", subject, stale),
		when("of another namespace", freed, subject, spent.meta("namespace: other")),
		when("two", "two disruption budgets", subject, budget("api", 1), budget("more", 1)),
		when("unready with no budget", "not ready", subject.unready()),
		when("still starting", "not ready", subject.status("phase: Pending")),
		when("unready, by default", "not ready", subject.unready(), budget("api", 1)),
		when("unready, and let go", freed, subject.unready(), lenient),
		when("ready, and not let go", "no eviction now", subject, lenient),
	)
	judge(t, drain.Options{Spent: []string{"shop/api"}},
		when("spent by the caller", freed, subject, spent.status("expectedPods: 3, desiredHealthy: 2")),
		when("none may be down", "never", subject, spent.spec("maxUnavailable: 0")),
		when("no share may be down", "never", subject, spent.spec("maxUnavailable: 0%")),
		when("all must be up", "never", subject, spent.spec("minAvailable: 100%")),
		when("two of two must be up", "never", subject, spent.status("expectedPods: 2, desiredHealthy: 2")),
	)
}

func TestAPodStaysIfItsReplacementWouldNotGoElsewhere(t *testing.T) {
	tolerating := func(toleration string) object { return subject.spec("tolerations: [{" + toleration + "}]") }
	member := func(name, on string) object { return bare(name, on).owner("apps/v1", "StatefulSet", "db") }
	const waits = "earlier pod of its StatefulSet"
	judge(t, everything,
		when("tolerates all", "cordon", tolerating("operator: Exists")),
		when("tolerates every NoSchedule", "cordon", tolerating("operator: Exists, effect: NoSchedule")),
		when("tolerates the cordon", "cordon", tolerating("key: node.kubernetes.io/unschedulable")),
		when("tolerates every NoExecute", freed, tolerating("operator: Exists, effect: NoExecute")),
		when("a set that is well", freed, member("db-9", "full"), member("db-10", "spare")),
		when("an earlier pod is unready", waits, member("db-9", "full").unready(), member("db-10", "spare")),
		when("an earlier pod is pending", waits, member("db-0", ""), member("db-1", "spare")),
		when("an earlier pod is terminating", waits, member("db-0", "full").deleted(), member("db-1", "spare")),
		when("an earlier pod is missing", waits, member("db-0", "full"), member("db-2", "spare")),
		when("a later pod is unready", freed, member("db-1", "full").unready(), member("db-0", "spare")),
	)
	judge(t, drain.Options{Pins: map[types.UID]string{"api-1": "has moved already"}},
		when("pinned by the caller", "has moved already", subject))
}

func TestATerminatingPodHoldsItsRoomAndNeverMoves(t *testing.T) {
	old := bare("old", "roomy").owner("apps/v1", "ReplicaSet", "old").deleted()
	judge(t, drain.Options{},
		when("already replaced", freed, subject.deleted()),
		when("protected", "safe-to-evict", subject.deleted().note(safeToEvict, "false")),
		when("yet to be replaced", "terminating", subject.deleted().owner("apps/v1", "StatefulSet", "db")),
		when("8 − 1 − 6 cores are left", freed, subject, old.cores(6)),
		when("8 − 1 − 7 cores are left", "cpu", subject, old.cores(7)),
	)
	result := planFor(t, newAdvisor(t), snapshotOf(t, shop(subject.deleted())), drain.Options{})
	if len(result.Moves) > 0 {
		t.Errorf("got %+v", result.Moves)
	}
}

func TestAPodMovesWithItsNetworkVolumes(t *testing.T) {
	const mount = "volumes: [{persistentVolumeClaim: {claimName: data}}]"
	user, neighbour := subject.spec(mount), replica("api-2", "spare").spec(mount)
	claim := parseObject(`kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop},
		spec: {volumeName: disk, accessModes: [ReadWriteOnce]}`)
	disk := parseObject("kind: PersistentVolume, metadata: {name: disk}")
	reaching := func(nodes string) object {
		return disk.spec(`csi: {driver: d, volumeHandle: h}, nodeAffinity: {required: {nodeSelectorTerms:
			[{matchExpressions: [{key: host, operator: In, values: [` + nodes + `]}]}]}}`)
	}
	judge(t, drain.Options{},
		when("within reach", freed, user, claim, reaching("spare, roomy")),
		when("out of reach", "no other host", user, claim, reaching("spare")),
		when("no claim is listed", "add pvc,pv", user, disk),
		when("no volume is listed", "add pvc,pv", user, claim),
		when("an unbound claim", "not bound", user, claim.spec("volumeName: ''")),
		when("a claim that is being deleted", "being deleted", user, claim.deleted(), disk),
		when("a local disk", "own disk", user, claim, disk.spec("local: {path: /mnt}")),
		when("a folder with no affinity", "own disk", user, claim, disk.spec("hostPath: {path: /mnt}")),
		when("shared on one node", "ReadWriteOnce", user, neighbour, claim, disk),
		when("shared across nodes", freed, user, neighbour, claim.spec("accessModes: [ReadWriteMany]"), disk),
		when("made for the pod alone", "local storage", subject.spec("volumes: [{name: tmp, ephemeral: {}}]"),
			claim.meta("name: api-1-tmp"), disk),
		when("an inline driver", "inline volume", subject.spec("volumes: [{csi: {driver: d}}]")),
		when("an inline disk", "inline volume", subject.spec("volumes: [{gcePersistentDisk: {pdName: d}}]")),
		when("a device", "resource claim", subject.spec("resourceClaims: [{name: a, resourceClaimTemplateName: b}]")),
	)
}
