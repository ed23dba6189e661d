// Package drain plans which Kubernetes nodes to free, and carries such a plan out.
package drain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-faster/jx"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/berth/berth/internal/kubelist"
	"github.com/berth/berth/serve/kube"
)

// Snapshot is a cluster at one moment.
type Snapshot struct {
	Nodes   []*corev1.Node
	Pods    []*corev1.Pod
	Budgets []*policyv1.PodDisruptionBudget
}

// Take reads a live cluster. It changes nothing.
func Take(ctx context.Context, c *kube.Client) (*Snapshot, error) {
	s := new(Snapshot)
	err := errors.Join(
		kube.List(ctx, c, c.Core, "nodes", "", func(n *corev1.Node) { s.Nodes = append(s.Nodes, n) }),
		kube.List(ctx, c, c.Core, "pods", "", func(p *corev1.Pod) { s.Pods = append(s.Pods, p) }),
		kube.List(ctx, c, c.Policy, "poddisruptionbudgets", "", func(b *policyv1.PodDisruptionBudget) { s.Budgets = append(s.Budgets, b) }))
	return s, err
}

// IsList reports whether a document is a list of Kubernetes objects.
func IsList(document []byte) (found bool) {
	_ = jx.DecodeBytes(document).ObjBytes(func(d *jx.Decoder, key []byte) error {
		if found = string(key) == "items"; found || string(key) == "hosts" {
			return errors.New("that settles it")
		}
		return d.Skip()
	})
	return found
}

// Parse reads the output of kubectl get nodes,pods,pdb -A -o json.
func Parse(document []byte) (*Snapshot, error) {
	s := new(Snapshot)
	err := kubelist.Each(document, func(kind string, item []byte) error {
		switch kind {
		case "Node":
			return decode(item, &s.Nodes)
		case "Pod":
			return decode(item, &s.Pods)
		case "PodDisruptionBudget":
			return decode(item, &s.Budgets)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the list of Kubernetes objects: %w", err)
	case len(s.Nodes) == 0 || len(s.Pods) == 0: // with no pods every node would look free
		return nil, fmt.Errorf("the list has %d nodes and %d pods: make it with kubectl get nodes,pods,pdb -A -o json", len(s.Nodes), len(s.Pods))
	}
	return s, nil
}

func decode[T any](item []byte, list *[]*T) error {
	*list = append(*list, new(T))
	return json.Unmarshal(item, (*list)[len(*list)-1])
}
