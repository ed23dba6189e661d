package tests

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/tests/controlplane"
)

const mostAllocatedScheduler = controlplane.DefaultScheduler +
	"profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]}]\n"

const estateNodes, taintedNodes = 60, 6

// estate is nodes of three sizes, the last of which are tainted.
func estate() (nodes []*corev1.Node) {
	for i := range estateNodes {
		node := controlplane.Node(i, 4<<(i/3%3), 16<<(i/3%3))
		if i >= estateNodes-taintedNodes {
			node.Spec.Taints = []corev1.Taint{{Key: "special", Effect: corev1.TaintEffectNoSchedule}}
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// history is what happens to a cluster, the same under each scheduler.
type history struct {
	*controlplane.Plane
	rng      *rand.Rand
	services []*appsv1.Deployment
	jobs     []*batchv1.Job
}

func (h *history) pod(name string) *corev1.Pod {
	milliCPUs := 250 << h.rng.IntN(4)
	return controlplane.Pod(name, milliCPUs, milliCPUs*(1+h.rng.IntN(5)))
}

func (h *history) replicas() int { return 1 + h.rng.IntN(8) }

// deploy makes Deployments with the usual rules. Each runs before the next is made, so that every scheduler meets them
// in the same order.
func (h *history) deploy() {
	pods := 0
	for i := range 45 {
		pod := h.pod(fmt.Sprint("service-", i))
		own := controlplane.AppSelector(pod.Name)
		apart := corev1.PodAffinityTerm{LabelSelector: own, TopologyKey: corev1.LabelHostname}
		switch i % 5 {
		case 0:
			pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{apart},
			}}
		case 1:
			pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
				MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, LabelSelector: own,
				WhenUnsatisfiable: corev1.DoNotSchedule,
			}}
		}
		replicas := h.replicas()
		h.services = append(h.services, controlplane.Deployment(pod, replicas))
		controlplane.Create(h.Plane, h.services[i])
		pods += replicas
		h.AwaitRunning(pods)
	}
}

// step scales two services and rolls one out. It starts a Job, and ends an earlier one.
func (h *history) step(number int) {
	const jobsAtOnce = 4
	anyService := func() *appsv1.Deployment { return h.services[h.rng.IntN(len(h.services))] }
	for range 2 {
		h.Patch(anyService(), map[string]any{"spec": map[string]int{"replicas": h.replicas()}})
	}
	h.Kubectl("", "set", "env", "deployment", anyService().Name, fmt.Sprint("ROLLOUT=", number))
	h.jobs = append(h.jobs, controlplane.FragileJob(h.pod(fmt.Sprint("job-", number)), h.replicas()))
	controlplane.Create(h.Plane, h.jobs[number])
	if number >= jobsAtOnce {
		h.Kubectl("", "delete", "job", "--wait=false", h.jobs[number-jobsAtOnce].Name)
	}
}

// loseNode deletes a node that is in use, with its pods. It returns the node as it was made.
func (h *history) loseNode() *corev1.Node {
	name := h.Running()[0].Spec.NodeName
	h.Kubectl("", "delete", "node", name)
	h.Kubectl("", "delete", "pods", "--force", "--field-selector=spec.nodeName="+name)
	return estate()[slices.IndexFunc(estate(), func(node *corev1.Node) bool { return node.Name == name })]
}

// nodeUse follows how many nodes have a pod that is not a daemon.
type nodeUse struct {
	now, peak   int
	first, last time.Time
	nodeSeconds float64
	pods        map[types.UID]bool
}

func (u *nodeUse) look(pods []*corev1.Pod) {
	nodes := map[string]bool{}
	for _, pod := range pods {
		if pod.Spec.NodeName != "" && metav1.GetControllerOf(pod).Kind != "DaemonSet" {
			nodes[pod.Spec.NodeName] = true
			u.pods[pod.UID] = true
		}
	}
	if u.now > 0 {
		u.nodeSeconds += float64(u.now) * time.Since(u.last).Seconds()
	} else if len(nodes) == 0 {
		return
	}
	u.last = time.Now()
	u.first = cmp.Or(u.first, u.last)
	u.now = len(nodes)
	u.peak = max(u.peak, u.now)
}

func (u *nodeUse) mean() float64 { return u.nodeSeconds / u.last.Sub(u.first).Seconds() }

// playHistory has a step each second, and loses a node half-way. It leaves the cluster as it found it.
func playHistory(p *controlplane.Plane) *nodeUse {
	const steps = 20
	h := &history{Plane: p, rng: rand.New(rand.NewPCG(1, 2))}
	use := &nodeUse{pods: map[types.UID]bool{}}
	defer p.WatchPods(use.look)()
	h.deploy()
	var lost *corev1.Node
	tick := time.Tick(time.Second)
	for number := range steps {
		h.step(number)
		if number == steps/2 {
			lost = h.loseNode()
		}
		<-tick
	}
	p.Kubectl("", "delete", "deployments,jobs", "--all", "--wait=false")
	p.AwaitRunning(0)
	controlplane.Create(p, lost)
	return use
}

func TestARecordingPredictsTheNodesThatEachSchedulerUses(t *testing.T) {
	const tolerance = 0.1
	p := controlplane.StartWithControllers(t)
	stop := p.Schedule(controlplane.DefaultScheduler, p.Admin, controlplane.UnlimitedQPS)
	controlplane.Create(p, estate()...)
	p.AddDaemons(estateNodes - taintedNodes)
	used := map[string]*nodeUse{}
	trace := filepath.Join(t.TempDir(), "pods.csv")
	recordWhile(t, p, trace, func() recording {
		used["least-allocated"] = playHistory(p)
		return recording{Jobs: len(used["least-allocated"].pods)}
	})

	server := startWatching(t, p)
	configs := map[string]string{"most-allocated": mostAllocatedScheduler, "pack": shippedConfig(t, server.URL)}
	for policy, config := range configs {
		stop()
		stop = p.Schedule(config, p.Admin, controlplane.UnlimitedQPS)
		used[policy] = playHistory(p)
	}

	forecast := runJSON[evaluate.Comparison](t, "eval", "--format=json", "--trace", trace,
		"--policy=pack,least-allocated,most-allocated")
	for _, result := range forecast.Results {
		figures, use := result.Metrics, used[result.Policy]
		predicted := figures["host_hours"] / figures["span_hours"]
		t.Logf("%s: %.1f nodes predicted, and %.1f used; at the peak, %v and %d",
			result.Policy, predicted, use.mean(), figures["peak_hosts"], use.peak)
		if math.Abs(predicted-use.mean()) > tolerance*use.mean() || figures["rejections"] > 0 {
			t.Fail()
		}
	}
	if forecast.Caveats != nil {
		t.Errorf("a whole recording has the caveats %q", forecast.Caveats)
	}
	bare := write(t, "nodes.json", "%s", p.Kubectl("", "get", "nodes", "-o", "json"))
	if text := run(t, "eval", "--trace", trace, "--hosts", bare, "--policy=pack"); !strings.Contains(text, "daemons") {
		t.Errorf("with no daemons, it says %s", text)
	}
}
