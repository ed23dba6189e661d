package objects

import (
	"fmt"
	"reflect"
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
)

// Converter makes summaries. It is safe for concurrent use, and the zero value is ready.
type Converter struct {
	// Floor is the spread floor of a service that does not set its own.
	Floor cluster.Floor
	// Prices may be nil.
	Prices cost.Prices

	mu sync.Mutex
	// templates has the latest template of each controller's pods.
	templates map[templateKey]*Template
}

type templateKey struct {
	controller  types.UID
	terminating bool
}

// maxTemplates bounds the templates that are remembered. Forgetting them costs only memory.
const maxTemplates = 1 << 15

// Summarise returns the summary of an object, which must be of one of the Kinds.
func (c *Converter) Summarise(object runtime.Object) Object {
	switch o := object.(type) {
	case *corev1.Node:
		return c.Node(o)
	case *corev1.Pod:
		return c.Pod(o)
	case *corev1.Namespace:
		return summariseNamespace(o)
	case *policyv1.PodDisruptionBudget:
		return summariseBudget(o)
	case *batchv1.Job:
		return summariseJob(o)
	case *corev1.PersistentVolumeClaim:
		return summariseVolumeClaim(o)
	case *corev1.PersistentVolume:
		return summariseVolume(o)
	case *storagev1.StorageClass:
		return summariseStorageClass(o)
	case *storagev1.CSINode:
		return summariseCSINode(o)
	case *resourcev1.ResourceSlice:
		return summariseDeviceSlice(o)
	case *resourcev1.ResourceClaim:
		return summariseDeviceClaim(o)
	case *resourcev1.DeviceClass:
		return &deviceClass{identity{deviceClasses, o.Name}, expressionsOf(o.Spec.Selectors)}
	}
	panic(fmt.Sprintf("%T is not one of the kinds", object))
}

// share returns an earlier template that equals t, or else t. The replicas of a service then take the memory of one,
// and a rule that selects them is matched once.
func (c *Converter) share(t *Template) *Template {
	if t.Controller.UID == "" {
		return t
	}
	key := templateKey{t.Controller.UID, t.Constraints.Terminating}
	c.mu.Lock()
	defer c.mu.Unlock()
	if earlier := c.templates[key]; reflect.DeepEqual(earlier, t) {
		return earlier
	}
	if c.templates == nil || len(c.templates) >= maxTemplates {
		c.templates = map[templateKey]*Template{}
	}
	c.templates[key] = t
	return t
}
