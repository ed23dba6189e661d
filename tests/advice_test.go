package tests

import (
	"fmt"
	"maps"
	"slices"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/tests/controlplane"
	"github.com/berth/berth/tests/harness"
)

// deploy makes Deployments of copies of a pod, each with a number after the pod's name.
func deploy(p *controlplane.Plane, pod *corev1.Pod, deployments, replicas int) {
	for i := range deployments {
		numbered := pod.DeepCopy()
		numbered.Name = fmt.Sprint(pod.Name, "-", i)
		controlplane.Create(p, controlplane.Deployment(numbered, replicas))
	}
}

// addLoad puts a pod that has no owner on a node.
func addLoad(p *controlplane.Plane, node *corev1.Node, cpus int) {
	pod := controlplane.Pod("load-"+node.Name, 1000*cpus, 4096*cpus)
	pod.Labels[controlplane.AppLabel] = pod.Name
	pod.Spec.NodeName = node.Name
	controlplane.Create(p, pod)
}

// layout counts one app's replicas on each node and in each zone.
type layout struct {
	replicas     int
	nodes, zones map[string]int
}

// layouts returns the layout of each app.
func layouts(pods []corev1.Pod, nodes []*corev1.Node) map[string]*layout {
	zoneOf := map[string]string{}
	for _, node := range nodes {
		zoneOf[node.Name] = node.Labels[corev1.LabelTopologyZone]
	}
	apps := map[string]*layout{}
	for _, pod := range pods {
		app := pod.Labels[controlplane.AppLabel]
		if apps[app] == nil {
			apps[app] = &layout{nodes: map[string]int{}, zones: map[string]int{}}
		}
		apps[app].replicas++
		apps[app].nodes[pod.Spec.NodeName]++
		apps[app].zones[zoneOf[pod.Spec.NodeName]]++
	}
	return apps
}

func largestCount(counts map[string]int) int { return slices.Max(slices.Collect(maps.Values(counts))) }

// checkFloor wants no app with over half of its replicas, rounded up, on one node, or with all of them in one zone.
func checkFloor(t *testing.T, pods []corev1.Pod, nodes []*corev1.Node) {
	t.Helper()
	for app, l := range layouts(pods, nodes) {
		if largestCount(l.nodes) > (l.replicas+1)/2 || len(l.zones) == 1 {
			t.Errorf("%s is below the spread floor: %v in %v", app, l.nodes, l.zones)
		}
	}
}

// By default, kube-scheduler spreads the pods of a Deployment over all nodes and zones. Advice must outweigh that.
func TestAdviceWinsOverTheSchedulersSpreading(t *testing.T) {
	t.Run("with the shipped config", func(t *testing.T) {
		p := controlplane.StartWithControllers(t)
		nodes := p.AddNodes(30)
		server := startAdvising(t, p)
		p.AddDaemons(len(nodes))
		checkAdviceWins(t, p, server, nodes, corev1.DefaultSchedulerName)
	})
	t.Run("under the chart", func(t *testing.T) {
		p := controlplane.StartWithControllers(t)
		nodes := p.AddNodes(30)
		release := runChart(t, p)
		release.schedule()
		checkAdviceWins(t, p, release.Process, nodes, chartScheduler)
	})
}

func checkAdviceWins(t *testing.T, p *controlplane.Plane, server *harness.Process, nodes []*corev1.Node, by string) {
	const deployments, replicas = 20, 10
	// A node of 16 CPUs holds 17 pods of 900m, so 200 need 12 nodes. The floor may leave one more in use in each of
	// the two other zones.
	const mostNodes = 12 + 2
	pod := controlplane.Pod("app", 900, 2048)
	pod.Spec.SchedulerName = by
	deploy(p, pod, deployments, replicas)
	pods := p.AwaitRunning(deployments * replicas)
	used := len(controlplane.PerNode(pods))
	landed := landedAsAdvised(t, server)
	t.Logf("%d of %d pods landed where advised, on %d nodes", landed, len(pods), used)
	if used > mostNodes || landed < len(pods)*99/100 {
		t.Fail()
	}
	checkFloor(t, pods, nodes)
}

