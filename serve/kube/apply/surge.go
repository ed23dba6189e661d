package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/rest"

	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/objects"
)

// movedAtAnnotation goes into a Deployment's template to start a rollout, as kubectl rollout restart does it.
// Kubernetes then finishes the move, even if Berth is killed.
const movedAtAnnotation = "berth/moved-at"

const appsPath = "/apis/apps/v1"

// surging returns the Deployments that have one pod and would start another before they stop it, by namespace and name.
func surging(ctx context.Context, client *kube.Client) (map[string]bool, error) {
	const pageSize = "500"
	found := map[string]bool{}
	for next := ""; ; {
		var page appsv1.DeploymentList
		request := client.Core.Get().AbsPath(appsPath).Resource("deployments")
		if err := kube.Call(ctx, request.Param("limit", pageSize).Param("continue", next), &page); err != nil {
			return nil, fmt.Errorf("listing deployments, for --surge: %w", err)
		}
		for i := range page.Items {
			if d := &page.Items[i]; surges(d) {
				found[d.Namespace+"/"+d.Name] = true
			}
		}
		next = page.Continue
		if next == "" {
			return found, nil
		}
	}
}

// surges reports whether a Deployment of one pod is at rest, and keeps that pod available during a rollout.
func surges(d *appsv1.Deployment) bool {
	rolling, status := d.Spec.Strategy.RollingUpdate, &d.Status
	if rolling == nil || d.Spec.Paused || d.Spec.Replicas == nil || *d.Spec.Replicas != 1 {
		return false
	}
	// Kubernetes rounds the first of these up, and the second down.
	extra, extraErr := intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, 1, true)
	down, downErr := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, 1, false)
	atRest := status.ObservedGeneration == d.Generation &&
		status.Replicas == 1 && status.UpdatedReplicas == 1 && status.AvailableReplicas == 1
	return extraErr == nil && downErr == nil && extra > 0 && down == 0 && atRest
}

// surge starts a rollout of a move's Deployment, unless that has changed since the plan.
func (r *round) surge(ctx context.Context, m *move) error {
	name := m.pod.Workload[len(m.pod.Namespace())+len("/"):]
	address := func(request *rest.Request) *rest.Request {
		return request.AbsPath(appsPath).Namespace(m.pod.Namespace()).Resource("deployments").Name(name)
	}
	var deployment appsv1.Deployment
	if err := kube.Call(ctx, address(r.Client.Core.Get()), &deployment); err != nil {
		return fmt.Errorf("reading its Deployment: %w", err)
	}
	if !surges(&deployment) {
		return r.giveWay(ctx, m, "its Deployment has changed")
	}
	stamp := metav1.ObjectMeta{Annotations: map[string]string{movedAtAnnotation: time.Now().Format(time.RFC3339)}}
	patch, err := json.Marshal(map[string]any{
		"metadata": metav1.ObjectMeta{ResourceVersion: deployment.ResourceVersion},
		"spec":     map[string]any{"template": map[string]any{"metadata": stamp}},
	})
	if err != nil {
		return err
	}
	if err := kube.Call(ctx, address(r.Client.Core.Patch(types.MergePatchType)).Body(patch), &deployment); err != nil {
		return fmt.Errorf("starting a rollout of its Deployment: %w", err)
	}
	r.begin(ctx, m, reasonRolledOut)
	return nil
}

// maker is what the extender knows a move's replacement by. A rollout makes a new controller.
func (m *move) maker() types.UID {
	if m.surges {
		return types.UID(m.pod.Workload)
	}
	return m.service
}

// stillServes reports whether a rollout has yet to stop a move's pod.
func (r *round) stillServes(m *move) bool {
	return m.surges && r.view.replicas[m.service][m.pod.Key()] != nil
}

// successors returns the live pods of another ReplicaSet of a pod's Deployment, by their keys.
func (v *view) successors(old *objects.Pod) map[string]*objects.Pod {
	for controller, family := range v.replicas {
		for _, pod := range family {
			if controller != old.Controller.UID && pod.Workload == old.Workload && pod.Controller.Kind == "ReplicaSet" {
				return family
			}
			break // one pod speaks for its family
		}
	}
	return nil
}
