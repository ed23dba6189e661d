package oracle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/tests/controlplane"
)

// Labels that only some nodes have.
const (
	rackLabel       = "example.com/rack"
	diskLabel       = "example.com/disk"
	generationLabel = "example.com/generation"
)

const (
	versionLabel = "version"
	teamLabel    = "team"
	// leavingApp is the app of pods that are all terminating.
	leavingApp = "leaving"
)

var (
	apps        = []string{"web", "db", "cache"}
	versions    = []string{"v1", "v2"}
	disks       = []string{"ssd", "hdd", "nvme"}
	teams       = []string{"red", "blue"}
	generations = 5
)

// namespaces returns one for each team. Probes are all in the default namespace, which has no team.
func namespaces() (objects []metav1.Object) {
	for _, team := range teams {
		meta := metav1.ObjectMeta{Name: team, Labels: map[string]string{teamLabel: team}}
		objects = append(objects, &corev1.Namespace{ObjectMeta: meta})
	}
	return objects
}

// cluster is the objects that one seed gives.
type cluster struct {
	*rand.Rand
	seed  uint64
	names int

	objects []metav1.Object
	// afterwards is what is done to the objects once they exist.
	afterwards []func(*controlplane.Plane)

	nodes []*corev1.Node
	// overdrawn is the node whose pods hold more than it has.
	overdrawn *corev1.Node
	// attachedClaims and allocatedClaims name the volume claims and the device claims that are in use.
	attachedClaims, allocatedClaims []string
	probes                          []*probe
}

func newCluster(seed uint64) *cluster {
	c := &cluster{Rand: rand.New(rand.NewPCG(seed, 0)), seed: seed}
	for i := range c.between(5, 10) {
		c.addNode(i)
	}
	c.addResidents()
	c.addOverdrawn()
	c.addPortHolders()
	c.addStorage()
	c.addDevices()
	c.addProbes()
	return c
}

func (c *cluster) create(plane *controlplane.Plane) {
	controlplane.Create(plane, c.objects...)
	for _, step := range c.afterwards {
		step(plane)
	}
}

func (c *cluster) delete(plane *controlplane.Plane) { plane.DeleteAllLike(c.objects...) }

func (c *cluster) add(objects ...metav1.Object) { c.objects = append(c.objects, objects...) }

func (c *cluster) setStatus(object metav1.Object, status any) {
	c.afterwards = append(c.afterwards, func(plane *controlplane.Plane) { plane.SetStatus(object, status) })
}

func (c *cluster) terminate(pod *corev1.Pod) {
	c.afterwards = append(c.afterwards, func(plane *controlplane.Plane) { plane.Terminate(pod) })
}

func (c *cluster) newName(prefix string) string {
	c.names++
	return fmt.Sprintf("%s-%d", prefix, c.names)
}

func (c *cluster) nodeNames() (names []string) {
	for _, node := range c.nodes {
		names = append(names, node.Name)
	}
	slices.Sort(names)
	return names
}

func (c *cluster) oneIn(n int) bool { return c.IntN(n) == 0 }

func (c *cluster) between(least, most int) int { return least + c.IntN(most-least+1) }

func (c *cluster) zone() string { return controlplane.ZoneName(c.IntN(controlplane.Zones)) }

func pick[T any](c *cluster, choices ...T) T { return choices[c.IntN(len(choices))] }

func (c *cluster) addNode(i int) {
	cpus := pick(c, 4, 8, 16)
	node := controlplane.Node(i, cpus, cpus*pick(c, 2, 4))
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	if c.oneIn(8) {
		delete(node.Labels, corev1.LabelTopologyZone)
	}
	if !c.oneIn(3) {
		node.Labels[rackLabel] = fmt.Sprint("rack-", c.IntN(3))
	}
	if !c.oneIn(4) {
		node.Labels[diskLabel] = pick(c, disks...)
	}
	if !c.oneIn(4) {
		node.Labels[generationLabel] = strconv.Itoa(c.IntN(generations))
	}
	c.addNodeResources(node)
	c.addTaints(node)
	c.nodes = append(c.nodes, node)
	c.add(node)
}

// label makes a pod a replica of some app.
func (c *cluster) label(pod *corev1.Pod) {
	pod.Labels[controlplane.AppLabel] = pick(c, apps...)
	pod.Labels[versionLabel] = pick(c, versions...)
}

// resident adds a pod that is on a node already. It was put there by name, so it may break any rule.
func (c *cluster) resident(node *corev1.Node) *corev1.Pod {
	pod := plainPod()
	pod.Name = c.newName("resident")
	pod.Spec.NodeName = node.Name
	c.add(pod)
	return pod
}

func (c *cluster) addResidents() {
	for range c.between(len(c.nodes), 3*len(c.nodes)) {
		c.addReplica(pick(c, c.nodes...))
	}
	for range 2 {
		pod := c.resident(pick(c, c.nodes...))
		pod.Labels[controlplane.AppLabel] = leavingApp
		c.terminate(pod)
	}
}

func (c *cluster) addReplica(node *corev1.Node) {
	pod := c.resident(node)
	if c.oneIn(3) {
		pod.Namespace = pick(c, teams...)
	}
	c.label(pod)
	c.sizeResident(pod)
	if c.oneIn(6) {
		c.repelOthers(pod)
	}
	if !c.oneIn(4) {
		pod.OwnerReferences = ownedBy("apps/v1", "ReplicaSet", pod.Labels[controlplane.AppLabel])
	}
	if c.oneIn(10) {
		c.terminate(pod)
	}
	if c.oneIn(10) {
		c.setStatus(pod, corev1.PodStatus{Phase: pick(c, corev1.PodSucceeded, corev1.PodFailed)})
	}
}

func ownedBy(version, kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: version,
		Kind:       kind,
		Name:       name,
		UID:        types.UID(name),
		Controller: new(true),
	}}
}
