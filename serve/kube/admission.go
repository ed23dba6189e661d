package kube

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

// AdmissionConfig names the scheduler that new pods are sent to, and the Lease that shows it to be alive.
// The zero value sends no pod anywhere.
type AdmissionConfig struct {
	Scheduler string
	Lease     LeaseName
}

// Admission is a mutating webhook. It never refuses a pod, and leaves pods alone unless their scheduler is alive.
type Admission struct {
	AdmissionConfig
	client *Client
	alive  atomic.Bool
}

// NewAdmission returns a webhook that has contacted nothing. The client may be nil if the config is zero.
func NewAdmission(config AdmissionConfig, client *Client) (*Admission, error) {
	if config != (AdmissionConfig{}) && (config.Scheduler == "" || config.Lease.Name == "" || client == nil) {
		return nil, errors.New("--admit-to-scheduler and --scheduler-lease need each other, and a cluster")
	}
	return &Admission{AdmissionConfig: config, client: client}, nil
}

// Run follows the scheduler's Lease until ctx ends.
func (a *Admission) Run(ctx context.Context) {
	if a.Scheduler == "" {
		return
	}
	lease := a.client.Lease(a.Lease)
	wait.UntilWithContext(ctx, func(ctx context.Context) { a.alive.Store(lease.Alive(ctx)) }, LeaseLookEvery)
}

// admitted is the little that the webhook reads of a request.
type admitted struct {
	UID    types.UID `json:"uid"`
	Object struct {
		Metadata struct {
			Owners []struct{ Kind string } `json:"ownerReferences"`
		} `json:"metadata"`
		Spec struct{ SchedulerName, NodeName string } `json:"spec"`
	} `json:"object"`
}

// isForAnyScheduler reports whether the pod has yet to be placed, and has asked for no scheduler in particular.
func (r *admitted) isForAnyScheduler() bool {
	spec := r.Object.Spec
	isDaemon := slices.Contains(r.Object.Metadata.Owners, struct{ Kind string }{"DaemonSet"})
	return spec.SchedulerName == corev1.DefaultSchedulerName && spec.NodeName == "" && !isDaemon
}

// Review answers an AdmissionReview.
func (a *Admission) Review(body io.Reader) (*admissionv1.AdmissionReview, error) {
	var review struct{ Request admitted }
	if err := json.NewDecoder(body).Decode(&review); err != nil {
		return nil, err
	}
	reply := &admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Response: &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true},
	}
	if !a.alive.Load() || !review.Request.isForAnyScheduler() {
		return reply, nil
	}
	patch, err := json.Marshal([]map[string]string{{"op": "add", "path": "/spec/schedulerName", "value": a.Scheduler}})
	reply.Response.Patch = patch
	reply.Response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	return reply, err
}
