package objects

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
)

// The annotations that the autoscalers read. Karpenter's last two are from before its version 1.
const (
	safeToEvict       = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	scaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	safeToLose        = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
	daemonSetPod      = "cluster-autoscaler.kubernetes.io/daemonset-pod"
	doNotDisrupt      = "karpenter.sh/do-not-disrupt"
	doNotEvict        = "karpenter.sh/do-not-evict"
	doNotConsolidate  = "karpenter.sh/do-not-consolidate"
)

// criticalPriority is the priority of the class system-cluster-critical. No user's class can be as high.
const criticalPriority = 2_000_000_000

// Eviction is what a pod's spec and annotations say about evicting it.
type Eviction struct {
	// unsafe is the value of the annotation safe-to-evict, unless that is "true".
	unsafe string
	// undisturbed names Karpenter's annotation against evictions, if the pod has one. Unless undisturbedFor is zero,
	// it holds only for so long after the pod began.
	undisturbed    string
	undisturbedFor time.Duration

	// Priority orders the pods that wait for a node. Critical is true for the priorities of the system's own pods.
	Priority int32
	Critical bool
	// RunsOnce is true if the pod runs to completion, so that an eviction loses its work.
	RunsOnce bool
	// IgnoresCordon is true if the scheduler may put the pod on a cordoned node.
	IgnoresCordon bool
	// LosesFiles is true if an eviction would lose files that no annotation calls safe to lose.
	LosesFiles bool
	// InlineVolume is true if the pod names a disk or a driver with no claim, so that nothing says which nodes have it.
	InlineVolume bool
}

func evictionOf(pod *corev1.Pod) Eviction {
	spec := &pod.Spec
	e := Eviction{
		RunsOnce:      runsOnce(pod),
		IgnoresCordon: slices.ContainsFunc(spec.Tolerations, toleratesCordon),
		LosesFiles:    losesFiles(pod),
		InlineVolume:  slices.ContainsFunc(spec.Volumes, isInline),
	}
	if spec.Priority != nil {
		e.Priority = *spec.Priority
	}
	e.Critical = e.Priority >= criticalPriority ||
		spec.PriorityClassName == "system-cluster-critical" || spec.PriorityClassName == "system-node-critical"
	// A value that Berth does not know is taken as a wish to be left alone.
	if value := pod.Annotations[safeToEvict]; value != "true" {
		e.unsafe = value
	}
	for _, key := range []string{doNotDisrupt, doNotEvict} {
		if value := pod.Annotations[key]; value != "" && value != "false" {
			e.undisturbed = key
			period, _ := time.ParseDuration(value) // any other value gives zero, which is for ever
			e.undisturbedFor = max(period, 0)
		}
	}
	return e
}

// Protection says which annotation forbids an eviction now, or returns "". It continues the words "the pod".
func (p *Pod) Protection() string {
	// cluster-autoscaler does not look for its annotation on daemons, though Karpenter looks for its own.
	if p.unsafe != "" && !p.Controller.Daemon() {
		return "is annotated safe-to-evict: " + p.unsafe
	}
	expired := p.undisturbedFor > 0 && !p.Began.IsZero() && time.Since(p.Began) > p.undisturbedFor
	if p.undisturbed == "" || expired {
		return ""
	}
	return "is annotated " + strings.TrimPrefix(p.undisturbed, "karpenter.sh/")
}

func runsOnce(pod *corev1.Pod) bool {
	policy := pod.Spec.RestartPolicy
	return policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure
}

func toleratesCordon(t corev1.Toleration) bool {
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	return t.ToleratesTaint(klog.Logger{}, &cordon, true)
}

func losesFiles(pod *corev1.Pod) bool {
	if pod.Annotations[safeToEvict] == "true" {
		return false
	}
	safe := strings.FieldsFunc(pod.Annotations[safeToLose], func(r rune) bool { return r == ',' || r == ' ' })
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		onDisk := v.EmptyDir != nil && !inMemory(v.EmptyDir.Medium)
		return (onDisk || v.HostPath != nil || v.Ephemeral != nil) && !slices.Contains(safe, v.Name)
	})
}

func inMemory(medium corev1.StorageMedium) bool {
	return medium == corev1.StorageMediumMemory ||
		strings.HasPrefix(string(medium), string(corev1.StorageMediumHugePages))
}

//
//nolint:staticcheck // Pods still run with the deprecated kinds of volume.
func isInline(v corev1.Volume) bool {
	cloudDisk := v.AWSElasticBlockStore != nil || v.GCEPersistentDisk != nil || v.AzureDisk != nil || v.Cinder != nil
	otherDisk := v.VsphereVolume != nil || v.PortworxVolume != nil || v.ISCSI != nil || v.FC != nil || v.RBD != nil
	return cloudDisk || otherDisk || v.CSI != nil || v.FlexVolume != nil
}
