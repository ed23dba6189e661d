// Package repack keeps a watched Kubernetes cluster packed, round after round. It says when to act, and the package
// apply does the acting. In shadow mode it changes nothing, and works out what Berth would have saved.
package repack

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/apply"
	"github.com/berth/berth/serve/kube/objects"
)

// Config is a loop's settings.
type Config struct {
	// Wanted turns repacking on. In shadow mode it makes no difference.
	Wanted bool
	// Every is the pause between two rounds. Zero means DefaultEvery.
	Every   time.Duration
	Windows Windows
	// Lease, unless it is zero, elects one of several replicas.
	Lease kube.LeaseName
	// Policy is the one whose advice shadow mode imagines.
	Policy string
	// Run is what each round does. The loop sets its Client and its Halt.
	Run apply.Config
}

// DefaultEvery is as often as the shipped model was trained to plan.
const DefaultEvery = 5 * time.Minute

const (
	// lookEvery is the pause between two looks at the cluster. A look sends nothing to it.
	lookEvery = 250 * time.Millisecond
	// pendingHoldsFor is how long a pending pod holds up rounds. An autoscaler has had its time by then, and a pod that
	// fits nowhere must not stop repacking for good. Plans still keep room for it.
	pendingHoldsFor = 5 * time.Minute
	// After a failure the pause doubles, up to so many times Every.
	mostBackOff = 12
)

// The states of a loop.
const (
	starting = "starting"
	standby  = "standby"
	paused   = "paused"
	closed   = "closed"
	blind    = "blind"
	pending  = "pending"
	failed   = "failed"
	waiting  = "waiting"
	working  = "working"
)

var states = []string{starting, standby, paused, closed, blind, pending, failed, waiting, working}

// Loop repacks one cluster.
type Loop struct {
	Config
	extender *kube.Extender
	watch    *apply.Watch
	election election
	shadow   shadow

	// tidy is true once what an earlier leader left has been cleared up.
	tidy bool
	// due is when the next round may start. fault is the error of the last, and backOff counts in Every.
	due     time.Time
	fault   error
	backOff int

	mu      sync.Mutex
	savings api.Savings
}

// New returns a loop that shares the extender's watch. It must be called before that runs.
func New(config Config, extender *kube.Extender) *Loop {
	l := &Loop{Config: config, extender: extender, watch: apply.NewWatch(extender.Current), backOff: 1}
	l.Every = cmp.Or(l.Every, DefaultEvery)
	l.Config.Run.Client = extender.Client
	l.Config.Run.Halt = l.halt
	l.savings.Since = time.Now()
	extender.Share(l.watch.Sink())
	if l.imagines() {
		return l
	}
	l.savings.Repacking.State = starting
	l.election.log = config.Run.Log
	if config.Lease.Name != "" {
		l.election.lease = extender.Client.Lease(config.Lease)
	}
	return l
}

func (l *Loop) imagines() bool { return l.extender.Mode == kube.Shadow }

// Run repacks until ctx ends. It uncordons what it has not emptied before it lets another replica lead.
func (l *Loop) Run(ctx context.Context) {
	var electing sync.WaitGroup
	leading, resign := context.WithCancel(context.WithoutCancel(ctx))
	electing.Go(func() { l.election.run(leading) })
	defer electing.Wait()
	defer resign()
	for tick := time.Tick(lookEvery); ctx.Err() == nil; <-tick {
		synced := l.extender.Synced()
		l.watch.CatchUp()
		switch {
		case !synced:
		case !l.imagines():
			l.look(ctx)
		case time.Now().After(l.due):
			l.conclude(ctx, contained(ctx, l.imagine))
		}
	}
}

// look does whatever is due.
func (l *Loop) look(ctx context.Context) {
	l.tidy = l.tidy && l.election.leads()
	if l.election.leads() && l.extender.Current() {
		l.tend(ctx)
	}
	state, reason := l.hold()
	switch {
	case state != "":
		l.setState(state, reason)
	case l.tidy && time.Now().After(l.due):
		l.setState(working, "")
		l.conclude(ctx, contained(ctx, l.round))
	case l.fault != nil:
		l.setState(failed, l.fault.Error())
	default:
		l.setState(waiting, "")
	}
	l.countCordoned()
}

// tend does what no pause may put off: it clears up after an earlier leader, and opens nodes for pending pods.
func (l *Loop) tend(ctx context.Context) {
	if !l.tidy && time.Now().After(l.due) {
		err := l.watch.Tidy(ctx, l.Config.Run)
		l.tidy = err == nil
		if err != nil {
			l.conclude(ctx, err)
		}
	}
	done, err := l.watch.OpenForWaiting(ctx, l.Config.Run)
	l.record(done)
	if err != nil && ctx.Err() == nil {
		l.Config.Run.Log.Warn("a pending pod did not get the node that it needs", "error", err)
	}
}

// hold returns the state in which no pod may be moved now, and why. Both are "" if there is none.
func (l *Loop) hold() (state, reason string) {
	pausing, pod := l.watch.Snapshot().Pausing(), l.watch.Pending(pendingHoldsFor)
	switch {
	case !l.election.leads() && l.election.lastFault() != nil:
		return blind, "the Lease cannot be claimed: " + l.election.lastFault().Error()
	case !l.election.leads():
		return standby, "another replica holds the Lease"
	case len(pausing) > 0:
		return paused, objects.PauseAnnotation + " is on the namespace " + strings.Join(pausing, ", ")
	case !l.Windows.open(time.Now()):
		return closed, "no window is open"
	case !l.extender.Current():
		return blind, "the watch of the cluster is not connected"
	case !l.extender.Readable(objects.Budgets) || !l.extender.Readable(objects.Namespaces):
		return blind, "Berth may not list disruption budgets, or namespaces"
	case pod != "":
		return pending, "pod " + pod + " has found no node"
	}
	return "", ""
}

// halt tells a round why it should end early, or returns "".
func (l *Loop) halt() string {
	_, reason := l.hold()
	return reason
}

// round plans, and carries the plan out.
func (l *Loop) round(ctx context.Context) (err error) {
	config := l.Config.Run
	config.Options.Lifetimes, err = l.extender.Lifetimes()
	if err != nil {
		return err
	}
	done, err := l.watch.Run(ctx, config)
	l.record(done)
	if done.Evicted+len(done.Freed) > 0 {
		config.Log.Info("repacked", "moves", done.Evicted, "landed_elsewhere", done.Misses, "freed", done.Freed)
	}
	return err
}

// contained makes an error of a panic, which would otherwise end the scheduler's advice too.
func contained(ctx context.Context, work func(context.Context) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in Berth: %v", cause)
		}
	}()
	return work(ctx)
}

// conclude counts a round, and says when the next is due.
func (l *Loop) conclude(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	l.fault = err
	l.backOff = min(2*l.backOff, mostBackOff)
	if err == nil {
		l.backOff = 1
	}
	pause := time.Duration(l.backOff) * l.Every
	l.due = time.Now().Add(pause)
	if err != nil {
		l.Config.Run.Log.Warn("a round failed", "error", err, "next_in", pause)
	}
	l.countRound(err)
}
