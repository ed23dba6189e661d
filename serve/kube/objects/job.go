package objects

import (
	"math"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Job is the summary of a Job: what the eviction of one of its pods would do to it. Its key is its UID.
type Job struct {
	identity
	// Fatal is true if its pod failure policy may end it, or one of its indexes, at an eviction.
	Fatal bool
	// HasDeadline is true if it fails unless it ends in time.
	HasDeadline bool
	// Retries is how many more of its pods may be evicted before it fails. RetriesPerIndex is how many may be in all
	// for one index. Each is math.MaxInt32 if there is no limit.
	Retries, RetriesPerIndex int
}

// Job returns the Job with a UID, or nil.
func (inv *Inventory) Job(uid types.UID) *Job { return find[*Job](inv, Jobs, string(uid)) }

// The exit codes of a container that is ended by SIGKILL and by SIGTERM.
const (
	exitKilled     = 137
	exitTerminated = 143
)

func summariseJob(from *batchv1.Job) *Job {
	const defaultBackoffLimit = 6
	spec := &from.Spec
	job := &Job{
		identity:        identity{Jobs, string(from.UID)},
		HasDeadline:     spec.ActiveDeadlineSeconds != nil,
		Retries:         math.MaxInt32,
		RetriesPerIndex: math.MaxInt32,
	}
	actions := []batchv1.PodFailurePolicyAction{
		actionOnEviction(spec.PodFailurePolicy, exitKilled),
		actionOnEviction(spec.PodFailurePolicy, exitTerminated),
	}
	job.Fatal = slices.Contains(actions, batchv1.PodFailurePolicyActionFailJob) ||
		slices.Contains(actions, batchv1.PodFailurePolicyActionFailIndex)
	if !slices.Contains(actions, batchv1.PodFailurePolicyActionCount) {
		return job
	}

	failed := int(from.Status.Failed)
	if uncounted := from.Status.UncountedTerminatedPods; uncounted != nil {
		failed += len(uncounted.Failed)
	}
	if spec.BackoffLimitPerIndex != nil {
		job.RetriesPerIndex = int(*spec.BackoffLimitPerIndex)
	}
	if spec.BackoffLimit != nil {
		job.Retries = int(*spec.BackoffLimit) - failed
	} else if spec.BackoffLimitPerIndex == nil {
		job.Retries = defaultBackoffLimit - failed
	}
	return job
}

// actionOnEviction returns the action of the first rule that an evicted pod meets, if it ends with an exit code.
func actionOnEviction(policy *batchv1.PodFailurePolicy, exitCode int32) batchv1.PodFailurePolicyAction {
	if policy == nil {
		return batchv1.PodFailurePolicyActionCount
	}
	evicted := func(pattern batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
		wantsTrue := pattern.Status == "" || pattern.Status == corev1.ConditionTrue
		return pattern.Type == corev1.DisruptionTarget && wantsTrue
	}
	for _, rule := range policy.Rules {
		if slices.ContainsFunc(rule.OnPodConditions, evicted) || matchesExit(rule.OnExitCodes, exitCode) {
			return rule.Action
		}
	}
	return batchv1.PodFailurePolicyActionCount
}

func matchesExit(codes *batchv1.PodFailurePolicyOnExitCodesRequirement, exitCode int32) bool {
	if codes == nil {
		return false
	}
	listed := slices.Contains(codes.Values, exitCode)
	if codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpNotIn {
		return !listed
	}
	return listed
}