func TestAdviceKeepsTwoReplicasApart(t *testing.T) {
	const deployments, replicas = 10, 2
	p := controlplane.StartWithControllers(t)
	nodes := p.AddNodes(20)
	startAdvising(t, p)
	deploy(p, controlplane.Pod("pair", 500, 1024), deployments, replicas)
	pods := p.AwaitRunning(deployments * replicas)
	checkFloor(t, pods, nodes)
	// One node in each of two zones holds 10 × 500m with ease.
	if used := controlplane.PerNode(pods); len(used) > 2 {
		t.Errorf("the pods are on %v", used)
	}
}

func TestCPUPodsLeaveRoomBesideADevice(t *testing.T) {
	const driver, class, cpuPods = "gpu.example.com", "gpu", 7
	// Each of the two nodes has the device in turn, so that no order of ties can pass the test.
	for _, node := range []string{"node-0", "node-1"} {
		t.Run("on "+node, func(t *testing.T) {
			p := controlplane.StartWithControllers(t)
			p.AddNodesOfSize(2, 8, 32)
			template := &resourcev1.ResourceClaimTemplate{
				ObjectMeta: metav1.ObjectMeta{Name: "one-gpu", Namespace: metav1.NamespaceDefault},
			}
			template.Spec.Spec = controlplane.ClaimSpec(controlplane.DeviceRequest(class, 1))
			controlplane.Create[metav1.Object](p,
				controlplane.DeviceClass(class, fmt.Sprintf("device.driver == %q", driver)),
				controlplane.ResourceSlice(node, driver, resourcev1.Device{Name: "gpu-0"}),
				template,
			)
			startAdvising(t, p)
			deploy(p, controlplane.Pod("cpu", 1000, 1024), cpuPods, 1)
			if used := controlplane.PerNode(p.AwaitRunning(cpuPods)); used[node] > 0 {
				t.Fatalf("the CPU pods are on %v", used)
			}

			trainer := controlplane.Pod("trainer", 4000, 8192)
			trainer.Spec.ResourceClaims = []corev1.PodResourceClaim{
				{Name: "gpu", ResourceClaimTemplateName: &template.Name},
			}
			deploy(p, trainer, 1, 1)
			if used := controlplane.PerNode(p.AwaitRunning(cpuPods + 1)); used[node] != 1 {
				t.Errorf("with the trainer, the pods are on %v", used)
			}
		})
	}
}

func TestPodsWithNoRequestsCountAsTheSchedulerScoresThem(t *testing.T) {
	const pods = 40
	// At 100m and 200 MiB each, a node of one CPU is full with 10 pods, and 40 need four nodes.
	const mostOnANode, mostNodes = 10, 4
	p := controlplane.StartWithControllers(t)
	p.AddNodesOfSize(6, 1, 4)
	startAdvising(t, p)
	deploy(p, controlplane.Pod("idle", 0, 0), 1, pods)
	used := controlplane.PerNode(p.AwaitRunning(pods))
	if largestCount(used) > mostOnANode || len(used) > mostNodes {
		t.Errorf("the pods are on %v", used)
	}
}

// One node is emptier than the rest, so only the scheduler's default spreading keeps replicas off it.
func TestWithBerthDownTheSchedulerSpreadsAsItWouldAlone(t *testing.T) {
	const deployments, replicas = 5, controlplane.Zones
	p := controlplane.StartWithControllers(t)
	nodes := p.AddNodes(6)
	loaded := nodes[1:]
	for _, node := range loaded {
		addLoad(p, node, 4)
	}
	stop := p.Schedule(controlplane.DefaultScheduler, p.Admin, controlplane.DefaultQPS)
	deploy(p, controlplane.Pod("alone", 10, 10), deployments, replicas)
	p.AwaitRunning(len(loaded) + deployments*replicas)
	stop()

	_, _ = startAdvising(t, p).Stop(syscall.SIGKILL)
	deploy(p, controlplane.Pod("unadvised", 10, 10), deployments, replicas)
	for app, l := range layouts(p.AwaitRunning(len(loaded)+2*deployments*replicas), nodes) {
		if len(l.zones) != l.replicas {
			t.Errorf("%s has two replicas in one zone: %v", app, l.nodes)
		}
	}
}
