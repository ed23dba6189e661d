// Package objects is the one conversion of Kubernetes' objects to Berth's hosts and tasks. The extender, the watch,
// plans and recordings all use it.
//
// It has two steps. A Converter turns each object into a small summary, which nothing changes afterwards. An
// Inventory holds the summaries and joins them: a node with its daemons and devices makes a host, and a pod with its
// claims makes a task.
package objects

import (
	"errors"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is a kind of object that Berth reads.
type Kind struct {
	// Name is as in an object's "kind", and Resource as in the API's paths.
	Name, Resource string
	Version        schema.GroupVersion
	// Example is an empty object.
	Example runtime.Object
	// fields copies the part of an object's JSON that its summary is made from.
	fields copier
}

// The kinds.
var (
	Nodes      = &Kind{"Node", "nodes", corev1.SchemeGroupVersion, &corev1.Node{}, nodeFields}
	Pods       = &Kind{"Pod", "pods", corev1.SchemeGroupVersion, &corev1.Pod{}, podFields}
	Namespaces = &Kind{"Namespace", "namespaces", corev1.SchemeGroupVersion, &corev1.Namespace{}, namespaceFields}
	Budgets    = &Kind{"PodDisruptionBudget", "poddisruptionbudgets", policyv1.SchemeGroupVersion,
		&policyv1.PodDisruptionBudget{}, plainFields}
	Jobs = &Kind{"Job", "jobs", batchv1.SchemeGroupVersion, &batchv1.Job{}, jobFields}

	volumeClaims = &Kind{"PersistentVolumeClaim", "persistentvolumeclaims", corev1.SchemeGroupVersion,
		&corev1.PersistentVolumeClaim{}, volumeClaimFields}
	volumes = &Kind{"PersistentVolume", "persistentvolumes", corev1.SchemeGroupVersion,
		&corev1.PersistentVolume{}, volumeFields}
	storageClasses = &Kind{"StorageClass", "storageclasses", storagev1.SchemeGroupVersion,
		&storagev1.StorageClass{}, storageClassFields}
	csiNodes = &Kind{"CSINode", "csinodes", storagev1.SchemeGroupVersion, &storagev1.CSINode{}, plainFields}

	deviceSlices = &Kind{"ResourceSlice", "resourceslices", resourcev1.SchemeGroupVersion,
		&resourcev1.ResourceSlice{}, deviceSliceFields}
	deviceClaims = &Kind{"ResourceClaim", "resourceclaims", resourcev1.SchemeGroupVersion,
		&resourcev1.ResourceClaim{}, deviceClaimFields}
	deviceClasses = &Kind{"DeviceClass", "deviceclasses", resourcev1.SchemeGroupVersion,
		&resourcev1.DeviceClass{}, plainFields}
)

// Kinds lists them all.
var Kinds = []*Kind{
	Nodes, Pods, Namespaces, Budgets, Jobs,
	volumeClaims, volumes, storageClasses, csiNodes,
	deviceSlices, deviceClaims, deviceClasses,
}

// Optional reports whether Berth can do without a kind. An older cluster may not have it, or not let Berth read it.
func (k *Kind) Optional() bool { return k != Nodes && k != Pods }

// AddToScheme registers the API group of every kind.
func AddToScheme(scheme *runtime.Scheme) error {
	return errors.Join(
		corev1.AddToScheme(scheme),
		batchv1.AddToScheme(scheme),
		policyv1.AddToScheme(scheme),
		storagev1.AddToScheme(scheme),
		resourcev1.AddToScheme(scheme),
	)
}

// Object is the summary of one of Kubernetes' objects.
type Object interface {
	Kind() *Kind
	// Key tells apart the objects of one kind.
	Key() string
}

// identity is the part of a summary that implements Object.
type identity struct {
	kind *Kind
	key  string
}

func (id identity) Kind() *Kind { return id.kind }
func (id identity) Key() string { return id.key }

// qualified is the key of an object in a namespace.
func qualified(namespace, name string) string { return namespace + "/" + name }
