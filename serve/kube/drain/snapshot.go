// Package drain plans which Kubernetes nodes to free, and carries such a plan out.
package drain

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-faster/jx"

	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/objects"
)

// Snapshot is a cluster at one moment. It is not safe for concurrent use.
type Snapshot struct{ *objects.Inventory }

// Of returns the snapshot of some objects.
func Of(all []objects.Object) Snapshot { return Snapshot{objects.NewInventory(all...)} }

// Take reads a live cluster. It changes nothing.
func Take(ctx context.Context, c *kube.Client) (Snapshot, error) {
	s := Of(nil)
	for _, kind := range objects.Kinds {
		all, err := c.List(ctx, kind, "")
		// A plan that ignored disruption budgets would be wrong. Without the other kinds, some pods only stay.
		if kube.Unreadable(err) && kind.Optional() && kind != objects.Budgets {
			continue
		}
		if err != nil {
			return s, fmt.Errorf("listing %s: %w", kind.Resource, err)
		}
		s.Reset(kind, all)
	}
	return s, nil
}

// IsList reports whether a document is a list of Kubernetes objects, and not a request.
func IsList(document []byte) (found bool) {
	settled := errors.New("one of the two keys was found")
	_ = jx.DecodeBytes(document).ObjBytes(func(d *jx.Decoder, key []byte) error {
		found = string(key) == "items"
		if found || string(key) == "hosts" {
			return settled
		}
		return d.Skip()
	})
	return found
}

// Parse reads the output of kubectl get nodes,pods,pdb -A -o json.
func Parse(document []byte, converter *objects.Converter) (Snapshot, error) {
	all, err := converter.ReadList(document)
	if err != nil {
		return Snapshot{}, fmt.Errorf("reading the list of Kubernetes objects: %w", err)
	}
	counts := map[*objects.Kind]int{}
	for _, object := range all {
		counts[object.Kind()]++
	}
	if counts[objects.Nodes] == 0 || counts[objects.Pods] == 0 { // with no pods, every node would look free
		return Snapshot{}, fmt.Errorf("the list has %d nodes and %d pods: make it with %s",
			counts[objects.Nodes], counts[objects.Pods], "kubectl get nodes,pods,pdb -A -o json")
	}
	return Of(all), nil
}
