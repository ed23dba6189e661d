package objects

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/berth/berth/env/cluster"
)

// storage is what a claim asks of a volume, or what a volume has.
type storage struct {
	class string
	bytes int64
	modes []corev1.PersistentVolumeAccessMode
	block bool
}

// satisfies reports whether a volume has all that a claim asks.
func (has storage) satisfies(asked storage) bool {
	for _, mode := range asked.modes {
		if !slices.Contains(has.modes, mode) {
			return false
		}
	}
	return has.class == asked.class && has.bytes >= asked.bytes && has.block == asked.block
}

// volumeClaim is the summary of a PersistentVolumeClaim. Its key is its namespace and name.
type volumeClaim struct {
	identity
	storage
	// volume is empty until the claim is bound. Until then, selector narrows the volumes that it may take, and
	// selectedNode is where the scheduler has asked for one to be made.
	volume       string
	selector     cluster.Selector
	selectedNode string
	// deleted is true if it will go once no pod uses it.
	deleted bool
}

const selectedNodeAnnotation = "volume.kubernetes.io/selected-node"

func summariseVolumeClaim(from *corev1.PersistentVolumeClaim) *volumeClaim {
	claim := &volumeClaim{
		identity: identity{volumeClaims, qualified(from.Namespace, from.Name)},
		storage: storage{
			class: from.Annotations[corev1.BetaStorageClassAnnotation],
			bytes: from.Spec.Resources.Requests.Storage().Value(),
			modes: from.Spec.AccessModes,
			block: is(from.Spec.VolumeMode, corev1.PersistentVolumeBlock),
		},
		volume:       from.Spec.VolumeName,
		selectedNode: from.Annotations[selectedNodeAnnotation],
		deleted:      from.DeletionTimestamp != nil,
	}
	if claim.class == "" && from.Spec.StorageClassName != nil {
		claim.class = *from.Spec.StorageClassName
	}
	if from.Spec.Selector != nil {
		claim.selector = selectorOf(from.Spec.Selector)
	}
	return claim
}

// volume is the summary of a PersistentVolume. Its key is its name.
type volume struct {
	identity
	storage
	labels cluster.Labels
	// driver and handle are empty unless it is a CSI volume.
	driver, handle string
	affinity       cluster.Choice
	// local is true if it is a disk or a folder of one node.
	local bool
	// claim is the key of the claim that has it or is to have it. available is true if any claim may take it.
	claim     string
	available bool
}

func summariseVolume(from *corev1.PersistentVolume) *volume {
	v := &volume{
		identity: identity{volumes, from.Name},
		storage: storage{
			class: cmp.Or(from.Annotations[corev1.BetaStorageClassAnnotation], from.Spec.StorageClassName),
			bytes: from.Spec.Capacity.Storage().Value(),
			modes: from.Spec.AccessModes,
			block: is(from.Spec.VolumeMode, corev1.PersistentVolumeBlock),
		},
		labels: LabelsOf(from.Labels),
		local:  from.Spec.Local != nil || from.Spec.HostPath != nil,
	}
	if csi := from.Spec.CSI; csi != nil {
		v.driver = csi.Driver
		v.handle = csi.VolumeHandle
	}
	if from.Spec.NodeAffinity != nil {
		v.affinity = choiceOf(from.Spec.NodeAffinity.Required)
	}
	if claim := from.Spec.ClaimRef; claim != nil {
		v.claim = qualified(claim.Namespace, claim.Name)
	} else {
		v.available = from.Status.Phase == corev1.VolumeAvailable && from.DeletionTimestamp == nil
	}
	return v
}

// zoneLabels is the labels by which an older volume says where it is. A node that lacks one of the two deprecated
// labels is judged by its successor.
var zoneLabels = []struct{ key, successor string }{
	{key: corev1.LabelTopologyZone},
	{key: corev1.LabelTopologyRegion},
	{key: corev1.LabelFailureDomainBetaZone, successor: corev1.LabelTopologyZone},
	{key: corev1.LabelFailureDomainBetaRegion, successor: corev1.LabelTopologyRegion},
}

