package tests

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/tests/controlplane"
)

const mostAllocatedScheduler = controlplane.DefaultScheduler +
	"profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]}]\n"

// addEstate makes nodes of three sizes, and some tainted ones, with a daemon on each. It returns how many there are.
func addEstate(p *controlplane.Plane) int {
	const nodes, tainted = 60, 6
	for i := range nodes {
		node := controlplane.Node(i, 4<<(i/3%3), 16<<(i/3%3))
		if i >= nodes-tainted {
			node.Spec.Taints = []corev1.Taint{{Key: "special", Effect: corev1.TaintEffectNoSchedule}}
		}
		controlplane.Create(p, node)
	}
	p.AddDaemons(nodes - tainted)
	return nodes
}

// deployServices makes Deployments with the usual rules, one after another, and returns how many pods they have.
func deployServices(p *controlplane.Plane) (pods int) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 45 {
		milliCPUs := 250 << rng.IntN(4)
		pod := controlplane.Pod(fmt.Sprint("service-", i), milliCPUs, milliCPUs*(1+rng.IntN(5)))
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
		replicas := 1 + rng.IntN(8)
		controlplane.Create(p, controlplane.Deployment(pod, replicas))
		pods += replicas
	}
	return pods
}

func TestARecordingPredictsTheNodesThatEachSchedulerUses(t *testing.T) {
	const tolerance = 0.1
	p := controlplane.StartWithControllers(t)
	stop := p.Schedule(controlplane.DefaultScheduler, p.Admin, controlplane.UnlimitedQPS)
	addEstate(p)
	used := map[string]int{}
	trace := filepath.Join(t.TempDir(), "pods.csv")
	recordWhile(t, p, trace, func() recording {
		pods := deployServices(p)
		used["least-allocated"] = len(controlplane.PerNode(p.AwaitRunning(pods)))
		return recording{Jobs: pods, NeverEnd: pods}
	})

	server := startWatching(t, p)
	configs := map[string]string{"most-allocated": mostAllocatedScheduler, "pack": shippedConfig(t, server.URL)}
	for policy, config := range configs {
		stop()
		p.Kubectl("", "delete", "deployments", "--all")
		p.AwaitRunning(0)
		stop = p.Schedule(config, p.Admin, controlplane.UnlimitedQPS)
		used[policy] = len(controlplane.PerNode(p.AwaitRunning(deployServices(p))))
	}

	forecast := runJSON[evaluate.Comparison](t, "eval", "--format=json", "--trace", trace,
		"--policy=pack,least-allocated,most-allocated")
	for _, result := range forecast.Results {
		predicted, really := result.Metrics["peak_hosts"], float64(used[result.Policy])
		t.Logf("%s: %v nodes predicted, and %v used", result.Policy, predicted, really)
		if math.Abs(predicted-really) > tolerance*really || result.Metrics["rejections"] > 0 {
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
