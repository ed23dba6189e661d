// Package drain plans which Kubernetes nodes to free, and carries such a plan out.
package drain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/objects"
)

// Snapshot is a cluster at one moment. It is not safe for concurrent use.
type Snapshot struct {
	*objects.Inventory
	// saved is true if it was read from a list, and not from the cluster itself.
	saved bool
}

// Of returns the snapshot of some objects.
func Of(all []objects.Object) Snapshot { return Snapshot{Inventory: objects.NewInventory(all...)} }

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

func byKey[T objects.Object](a, b T) int { return strings.Compare(a.Key(), b.Key()) }

// sorted returns the objects of a kind in the order of their keys.
func sorted[T objects.Object](s Snapshot, kind *objects.Kind) []T {
	return slices.SortedFunc(objects.All[T](s.Inventory, kind), byKey)
}
