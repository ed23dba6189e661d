package objects

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The annotations that Berth puts on nodes while it carries out a plan.
const (
	// CordonAnnotation and RunAnnotation hold a Mark.
	CordonAnnotation = "berth/cordon"
	RunAnnotation    = "berth/run"
	// ExpectsAnnotation holds an Arrival.
	ExpectsAnnotation = "berth/expects"
	// MovedAnnotation holds the UIDs of pods, with spaces between them.
	MovedAnnotation = "berth/moved"
)

// PauseAnnotation pauses repacking for as long as any namespace has it.
const PauseAnnotation = "berth/pause-repack"

// Manager is the name under which the API server records the fields that Berth has written.
const Manager = "berth"

// Mark says that a cordon is Berth's own, and so Berth's to lift.
type Mark struct {
	// Stage is Draining or Freed.
	Stage string
	// Run tells apart the runs of plans.
	Run string
}

// The stages of a node that Berth has cordoned.
const (
	Draining = "draining"
	Freed    = "freed"
)

// MarkOf returns a node's mark. That is zero if someone else has uncordoned the node since, or cordoned it again.
func MarkOf(node *corev1.Node) Mark {
	stage := node.Annotations[CordonAnnotation]
	if stage == "" || !node.Spec.Unschedulable || slices.ContainsFunc(node.ManagedFields, isAnothersCordon) {
		return Mark{}
	}
	return Mark{Stage: stage, Run: node.Annotations[RunAnnotation]}
}

func isAnothersCordon(entry metav1.ManagedFieldsEntry) bool {
	if entry.Manager == Manager || entry.FieldsV1 == nil {
		return false
	}
	return strings.Contains(entry.FieldsV1.GetRawString(), `"f:unschedulable"`)
}

// Arrival asks the extender to send a controller's next pod to a node.
type Arrival struct {
	// Controller is the name of a workload, and not a UID, if a rollout is to make the pod.
	Controller types.UID
	// Until ends the request, in case the run that made it is killed.
	Until time.Time
}

const arrivalSeparator = " until "

// String returns the value of ExpectsAnnotation.
func (a Arrival) String() string {
	return string(a.Controller) + arrivalSeparator + a.Until.UTC().Format(time.RFC3339Nano)
}

// arrivalOf returns zero if the annotation is missing, or is not one that Berth wrote.
func arrivalOf(node *corev1.Node) Arrival {
	controller, end, found := strings.Cut(node.Annotations[ExpectsAnnotation], arrivalSeparator)
	if !found {
		return Arrival{}
	}
	until, err := time.Parse(time.RFC3339, end)
	if err != nil {
		return Arrival{}
	}
	return Arrival{Controller: types.UID(controller), Until: until}
}
