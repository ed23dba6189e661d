// Package apply carries out plans on a live Kubernetes cluster.
//
// A run plans, makes the cordons match the plan, and evicts the plan's pods. That is one round. After a surprise it
// starts another, from what really happened. All that the next run needs to know is marked on the nodes, so a run may
// be killed at any moment.
package apply

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/drain"
	"github.com/berth/berth/serve/kube/objects"
)

// Config is what a run needs.
type Config struct {
	Client  *kube.Client
	Advisor *advisor.Advisor
	// Request says what to plan for, and has no State. Its move budget is for the whole run.
	Request advisor.PlanRequest
	// Options is what every plan is told. A run adds what it has learned.
	Options drain.Options
	// Surge moves a Deployment's only pod by a rollout, which starts the new pod before it stops the old one.
	Surge bool
	// Measure, if not nil, is asked before each plan what the pods use.
	Measure func(context.Context) (map[string]drain.Use, error)
	// MaxDraining bounds the nodes that are cordoned and not yet empty. Zero is no bound.
	MaxDraining int
	// Rest is how long a pod that has been moved stays where it is, even in later runs.
	Rest time.Duration
	// Halt, if not nil, is asked often. Once it gives a reason, the run finishes the moves under way and ends.
	Halt func() (why string)
	// Timeout is how long a replacement has to become ready, and how long a move waits for its disruption budget.
	// Zero means DefaultTimeout.
	Timeout time.Duration
	// Planned, if not nil, is given the first plan before anything changes. An error from it ends the run.
	Planned func(drain.Snapshot, *advisor.PlanResult) error
	// Log may be nil, for the default logger.
	Log *slog.Logger
}

// DefaultTimeout is the Timeout of a Config that sets none.
const DefaultTimeout = 5 * time.Minute

// Outcome is what a run really did.
type Outcome struct {
	// Plans counts the plans that it made, and Evicted the pods that it moved.
	Plans, Evicted int
	// Hits counts the replacements that landed where a plan said, and Misses those that landed elsewhere.
	Hits, Misses int
	// Freed is the nodes that it leaves empty and cordoned, in the order of their names.
	Freed []string
	// Reopened counts the freed nodes that it uncordoned for waiting pods.
	Reopened int
	// Before is the cluster as its first plan saw it.
	Before drain.Bill
}

// maxFruitlessRounds ends a run whose plans are always out of date before their first move.
const maxFruitlessRounds = 10

// run is the progress of one call of Run.
type run struct {
	Config
	view    *view
	cordons *cordons
	events  *events
	outcome Outcome

	// original has the pods that were on a node at the start. Only they may move, and so the run ends.
	original map[types.UID]bool
	// failedChecks counts, by controller, the moves that a new plan asked for and that could not be made.
	failedChecks map[types.UID]int
	// moved has the replacements that have landed, by node, since the view may not yet show them as such.
	moved map[string][]string
	// spent has the keys of the disruption budgets that the run's evictions have drawn on.
	spent []string
	// window is how many moves may be under way at once.
	window int
	// moves is those of the latest plan.
	moves []*move
}

// Run plans and moves pods until a plan has been carried out to its end. Even after an error, or when ctx ends, it
// uncordons the nodes that it has not emptied, and the outcome is valid.
func (c Config) Run(ctx context.Context) (Outcome, error) {
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	v, err := follow(watching, c.Client, cmp.Or(c.Log, slog.Default()))
	if err != nil {
		return Outcome{}, err
	}
	return c.runOn(ctx, v)
}

func (c Config) runOn(ctx context.Context, v *view) (Outcome, error) {
	r := newRun(c, v)
	for pod := range objects.All[*objects.Pod](v.Inventory, objects.Pods) {
		r.original[pod.UID] = pod.Node != ""
	}
	first, err := r.newRound(ctx)
	if err != nil {
		return Outcome{}, err // with no plan to go by, it leaves even an earlier run's marks as they are
	}
	err = r.playRounds(ctx, first)
	err = errors.Join(err, r.settle(ctx))
	return r.outcome, err
}

func newRun(c Config, v *view) *run {
	c.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	c.Log = cmp.Or(c.Log, slog.Default())
	r := &run{
		Config:       c,
		view:         v,
		events:       &events{client: c.Client, log: c.Log},
		original:     map[types.UID]bool{},
		failedChecks: map[types.UID]int{},
		moved:        map[string][]string{},
		window:       1,
	}
	r.cordons = newCordons(c.Client, v, r.events, rand.Text())
	return r
}

// halted returns why the run should end early, or "".
func (r *run) halted() string {
	if r.Halt == nil {
		return ""
	}
	return r.Halt()
}

func (r *run) playRounds(ctx context.Context, current *round) error {
	for fruitless := 1; ; fruitless++ {
		evicted := r.outcome.Evicted
		if err := current.play(ctx); err != nil || current.surprise == "" || r.halted() != "" {
			return err
		}
		if r.outcome.Evicted > evicted {
			fruitless = 0
		}
		if fruitless == maxFruitlessRounds {
			return fmt.Errorf("the cluster keeps changing: %d plans in a row moved no pod, the last because %s",
				fruitless, current.surprise)
		}
		r.Log.Info("planning again", "because", current.surprise)
		next, err := r.newRound(ctx)
		if err != nil {
			return err
		}
		current = next
	}
}
