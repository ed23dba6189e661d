package oracle

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/tests/controlplane"
)

// Nodes can attach only a few volumes of limitedDriver, and any number of freeDriver.
const (
	limitedDriver = "disk.example.com"
	freeDriver    = "files.example.com"
)

// exclusiveClaim is a ReadWriteOncePod claim that a running pod may have.
const exclusiveClaim = "exclusive"

var volumeKinds = []kind{
	{name: "a volume's node affinity", only: mountsVolumeInAZone},
	{name: "a second volume's node affinity", both: mountsVolumeInAZone, only: mountsVolumeInAZone},
	{name: "a volume's zone label", only: mountsLabelledVolume(corev1.LabelTopologyZone)},
	{name: "a volume's old zone label", only: mountsLabelledVolume(corev1.LabelFailureDomainBetaZone)},
	{name: "allowedTopologies", only: mountsUnboundClaimInZones},
	{name: "ReadWriteOncePod", only: func(c *cluster, pod *corev1.Pod) { c.mount(pod, exclusiveClaim) }},
	{name: "attach limits", only: mountsLimitedVolume},
	{name: "attach limits with a second volume", both: mountsLimitedVolume, only: mountsLimitedVolume},
	{name: "attach limits with an unbound claim", only: mountsUnboundLimitedClaim},
	{name: "attach limits with a shared volume", both: mountsLimitedVolume, only: func(c *cluster, pod *corev1.Pod) {
		pod.Spec.Volumes = nil
		c.mount(pod, pick(c, c.attachedClaims...))
	}},
}

func (c *cluster) addStorage() {
	for _, node := range c.nodes {
		if !c.oneIn(5) {
			c.addAttachLimit(node)
		}
	}
	for range len(c.nodes) {
		node := pick(c, c.nodes...)
		claim := c.bind(c.newVolume(limitedDriver))
		c.attachedClaims = append(c.attachedClaims, claim.Name)
		c.mount(c.resident(node), claim.Name)
		if c.oneIn(3) {
			c.mount(c.resident(pick(c, node, pick(c, c.nodes...))), claim.Name)
		}
	}
	c.addExclusiveClaim()
}

func (c *cluster) addAttachLimit(node *corev1.Node) {
	limit := &storagev1.VolumeNodeResources{Count: new(int32(c.between(0, 3)))}
	c.add(&storagev1.CSINode{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name},
		Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{
			{Name: limitedDriver, NodeID: node.Name, Allocatable: limit},
			{Name: freeDriver, NodeID: node.Name},
		}},
	})
}

func (c *cluster) addExclusiveClaim() {
	volume := c.newVolume(freeDriver)
	volume.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOncePod}
	claim := c.bind(volume)
	claim.Name = exclusiveClaim
	volume.Spec.ClaimRef.Name = exclusiveClaim
	if c.oneIn(2) {
		c.mount(c.resident(pick(c, c.nodes...)), exclusiveClaim)
	}
}

func storageSize() corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: controlplane.Count(1 << 30)}
}

func (c *cluster) newVolume(driver string) *corev1.PersistentVolume {
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: c.newName("volume")}}
	volume.Spec.Capacity = storageSize()
	volume.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: volume.Name}
	c.add(volume)
	return volume
}

func (c *cluster) newClaim() *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: c.newName("data"), Namespace: metav1.NamespaceDefault},
	}
	claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	claim.Spec.Resources.Requests = storageSize()
	c.add(claim)
	return claim
}

// bind returns a new claim, bound to a volume as the controller would have bound it.
func (c *cluster) bind(volume *corev1.PersistentVolume) *corev1.PersistentVolumeClaim {
	claim := c.newClaim()
	claim.Annotations = map[string]string{"pv.kubernetes.io/bind-completed": "yes"}
	claim.Spec.AccessModes = volume.Spec.AccessModes
	claim.Spec.VolumeName = volume.Name
	volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name}
	c.setStatus(claim, corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound})
	return claim
}

func (c *cluster) mount(pod *corev1.Pod, claim string) {
	volume := corev1.Volume{Name: c.newName("mount")}
	volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}
	pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
}

func mountsLimitedVolume(c *cluster, pod *corev1.Pod) {
	c.mount(pod, c.bind(c.newVolume(limitedDriver)).Name)
}

func mountsVolumeInAZone(c *cluster, pod *corev1.Pod) {
	inZones := corev1.NodeSelectorRequirement{
		Key:      corev1.LabelTopologyZone,
		Operator: corev1.NodeSelectorOpIn,
		Values:   []string{c.zone(), c.zone()},
	}
	terms := []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{inZones}}}
	volume := c.newVolume(freeDriver)
	volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}}
	c.mount(pod, c.bind(volume).Name)
}

func mountsLabelledVolume(label string) trait {
	return func(c *cluster, pod *corev1.Pod) {
		zones := c.zone()
		if c.oneIn(2) {
			zones += "__" + c.zone() // this is how a label lists several zones
		}
		volume := c.newVolume(freeDriver)
		volume.Labels = map[string]string{label: zones}
		c.mount(pod, c.bind(volume).Name)
	}
}

// mountUnboundClaim gives a pod a claim of a new class, which makes its volume once the pod has a node.
func (c *cluster) mountUnboundClaim(pod *corev1.Pod, driver string, allowed []corev1.TopologySelectorTerm) {
	class := &storagev1.StorageClass{
		ObjectMeta:        metav1.ObjectMeta{Name: c.newName("class")},
		Provisioner:       driver,
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		AllowedTopologies: allowed,
	}
	c.add(class)
	claim := c.newClaim()
	claim.Spec.StorageClassName = &class.Name
	c.mount(pod, claim.Name)
}

func mountsUnboundLimitedClaim(c *cluster, pod *corev1.Pod) {
	c.mountUnboundClaim(pod, limitedDriver, nil)
}

func mountsUnboundClaimInZones(c *cluster, pod *corev1.Pod) {
	var allowed []corev1.TopologySelectorTerm
	for _, zone := range c.Perm(controlplane.Zones)[:c.between(1, 2)] {
		inZone := corev1.TopologySelectorLabelRequirement{
			Key:    corev1.LabelTopologyZone,
			Values: []string{controlplane.ZoneName(zone)},
		}
		term := corev1.TopologySelectorTerm{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{inZone}}
		allowed = append(allowed, term)
	}
	c.mountUnboundClaim(pod, freeDriver, allowed)
}
