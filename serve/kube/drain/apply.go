package drain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve/kube"
)

// Applier carries out a plan that was made from a snapshot.
type Applier struct {
	Client *kube.Client
	// Timeout is how long each replacement has to become ready.
	Timeout time.Duration
	Log     *slog.Logger

	// starved is true while an evicted pod has no ready replacement.
	starved bool
}

// Apply cordons every node to be freed, then evicts one pod at a time and waits for its replacement.
// It stops at the first surprise or when ctx ends, and uncordons the nodes that it has not emptied.
func (a *Applier) Apply(ctx context.Context, s *Snapshot, plan *api.PlanReply) (err error) {
	pods, left := map[string]*corev1.Pod{}, map[string]int{}
	for _, pod := range s.Pods {
		pods[podName(pod)] = pod
	}
	for _, m := range plan.Moves {
		left[m.From]++
	}
	var cordoned []string
	defer func() { err = errors.Join(err, a.settle(ctx, cordoned, left)) }()
	for _, node := range s.Nodes {
		if slices.Contains(plan.FreedHosts, node.Name) && !node.Spec.Unschedulable {
			cordoned = append(cordoned, node.Name) // first, since a call that seems to fail may have worked
			if err := a.cordon(ctx, node.Name, true); err != nil {
				return err
			}
		}
	}
	for _, m := range plan.Moves {
		if err := a.move(ctx, pods[m.Task], plan.FreedHosts, func() { left[m.From]-- }); err != nil {
			return fmt.Errorf("stopped at pod %s: %w", m.Task, err)
		}
	}
	return nil
}

func (a *Applier) cordon(ctx context.Context, node string, closed bool) error {
	a.Log.Info(map[bool]string{true: "cordoning", false: "uncordoning"}[closed], "node", node)
	patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, closed)
	if err := a.Client.Core.Patch(types.MergePatchType).Resource("nodes").Name(node).Body(patch).Do(ctx).Error(); err != nil {
		return fmt.Errorf("setting unschedulable to %t on node %s: %w", closed, node, err)
	}
	return nil
}

// settle uncordons the nodes that still have pods to run. After a surprise that is those with moves
// left; but a pod may also have landed on a node just before it was cordoned.
func (a *Applier) settle(ctx context.Context, cordoned []string, left map[string]int) (faults error) {
	stopped := ctx.Err() != nil || slices.ContainsFunc(cordoned, func(node string) bool { return left[node] > 0 })
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	occupied := map[string]bool{}
	faults = kube.List(ctx, a.Client, a.Client.Core, "pods", "", func(pod *corev1.Pod) {
		if pod.DeletionTimestamp == nil && !kube.Finished(pod) && !kube.IsDaemon(pod) {
			occupied[pod.Spec.NodeName] = true
		}
	})
	for _, node := range cordoned {
		// A replacement that found no node needs the room of all of them.
		if left[node] > 0 || occupied[node] || faults != nil || occupied[""] && a.starved {
			faults = errors.Join(faults, a.cordon(ctx, node, false))
			if !stopped && occupied[node] {
				faults = errors.Join(faults, fmt.Errorf("node %s has gained a pod since the plan was made, and stays in use", node))
			}
		}
	}
	return faults
}

// move evicts a pod, calls evicted, and waits until its controller has a new pod that is ready.
func (a *Applier) move(ctx context.Context, pod *corev1.Pod, freed []string, evicted func()) error {
	before, err := a.siblings(ctx, pod)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(before, func(p *corev1.Pod) bool { return p.UID == pod.UID }) {
		return errors.New("it has gone since the plan was made")
	}
	a.Log.Info("evicting", "pod", podName(pod), "node", pod.Spec.NodeName)
	eviction := &policyv1.Eviction{TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}, DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID))}
	body, err := json.Marshal(eviction)
	if err != nil {
		return err
	}
	if err := a.Client.Core.Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").MaxRetries(0).Body(body).Do(ctx).Error(); err != nil {
		return fmt.Errorf("the eviction was refused: %w", err)
	}
	evicted()
	a.starved = true
	err = wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, a.Timeout, true, func(ctx context.Context) (bool, error) {
		now, err := a.siblings(ctx, pod)
		for _, p := range now {
			if slices.ContainsFunc(before, func(old *corev1.Pod) bool { return old.UID == p.UID }) {
				continue
			} else if slices.Contains(freed, p.Spec.NodeName) {
				return false, fmt.Errorf("its replacement %s went to %s, which is being freed", p.Name, p.Spec.NodeName)
			} else if condition(p, corev1.ConditionTrue) {
				return true, nil
			}
		}
		return false, err
	})
	if a.starved = err != nil; wait.Interrupted(err) && ctx.Err() == nil {
		return fmt.Errorf("no replacement became ready in %s", a.Timeout)
	}
	return err
}

// siblings lists the live pods of a pod's controller.
func (a *Applier) siblings(ctx context.Context, pod *corev1.Pod) (list []*corev1.Pod, err error) {
	owner := metav1.GetControllerOfNoCopy(pod).UID
	err = kube.List(ctx, a.Client, a.Client.Core, "pods", pod.Namespace, func(p *corev1.Pod) {
		if other := metav1.GetControllerOfNoCopy(p); other != nil && other.UID == owner && p.DeletionTimestamp == nil && !kube.Finished(p) {
			list = append(list, p)
		}
	})
	return list, err
}
