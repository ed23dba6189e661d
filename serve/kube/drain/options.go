package drain

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/env/cluster"
)

// The reasons for which a pod stays that an operator may waive.
const (
	soleReplicas     = "sole-replicas"
	kubeSystem       = "kube-system"
	localStorage     = "local-storage"
	jobs             = "jobs"
	otherControllers = "other-controllers"
)

// Allowances lists those reasons.
var Allowances = []string{soleReplicas, kubeSystem, localStorage, jobs, otherControllers}

// Options is what the caller of a plan knows and the snapshot does not. The zero value is the most careful.
type Options struct {
	// Allow is some of Allowances.
	Allow []string
	// Pins has further pods that must stay, each with a reason that continues the words "the pod".
	Pins map[types.UID]string
	// Open names cordoned nodes to treat as if they were not, such as those that the caller has cordoned itself.
	Open []string
	// Spent has the keys of the disruption budgets that the caller's own evictions have drawn on. They will refill,
	// so they keep no pod in place by allowing nothing now.
	Spent []string
	// Expected has the nodes that some waiting pods are being steered to. Their room is kept there.
	Expected map[types.UID]string
	// Lifetimes has how long some pods are expected to run, from their start. It is by the pod's key.
	Lifetimes map[string]cluster.Lifetime
	// MinNodeAge is how old a node must be before it is freed.
	MinNodeAge time.Duration
	// Surging has the Deployments that can start a second pod before their only one stops, by namespace and name.
	Surging map[string]bool
	// Use is what pods were measured to use, by namespace and name.
	Use map[string]Use
}

// CheckAllowances returns an error unless each name is one of Allowances.
func CheckAllowances(allow []string) error {
	for _, allowance := range allow {
		if !slices.Contains(Allowances, allowance) {
			return fmt.Errorf("--allow %q is not one of %q", allowance, Allowances)
		}
	}
	return nil
}
