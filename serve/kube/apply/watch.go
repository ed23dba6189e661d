package apply

import (
	"context"
	"errors"
	"time"

	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/drain"
)

// Watch is a view of the cluster that serves one run after another. Only its Sink is safe for concurrent use.
type Watch struct{ view *view }

// NewWatch returns an empty view. current reports whether what feeds its Sink is connected.
func NewWatch(current func() bool) *Watch {
	v := newView()
	v.current = current
	v.lasts = true
	return &Watch{v}
}

// Sink takes the cluster's changes, and keeps them until the next look.
func (w *Watch) Sink() kube.Sink { return &w.view.inbox }

// CatchUp brings the view up to date. A run does so too.
func (w *Watch) CatchUp() { w.view.catchUp() }

// Snapshot is valid until the view next catches up.
func (w *Watch) Snapshot() drain.Snapshot { return drain.Snapshot{Inventory: w.view.Inventory} }

// Pending returns the name of a pod that has found no node and has waited for less than some time, or "".
func (w *Watch) Pending(within time.Duration) (name string) {
	for key := range w.view.unboundSince {
		if w.view.stuck(key) && w.view.unboundFor(key) < within {
			name = max(name, w.view.Pod(key).QualifiedName())
		}
	}
	return name
}

// Run is Config.Run on this view.
func (w *Watch) Run(ctx context.Context, c Config) (Outcome, error) { return c.runOn(ctx, w.view) }

// Tidy ends what a killed run has begun: it uncordons the nodes that still have pods, and takes back the steering.
func (w *Watch) Tidy(ctx context.Context, c Config) error {
	r := newRun(c, w.view)
	w.view.awaitScheduler(ctx)
	err := errors.Join(r.clearSteering(ctx), r.settle(ctx))
	r.cordons.awaitSeen(ctx)
	return err
}

// OpenForWaiting uncordons the freed nodes that pending pods need. It is quick when there is nothing new to try.
func (w *Watch) OpenForWaiting(ctx context.Context, c Config) (Outcome, error) {
	if !w.view.needsHelp() {
		return Outcome{}, nil
	}
	r := newRun(c, w.view)
	err := r.openForWaiting(ctx)
	return r.outcome, err
}
