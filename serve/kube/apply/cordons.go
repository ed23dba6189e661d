package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/objects"
)

// errOvertaken ends the earlier of two runs. The later one cannot tell it from a run that was killed, and takes over.
var errOvertaken = errors.New("another run of Berth has taken over")

// cordons makes all of a run's changes to nodes. It never lifts a cordon that is not Berth's.
type cordons struct {
	client *kube.Client
	view   *view
	events *events
	// run is this run's name in marks. known has that, and the runs that had left marks before this one began.
	run   string
	known map[string]bool
	// held has the stage of each node that this run has marked.
	held map[string]string
	// unseen has the nodes that were changed, and that the view may not show so yet.
	unseen []string
}

func newCordons(client *kube.Client, v *view, e *events, run string) *cordons {
	c := &cordons{client: client, view: v, events: e, run: run, held: map[string]string{}}
	c.known = map[string]bool{run: true}
	for node := range objects.All[*objects.Node](v.Inventory, objects.Nodes) {
		if node.Mark.Stage != "" {
			c.known[node.Mark.Run] = true
		}
	}
	return c
}

// owns reports whether a mark is this run's, or was left for it by an earlier run.
func (c *cordons) owns(mark objects.Mark) bool { return mark.Stage != "" && c.known[mark.Run] }

// marked returns the nodes whose cordons this run may lift, in the order of their names.
func (c *cordons) marked() []string {
	names := slices.Collect(maps.Keys(c.held))
	for node := range objects.All[*objects.Node](c.view.Inventory, objects.Nodes) {
		if c.owns(node.Mark) {
			names = append(names, node.Key())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// checkUndisturbed returns an error if someone else is changing the cordons, since the run must not fight them.
func (c *cordons) checkUndisturbed() error {
	for node := range objects.All[*objects.Node](c.view.Inventory, objects.Nodes) {
		if node.Mark.Stage != "" && !c.owns(node.Mark) {
			return errOvertaken
		}
		if c.held[node.Key()] != "" && node.Mark.Run != c.run {
			return fmt.Errorf("someone else has changed the cordon of node %s", node.Key())
		}
	}
	return nil
}

// nodePatch is a merge patch. A nil value removes its field.
type nodePatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion,omitempty"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Unschedulable *bool `json:"unschedulable,omitempty"`
	} `json:"spec"`
}

// markPatch sets a cordon and its mark together. The zero mark removes the annotations.
func markPatch(cordoned bool, mark objects.Mark) *nodePatch {
	patch := new(nodePatch)
	patch.Spec.Unschedulable = &cordoned
	patch.Metadata.Annotations = map[string]*string{objects.CordonAnnotation: nil, objects.RunAnnotation: nil}
	if mark.Stage != "" {
		patch.Metadata.Annotations[objects.CordonAnnotation] = &mark.Stage
		patch.Metadata.Annotations[objects.RunAnnotation] = &mark.Run
	}
	return patch
}

func (c *cordons) send(ctx context.Context, name string, patch *nodePatch) (*corev1.Node, error) {
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	node := new(corev1.Node)
	request := c.client.Core.Patch(types.MergePatchType).Resource("nodes").Name(name).Timeout(callPatience)
	return node, request.Body(body).Do(ctx).Into(node)
}

// sendIf patches a node if a condition holds of it at that very moment. A node that has gone is no error.
func (c *cordons) sendIf(
	ctx context.Context, name string, patch *nodePatch, holds func(*corev1.Node) bool,
) (sent bool, err error) {
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := c.send(ctx, name, new(nodePatch)) // an empty patch reads a node, with no right to get one
		if err != nil || !holds(node) {
			return err
		}
		patch.Metadata.ResourceVersion = node.ResourceVersion
		_, err = c.send(ctx, name, patch)
		sent = err == nil
		return err
	})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return sent, err
}

func (c *cordons) ownsCordon(node *corev1.Node) bool { return c.owns(objects.MarkOf(node)) }

// cordon cordons a node and marks it with a stage, unless someone else has cordoned it.
func (c *cordons) cordon(ctx context.Context, name, stage string) error {
	if c.held[name] == stage {
		return nil
	}
	patch := markPatch(true, objects.Mark{Stage: stage, Run: c.run})
	sent, err := c.sendIf(ctx, name, patch, func(node *corev1.Node) bool {
		return !node.Spec.Unschedulable || c.ownsCordon(node)
	})
	if err != nil {
		return fmt.Errorf("cordoning node %s: %w", name, err)
	}
	if !sent {
		return nil
	}
	c.held[name] = stage
	c.unseen = append(c.unseen, name)
	if stage == objects.Freed {
		c.events.onNode(ctx, name, reasonFreed, "it is empty, and stays cordoned")
	} else {
		c.events.onNode(ctx, name, reasonCordoned, "its pods are to move")
	}
	return nil
}

// uncordon lifts a cordon, if it is Berth's. why is for the Event.
func (c *cordons) uncordon(ctx context.Context, name, why string) error {
	sent, err := c.sendIf(ctx, name, markPatch(false, objects.Mark{}), c.ownsCordon)
	if err != nil {
		return fmt.Errorf("uncordoning node %s: %w", name, err)
	}
	delete(c.held, name)
	if sent {
		c.unseen = append(c.unseen, name)
		c.events.onNode(ctx, name, reasonUncordoned, why)
	}
	return nil
}

// handOver takes the mark off a node and leaves it cordoned, so that no later run opens it.
func (c *cordons) handOver(ctx context.Context, name string) error {
	if _, err := c.sendIf(ctx, name, markPatch(true, objects.Mark{}), c.ownsCordon); err != nil {
		return fmt.Errorf("taking the mark off node %s: %w", name, err)
	}
	return nil
}

// expect asks the extender to send a pod to a node. The zero arrival takes the request back.
func (c *cordons) expect(ctx context.Context, name string, arrival objects.Arrival) error {
	if arrival.Controller == "" {
		return c.annotate(ctx, name, objects.ExpectsAnnotation, nil)
	}
	return c.annotate(ctx, name, objects.ExpectsAnnotation, new(arrival.String()))
}

// annotate sets an annotation of a node, or removes it if the value is nil. A node that has gone is no error.
func (c *cordons) annotate(ctx context.Context, name, key string, value *string) error {
	patch := new(nodePatch)
	patch.Metadata.Annotations = map[string]*string{key: value}
	if _, err := c.send(ctx, name, patch); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("annotating node %s: %w", name, err)
	}
	return nil
}

// awaitSeen waits until the view shows the cordons as they were set. By then the scheduler has seen them too.
// If someone has changed one meanwhile, the wait runs out, and checkUndisturbed says so.
func (c *cordons) awaitSeen(ctx context.Context) {
	c.view.await(ctx, callPatience, func() bool {
		c.unseen = slices.DeleteFunc(c.unseen, c.seen)
		return len(c.unseen) == 0
	})
	c.unseen = nil
}

func (c *cordons) seen(name string) bool {
	node := c.view.Node(name)
	switch {
	case node == nil, node.Mark.Stage != "" && !c.owns(node.Mark):
		return true
	case c.held[name] != "":
		return node.Mark == objects.Mark{Stage: c.held[name], Run: c.run}
	}
	// Kubernetes taints a cordoned node, and takes the taint off a moment after the cordon.
	isCordon := func(t cluster.Taint) bool { return t.Key == corev1.TaintNodeUnschedulable }
	return !node.Cordoned && !slices.ContainsFunc(node.Taints, isCordon)
}
