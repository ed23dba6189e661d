package apply

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/berth/berth/serve/kube/objects"
)

const (
	// overdueAfter is how long a pod waits before it gets a freed node although others seem to have room for it.
	// The scheduler tries again within 10 seconds, so it must know of a rule that Berth does not.
	overdueAfter = 15 * time.Second
	// helpEvery is how often the freed nodes are tried again for pods that none of them could take.
	helpEvery = 15 * time.Second
)

// help is what has been tried for the pods that are stuck.
type help struct {
	at time.Time
	// tried has their keys. It is true for those that have been tried as overdue, which is done only once.
	tried map[string]bool
}

// needsHelp reports whether the freed nodes should be tried for some stuck pod now.
func (v *view) needsHelp() bool {
	for key := range v.unboundSince {
		asOverdue, tried := v.help.tried[key]
		overdue := v.unboundFor(key) >= overdueAfter
		if v.stuck(key) && (!tried || overdue && !asOverdue || time.Since(v.help.at) >= helpEvery) {
			return true
		}
	}
	return false
}

// noteHelp records a try for every stuck pod, and returns those that have just become overdue.
func (v *view) noteHelp() (overdue []*objects.Pod) {
	tried := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(v.unboundSince)) {
		if !v.stuck(key) {
			continue
		}
		tried[key] = v.unboundFor(key) >= overdueAfter
		if tried[key] && !v.help.tried[key] {
			overdue = append(overdue, v.Pod(key))
		}
	}
	v.help = help{at: time.Now(), tried: tried}
	return overdue
}

// openForWaiting uncordons the freed nodes that stuck pods need. A single run leaves that to its next plan.
func (r *run) openForWaiting(ctx context.Context) error {
	if !r.view.lasts || !r.view.needsHelp() {
		return nil
	}
	overdue := r.view.noteHelp()
	options := r.Options
	options.Use = nil // the scheduler goes by requests
	options.Open = slices.DeleteFunc(r.cordons.marked(), func(name string) bool {
		node := r.view.Node(name)
		return node == nil || node.Mark.Stage != objects.Freed || node.Down || node.Leaving()
	})
	if len(options.Open) == 0 {
		return nil
	}
	now, err := r.snapshot().View(options)
	if err != nil {
		return err
	}
	for _, node := range now.Needed(overdue) {
		if err := r.cordons.uncordon(ctx, node, "a pending pod needs it"); err != nil {
			return err
		}
		r.outcome.Reopened++
	}
	return nil
}
