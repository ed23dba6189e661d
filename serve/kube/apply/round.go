package apply

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// round is the progress of one plan.
type round struct {
	*run
	// toFree has each node that the plan frees, and the moves from or to it.
	toFree map[string][]*move
	// reconsidered is the marked nodes that the plan took to be open.
	reconsidered []string
	// queued is the nodes to free that wait for others to be drained.
	queued []string
	// unbound has the pods that had no node when the plan was made, by their keys.
	unbound map[string]time.Time
	// surprise, if not empty, says why another plan is needed.
	surprise string
}

func (r *run) newRound(ctx context.Context) (*round, error) {
	r.view.awaitScheduler(ctx)
	next := &round{run: r, reconsidered: r.nodesToReconsider(), unbound: maps.Clone(r.view.unboundSince)}
	plan, err := r.plan(ctx, next.reconsidered)
	if err != nil {
		return nil, err
	}
	next.toFree = movesByNode(plan.Freed, r.moves)
	if len(plan.Moves)+len(plan.Freed) > 0 || !r.view.lasts {
		r.Log.Info("planned", "moves", len(plan.Moves), "freed", len(plan.Freed))
	}
	return next, nil
}

// movesByNode lists the moves from or to each of some nodes.
func movesByNode(nodes []string, moves []*move) map[string][]*move {
	byNode := make(map[string][]*move, len(nodes))
	for _, node := range nodes {
		byNode[node] = nil
	}
	for _, m := range moves {
		for _, node := range []string{m.from, m.to} {
			if earlier, wanted := byNode[node]; wanted {
				byNode[node] = append(earlier, m)
			}
		}
	}
	return byNode
}

func (r *round) frees(node string) bool {
	_, found := r.toFree[node]
	return found
}

// play makes the plan's moves. After a surprise, it finishes only those that it should not leave half done.
func (r *round) play(ctx context.Context) error {
	if err := r.prepareNodes(ctx); err != nil {
		return err
	}
	for !r.over() {
		if err := r.step(ctx); err != nil {
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
	r.review(ctx)
	return ctx.Err()
}

// over reports whether the round has ended. If another plan follows, the evicted pods must have gone first, or that
// would count them.
func (r *round) over() bool {
	return !slices.ContainsFunc(r.moves, func(m *move) bool {
		return !m.finished() && (m.stage < ready || r.surprise != "")
	})
}

// step takes each move as far as it can go now.
func (r *round) step(ctx context.Context) error {
	r.cordons.awaitSeen(ctx)
	if err := orStopped(ctx, r.cordons.checkUndisturbed()); err != nil {
		return err
	}
	r.noticeStuckPods()
	if why := r.halted(); why != "" {
		r.abandonAll(why)
	}
	if err := cmp.Or(r.openForWaiting(ctx), r.drainNext(ctx)); err != nil {
		return err
	}
	for _, m := range due(r.moves, r.window, r.queued...) {
		m.stage = admitted
		m.deadline = time.Now().Add(r.Timeout)
	}
	for _, m := range r.moves {
		if err := r.advance(ctx, m); err != nil {
			return fmt.Errorf("stopped at pod %s: %w", m.pod.QualifiedName(), err)
		}
	}
	return nil
}

// noticeStuckPods asks for another plan if a pod that this one did not know of finds no node.
func (r *round) noticeStuckPods() {
	for key := range r.view.unboundSince {
		if _, known := r.unbound[key]; !known && r.view.stuck(key) {
			r.abandonAll("pod " + r.view.Pod(key).QualifiedName() + " has found no node")
			return
		}
	}
}

// review looks for what a plan that has ended did not foresee. A pod may have landed on a node just before that was
// cordoned, or may need a node that was freed.
func (r *round) review(ctx context.Context) {
	r.cordons.awaitSeen(ctx)
	r.view.awaitScheduler(ctx)
	marked := r.cordons.marked()
	if len(marked) == 0 {
		return
	}
	if len(r.moves) > 0 {
		clear(r.unbound) // the room that was kept for them may have been taken
	}
	r.noticeStuckPods()
	inUse := r.view.inUse()
	for _, node := range marked {
		if inUse[node] {
			r.abandonAll("node " + node + " has gained a pod")
		}
	}
}

func (r *round) abandonAll(why string) { r.abandon(why, func(*move) bool { return true }) }

// abandon asks for another plan, and gives up some of the moves whose pods have not been evicted.
func (r *round) abandon(why string, which func(*move) bool) {
	if r.surprise == "" {
		r.surprise = why
	}
	for _, m := range r.moves {
		if m.stage < evicted && which(m) {
			m.abandoned = true
		}
	}
}

// abandonNodesNotBegun keeps only the moves that finish emptying a node. To stop halfway would waste the evictions.
func (r *round) abandonNodesNotBegun(why string) {
	begun := map[string]bool{}
	for _, m := range r.moves {
		if m.stage >= evicted && r.frees(m.from) {
			begun[m.from] = true
		}
	}
	r.abandon(why, func(m *move) bool { return !begun[m.from] })
}
