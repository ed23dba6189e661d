package oracle

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/tests/controlplane"
)

// Each sort of pod listens on a port of its own.
const (
	appPort     = 8080
	daemonPort  = 9100
	staticPort  = 10249
	sidecarPort = 15000
)

// addresses are only written into pods. Nothing connects to them.
var addresses = []string{"", "0.0.0.0", "192.0.2.1", "192.0.2.2"}

var portKinds = []kind{
	{name: "host ports", only: listensOn(appPort)},
	{name: "the port of a daemon", only: listensOn(daemonPort)},
	{name: "the port of a static pod", only: listensOn(staticPort)},
	{name: "the port of a running sidecar", only: listensOn(sidecarPort)},
	{name: "the port of a new sidecar", only: initListensOn(appPort, new(corev1.ContainerRestartPolicyAlways))},
	{name: "a port's protocol", both: listensOn(appPort), only: func(c *cluster, pod *corev1.Pod) {
		portOf(pod).Protocol = pick(c, corev1.ProtocolUDP, corev1.ProtocolSCTP)
	}},
	{name: "a port's address", both: listensOn(appPort), only: func(c *cluster, pod *corev1.Pod) {
		portOf(pod).HostIP = pick(c, addresses[1:]...)
	}},
	{name: "the host's network", both: listensOn(appPort), only: func(c *cluster, pod *corev1.Pod) {
		portOf(pod).HostPort = 0
		pod.Spec.HostNetwork = c.oneIn(2) // without it, the port is the pod's own
	}},
}

func hostPorts(number int32) []corev1.ContainerPort {
	return []corev1.ContainerPort{{ContainerPort: number, HostPort: number}}
}

func portOf(pod *corev1.Pod) *corev1.ContainerPort { return &pod.Spec.Containers[0].Ports[0] }

func listensOn(number int32) trait {
	return func(_ *cluster, pod *corev1.Pod) { pod.Spec.Containers[0].Ports = hostPorts(number) }
}

// initListensOn adds an init container with a port. Only one that restarts, a sidecar, keeps its port.
func initListensOn(number int32, restart *corev1.ContainerRestartPolicy) trait {
	return func(_ *cluster, pod *corev1.Pod) {
		proxy := corev1.Container{Name: "proxy", Image: "none", Ports: hostPorts(number), RestartPolicy: restart}
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, proxy)
	}
}

func (c *cluster) addPortHolders() {
	for range 4 {
		pod := c.resident(pick(c, c.nodes...))
		c.apply(pod, listensOn(appPort))
		portOf(pod).Protocol = pick(c, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP)
		portOf(pod).HostIP = pick(c, addresses...)
	}
	c.apply(c.resident(pick(c, c.nodes...)), initListensOn(sidecarPort, new(corev1.ContainerRestartPolicyAlways)))
	c.apply(c.resident(pick(c, c.nodes...)), initListensOn(sidecarPort, nil))
	for _, node := range c.nodes {
		if c.oneIn(2) {
			c.addDaemon(node)
		}
		if c.oneIn(4) {
			c.addStaticPod(node)
		}
	}
}

// addDaemon adds a DaemonSet's pod. Some are labelled as an app is, so that the rules of other pods count them.
func (c *cluster) addDaemon(node *corev1.Node) {
	pod := c.resident(node)
	pod.OwnerReferences = ownedBy("apps/v1", "DaemonSet", "agent")
	pod.Labels[controlplane.AppLabel] = pick(c, "agent", "agent", apps[0])
	c.apply(pod, sized(1), listensOn(daemonPort))
}

func (c *cluster) addStaticPod(node *corev1.Node) {
	pod := c.resident(node)
	pod.OwnerReferences = ownedBy("v1", "Node", node.Name)
	pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "hash"}
	c.apply(pod, sized(1), listensOn(staticPort))
}
