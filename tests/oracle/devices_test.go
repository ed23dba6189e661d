package oracle

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/tests/controlplane"
)

// Some nodes have GPUs, of two models. Every node has one NIC.
const (
	gpuDriver = "gpu.example.com"
	nicDriver = "nic.example.com"
)

// The device classes.
const (
	anyGPU   = "gpu"
	largeGPU = "large-gpu"
	anyNIC   = "nic"
)

// gpuModel is a sort of GPU.
type gpuModel struct {
	name      string
	gibibytes int
}

var gpuModels = []gpuModel{{"small", 16}, {"large", 80}}

// CEL expressions over a device.
const (
	isGPU         = `device.driver == "` + gpuDriver + `"`
	isNIC         = `device.driver == "` + nicDriver + `"`
	isLarge       = `device.attributes["` + gpuDriver + `"].model == "large"`
	hasLittleRoom = `device.capacity["` + gpuDriver + `"].memory.compareTo(quantity("40Gi")) < 0`
)

var deviceKinds = []kind{
	{name: "a device", only: claims(anyGPU, 1)},
	{name: "a count of devices", both: claims(anyGPU, 1), only: replaceClaims(claims(anyGPU, 3))},
	{name: "a class's selector", both: claims(anyGPU, 1), only: replaceClaims(claims(largeGPU, 1))},
	{name: "a claim's selector", both: claims(anyGPU, 2), only: replaceClaims(claims(anyGPU, 2, hasLittleRoom))},
	{name: "a second claim for one driver", both: claims(largeGPU, 1), only: claims(anyGPU, 1)},
	{name: "a second claim for another driver", both: claims(anyGPU, 1), only: claims(anyNIC, 1)},
	{name: "allocated devices", only: claims(anyNIC, 1)},
	{name: "a claim that is allocated", only: func(c *cluster, pod *corev1.Pod) {
		c.useClaim(pod, pick(c, c.allocatedClaims...))
	}},
}

func deviceClasses() []metav1.Object {
	return []metav1.Object{
		controlplane.DeviceClass(anyGPU, isGPU),
		controlplane.DeviceClass(largeGPU, isGPU+" && "+isLarge),
		controlplane.DeviceClass(anyNIC, isNIC),
	}
}

func (c *cluster) addDevices() {
	for i, node := range c.nodes {
		nic := resourcev1.Device{Name: "nic"}
		c.add(controlplane.ResourceSlice(node.Name, nicDriver, nic))
		if i == 0 || c.oneIn(4) {
			c.allocate(node, anyNIC, nicDriver, nic)
		}
		if !c.oneIn(3) {
			c.addGPUs(node)
		}
	}
}

// addGPUs gives a node some GPUs, which are usually of one model, and allocates a few of them.
func (c *cluster) addGPUs(node *corev1.Node) {
	model := pick(c, gpuModels...)
	mixed := c.oneIn(4)
	var devices []resourcev1.Device
	for i := range c.between(1, 4) {
		if mixed {
			model = pick(c, gpuModels...)
		}
		memory := resourcev1.DeviceCapacity{Value: controlplane.Count(model.gibibytes << 30)}
		name := resourcev1.DeviceAttribute{StringValue: new(model.name)}
		device := resourcev1.Device{
			Name:       fmt.Sprint("gpu-", i),
			Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{"model": name},
			Capacity:   map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": memory},
		}
		devices = append(devices, device)
		if c.oneIn(4) {
			c.allocate(node, anyGPU, gpuDriver, device)
		}
	}
	c.add(controlplane.ResourceSlice(node.Name, gpuDriver, devices...))
}

// allocate gives a device to a new claim. The claim keeps it, whether no pod, one or two use the claim.
func (c *cluster) allocate(node *corev1.Node, class, driver string, device resourcev1.Device) {
	claim := c.newDeviceClaim(controlplane.DeviceRequest(class, 1))
	result := resourcev1.DeviceRequestAllocationResult{
		Request: class,
		Driver:  driver,
		Pool:    node.Name,
		Device:  device.Name,
	}
	onNode := []corev1.NodeSelectorTerm{nameTerm(corev1.NodeSelectorOpIn, node)}
	allocation := &resourcev1.AllocationResult{
		Devices:      resourcev1.DeviceAllocationResult{Results: []resourcev1.DeviceRequestAllocationResult{result}},
		NodeSelector: &corev1.NodeSelector{NodeSelectorTerms: onNode},
	}
	c.allocatedClaims = append(c.allocatedClaims, claim.Name)
	users := make([]*corev1.Pod, pick(c, 0, 1, 1, 1, 2))
	for i := range users {
		users[i] = c.resident(node)
		c.useClaim(users[i], claim.Name)
	}
	c.afterwards = append(c.afterwards, func(plane *controlplane.Plane) {
		plane.SetStatus(claim, resourcev1.ResourceClaimStatus{Allocation: allocation, ReservedFor: consumers(users)})
	})
}

// consumers needs pods that the API server has given their UIDs.
func consumers(pods []*corev1.Pod) (references []resourcev1.ResourceClaimConsumerReference) {
	for _, pod := range pods {
		reference := resourcev1.ResourceClaimConsumerReference{Resource: "pods", Name: pod.Name, UID: pod.UID}
		references = append(references, reference)
	}
	return references
}

func (c *cluster) newDeviceClaim(request resourcev1.DeviceRequest) *resourcev1.ResourceClaim {
	claim := &resourcev1.ResourceClaim{
		ObjectMeta: metav1.ObjectMeta{Name: c.newName("devices"), Namespace: metav1.NamespaceDefault},
		Spec:       controlplane.ClaimSpec(request),
	}
	c.add(claim)
	return claim
}

func (c *cluster) useClaim(pod *corev1.Pod, claim string) {
	use := corev1.PodResourceClaim{Name: c.newName("use"), ResourceClaimName: &claim}
	pod.Spec.ResourceClaims = append(pod.Spec.ResourceClaims, use)
}

// claims gives a pod a new claim for so many devices of a class.
func claims(class string, count int, expressions ...string) trait {
	return func(c *cluster, pod *corev1.Pod) {
		c.useClaim(pod, c.newDeviceClaim(controlplane.DeviceRequest(class, count, expressions...)).Name)
	}
}

func replaceClaims(with trait) trait {
	return func(c *cluster, pod *corev1.Pod) {
		pod.Spec.ResourceClaims = nil
		with(c, pod)
	}
}