// zones allows the nodes that the volume's zone labels do, and any node that has no zone label at all.
func (v *volume) zones() (zones cluster.Choice) {
	var unlabelled cluster.Selector
	for _, label := range zoneLabels {
		absent := cluster.Require(label.key, cluster.DoesNotExist)
		unlabelled = append(unlabelled, absent)
		value, ok := v.labels.Get(label.key)
		if !ok {
			continue
		}
		values := strings.Split(value, "__")
		within := cluster.Choice{{cluster.Require(label.key, cluster.In, values...)}}
		if label.successor != "" {
			within = append(within, cluster.Selector{absent, cluster.Require(label.successor, cluster.In, values...)})
		}
		zones = zones.And(within)
	}
	if zones == nil {
		return nil
	}
	return append(zones, unlabelled)
}

// storageClass is the summary of a StorageClass. Its key is its name.
type storageClass struct {
	identity
	provisioner string
	// waits is true if its claims are bound only once a pod has a node.
	waits bool
	// topologies is where it can make volumes.
	topologies cluster.Choice
}

func summariseStorageClass(from *storagev1.StorageClass) *storageClass {
	class := &storageClass{
		identity:    identity{storageClasses, from.Name},
		provisioner: from.Provisioner,
		waits:       is(from.VolumeBindingMode, storagev1.VolumeBindingWaitForFirstConsumer),
	}
	for _, term := range from.AllowedTopologies {
		var selector cluster.Selector
		for _, e := range term.MatchLabelExpressions {
			selector = append(selector, cluster.Require(e.Key, cluster.In, e.Values...))
		}
		class.topologies = append(class.topologies, selector)
	}
	if from.Provisioner == "kubernetes.io/no-provisioner" {
		class.topologies = nowhere
	}
	return class
}

// csiNode is the summary of a CSINode. Its key is its node's name.
type csiNode struct {
	identity
	attachLimits map[string]int
}

func summariseCSINode(from *storagev1.CSINode) *csiNode {
	n := &csiNode{identity: identity{csiNodes, from.Name}, attachLimits: map[string]int{}}
	for _, driver := range from.Spec.Drivers {
		if driver.Allocatable != nil && driver.Allocatable.Count != nil {
			n.attachLimits[driver.Name] = int(*driver.Allocatable.Count)
		}
	}
	return n
}

// volumeOf returns the volume that a claim has, or will get.
func (inv *Inventory) volumeOf(claim *volumeClaim) cluster.Volume {
	v := cluster.Volume{ID: claim.key, Exclusive: slices.Contains(claim.modes, corev1.ReadWriteOncePod)}
	if bound := find[*volume](inv, volumes, claim.volume); bound != nil {
		v.Driver = bound.driver
		v.Hosts = bound.affinity.And(bound.zones())
		if bound.driver != "" && !v.Exclusive {
			v.ID = bound.driver + "/" + bound.handle // two claims may lead to one disk
		}
		return v
	}
	if class := find[*storageClass](inv, storageClasses, claim.class); class != nil {
		v.Driver = class.provisioner
		if class.waits && claim.volume == "" {
			v.Hosts = inv.bindableOn(claim, class)
		}
	}
	return v
}

// bindableOn allows the nodes where a waiting claim could get a volume: one that exists, or a new one.
func (inv *Inventory) bindableOn(claim *volumeClaim, class *storageClass) cluster.Choice {
	if claim.selectedNode != "" {
		return named(claim.selectedNode)
	}
	choices := []cluster.Choice{class.topologies}
	for v := range All[*volume](inv, volumes) {
		if v.claim == claim.key {
			return anyOf([]cluster.Choice{class.topologies, v.affinity})
		}
		if v.available && v.satisfies(claim.storage) && claim.selector.Matches("", v.labels) {
			choices = append(choices, v.affinity)
		}
	}
	return anyOf(choices)
}
