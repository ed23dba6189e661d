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

	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/objects"
)

// Applier carries out a plan that was made from a snapshot.
type Applier struct {
	Client *kube.Client
	// Timeout is how long each replacement has to become ready.
	Timeout time.Duration
	Log     *slog.Logger
}

// attempt is the progress of one plan.
type attempt struct {
	Applier
	plan     *advisor.PlanResult
	cordoned []string
	// left counts the pods still to be evicted from each node.
	left map[string]int
	// starved is true while an evicted pod has no ready replacement.
	starved bool
}

// Apply cordons every node to be freed, then evicts one pod at a time and waits for its replacement.
// It stops at the first surprise or when ctx ends, and uncordons the nodes that it has not emptied.
func (a Applier) Apply(ctx context.Context, s Snapshot, plan *advisor.PlanResult) error {
	run := &attempt{Applier: a, plan: plan, left: map[string]int{}}
	for _, m := range plan.Moves {
		run.left[m.From]++
	}
	err := run.drain(ctx, s)
	return errors.Join(err, run.settle(ctx))
}

func (a *attempt) drain(ctx context.Context, s Snapshot) error {
	for _, name := range a.plan.Freed {
		if s.Node(name).Cordoned {
			continue
		}
		a.cordoned = append(a.cordoned, name) // first, since a call that seems to fail may have worked
		a.Log.Info("cordoning", "node", name)
		if err := a.setUnschedulable(ctx, name, true); err != nil {
			return err
		}
	}
	pods := map[string]*objects.Pod{}
	for pod := range objects.All[*objects.Pod](s.Inventory, objects.Pods) {
		pods[pod.QualifiedName()] = pod
	}
	for _, m := range a.plan.Moves {
		if err := a.move(ctx, pods[m.Task]); err != nil {
			return fmt.Errorf("stopped at pod %s: %w", m.Task, err)
		}
	}
	return nil
}

func (a *attempt) setUnschedulable(ctx context.Context, node string, closed bool) error {
	patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, closed)
	request := a.Client.Core.Patch(types.MergePatchType).Resource("nodes").Name(node).Body(patch)
	if err := request.Do(ctx).Error(); err != nil {
		return fmt.Errorf("setting unschedulable to %t on node %s: %w", closed, node, err)
	}
	return nil
}

// settle uncordons the nodes that still have pods to run. After a surprise that is those with moves
// left; but a pod may also have landed on a node just before it was cordoned.
func (a *attempt) settle(ctx context.Context) error {
	stopped := ctx.Err() != nil || slices.ContainsFunc(a.cordoned, func(node string) bool { return a.left[node] > 0 })
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	pods, listErr := a.livePods(ctx, "")
	occupied := map[string]struct{}{}
	for _, pod := range pods {
		occupied[pod.Node] = struct{}{}
	}
	_, pending := occupied[""]
	// A replacement that found no node needs the room of all of them.
	needsAll := listErr != nil || pending && a.starved
	faults := []error{listErr}
	for _, node := range a.cordoned {
		_, inUse := occupied[node]
		if a.left[node] > 0 || inUse || needsAll {
			a.Log.Info("uncordoning", "node", node)
			faults = append(faults, a.setUnschedulable(ctx, node, false))
		}
		if inUse && !stopped {
			faults = append(faults,
				fmt.Errorf("node %s has gained a pod since the plan was made, and stays in use", node))
		}
	}
	return errors.Join(faults...)
}

// move evicts a pod, and waits until its controller has a new pod that is ready.
func (a *attempt) move(ctx context.Context, pod *objects.Pod) error {
	before, err := a.siblings(ctx, pod)
	if err != nil {
		return err
	}
	if before[pod.UID] == nil {
		return errors.New("it has gone since the plan was made")
	}
	if err := a.evict(ctx, pod); err != nil {
		return fmt.Errorf("the eviction was refused: %w", err)
	}
	a.left[pod.Node]--
	const pollEvery = 250 * time.Millisecond
	err = wait.PollUntilContextTimeout(ctx, pollEvery, a.Timeout, true, func(context.Context) (bool, error) {
		return a.replaced(ctx, pod, before) // with the poll's deadline, the last look would fail and not time out
	})
	a.starved = err != nil
	if wait.Interrupted(err) && ctx.Err() == nil {
		return fmt.Errorf("no replacement became ready in %s", a.Timeout)
	}
	return err
}

func (a *attempt) evict(ctx context.Context, pod *objects.Pod) error {
	a.Log.Info("evicting", "pod", pod.QualifiedName(), "node", pod.Node)
	body, err := json.Marshal(&policyv1.Eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
		ObjectMeta:    metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace()},
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
	})
	if err != nil {
		return err
	}
	request := a.Client.Core.Post().Namespace(pod.Namespace()).Resource("pods").Name(pod.Name).SubResource("eviction")
	return request.MaxRetries(0).Body(body).Do(ctx).Error()
}

// replaced reports whether an evicted pod's controller has a ready pod that it did not have before.
func (a *attempt) replaced(ctx context.Context, pod *objects.Pod, before map[types.UID]*objects.Pod) (bool, error) {
	now, err := a.siblings(ctx, pod)
	for _, sibling := range now {
		switch {
		case before[sibling.UID] != nil:
		case slices.Contains(a.plan.Freed, sibling.Node):
			return false, fmt.Errorf("its replacement %s went to %s, which is being freed", sibling.Name, sibling.Node)
		case sibling.Ready == corev1.ConditionTrue:
			return true, nil
		}
	}
	return false, err
}

// siblings returns the live pods of a pod's controller.
func (a *attempt) siblings(ctx context.Context, pod *objects.Pod) (map[types.UID]*objects.Pod, error) {
	pods, err := a.livePods(ctx, pod.Namespace())
	siblings := map[types.UID]*objects.Pod{}
	for _, other := range pods {
		if other.Controller.UID == pod.Controller.UID {
			siblings[other.UID] = other
		}
	}
	return siblings, err
}

// livePods lists the pods of a namespace, or of all for "", that are neither daemons nor on their way out.
func (a *attempt) livePods(ctx context.Context, namespace string) (live []*objects.Pod, err error) {
	all, err := a.Client.List(ctx, objects.Pods, namespace)
	for _, object := range all {
		if pod := object.(*objects.Pod); !pod.Constraints.Terminating && !pod.Finished && !pod.Controller.Daemon() {
			live = append(live, pod)
		}
	}
	return live, err
}
