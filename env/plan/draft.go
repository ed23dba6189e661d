package plan

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/decide"
)

// draft is a plan in the making: the state, and the moves made on it so far. Every planner builds on it.
type draft struct {
	Request
	policy decide.Policy
	// movesCards lets tasks that use GPU cards move, and searches spends more work on saving moves.
	movesCards, searches bool

	ctx   context.Context
	state *cluster.State
	// given is the moment at which the state was handed over.
	given cluster.Mark
	// err is the first fault. After it no decision has scores, so every search ends.
	err error
	// steps counts the calls of stopped.
	steps int
	moves []Move
	// origin is the moment before the first move.
	origin mark
	// started counts the moves that start an arrival, which the move budget does not.
	started int
	// moved has the tasks that have moved. It is nil while they may move again.
	moved map[*cluster.Task]bool
	// closed marks the hosts that take no tasks.
	closed []bool
	stays  map[cluster.HostIndex]string

	// filter is ready for the task that aim was last given, which is aimed.
	filter cluster.Filter
	aimed  *cluster.Task
}

// begin starts a new plan, reusing the draft's memory. The caller must end it.
func (d *draft) begin(ctx context.Context, s *cluster.State, request Request) {
	if s.NeedsMeasuring(request.Arrivals) { // that cannot be taken back
		s = s.Clone()
		s.Measure(request.Arrivals)
	}
	*d = draft{
		Request:    request,
		policy:     d.policy,
		searches:   d.searches,
		movesCards: d.movesCards,
		ctx:        ctx,
		state:      s,
		given:      s.Mark(),
		moves:      d.moves[:0],
		closed:     make([]bool, s.Slots()),
		filter:     d.filter,
	}
	if d.Goal == nil {
		d.Goal = cost.Of(s)
	}
	for _, h := range d.Drain {
		d.closed[h] = true
	}
	if d.Explain {
		d.stays = map[cluster.HostIndex]string{}
	}
	d.origin = d.mark()
}

// end leaves the state as it was given.
func (d *draft) end() {
	d.state.Rewind(d.given)
	d.state = nil
}

// newDecision empties a decision for use on the draft's state.
func (d *draft) newDecision(decision *decide.Decision) *decide.Decision {
	decision.Reset(d.state)
	decision.Foreseen = d.Foreseen
	return decision
}

// stopped reports whether there has been a fault. Every so often it looks whether the context has ended, which is one.
func (d *draft) stopped() bool {
	const checkEvery = 32
	if d.err == nil && d.steps%checkEvery == 0 {
		d.err = d.ctx.Err()
	}
	d.steps++
	return d.err != nil
}

// scores asks the policy, and returns nil after a fault.
func (d *draft) scores(decision *decide.Decision) (scores []float32) {
	if !d.stopped() {
		scores, d.err = decision.Scores(d.ctx, d.policy)
	}
	return scores
}

// applyAll makes moves in order. It stops at a fault.
func (d *draft) applyAll(moves []Move) {
	for _, m := range moves {
		if d.stopped() {
			return
		}
		d.apply(m)
	}
}

// apply makes a move.
func (d *draft) apply(m Move) {
	if m.From == cluster.NoHost {
		d.state.Apply(cluster.Start{Task: m.Task, Host: m.To})
	} else {
		d.state.Apply(m)
	}
	d.moves = append(d.moves, m)
	d.count(m, 1)
}

// count notes that a move has been made, with n = 1, or taken back, with n = -1.
func (d *draft) count(m Move, n int) {
	if m.From == cluster.NoHost {
		d.started += n
	}
	if d.moved != nil {
		d.moved[m.Task] = n > 0
	}
}

// mark is a moment to which a draft can be rewound.
type mark struct {
	state cluster.Mark
	moves int
}

func (d *draft) mark() mark { return mark{d.state.Mark(), len(d.moves)} }

func (d *draft) rewind(to mark) {
	d.state.Rewind(to.state)
	for _, m := range d.moves[to.moves:] {
		d.count(m, -1)
	}
	d.moves = d.moves[:to.moves]
}

// movesLeft is what remains of the move budget.
func (d *draft) movesLeft() int { return d.MaxMoves - (len(d.moves) - d.started) }

// pin returns why a task on a host may not be moved, or "".
func (d *draft) pin(t cluster.Running, host *cluster.Host) string {
	switch {
	case d.moved[t.Task]:
		return "has just been moved there"
	case t.Pin != "" || !d.state.HasCards() || t.Request[d.state.GPU] == 0:
		return t.Pin
	case !d.movesCards:
		return "uses a GPU, and only a search moves such a task"
	case host.Cards > 0 && t.Cards == 0:
		return "uses a GPU, and does not say which cards it would free"
	}
	return ""
}

// freeable reports whether a host has nothing that must stay.
func (d *draft) freeable(h cluster.HostIndex) bool { return !d.state.HasUnlisted(h) && !d.hasPinned(h) }

func (d *draft) hasPinned(h cluster.HostIndex) bool {
	host := d.state.Host(h)
	return slices.ContainsFunc(d.state.Tasks(h), func(t cluster.Running) bool { return d.pin(t, host) != "" })
}

// aim prepares room for one task, which leaves a host or is an arrival. That holds until the next move.
func (d *draft) aim(t *cluster.Task, from cluster.HostIndex) {
	d.aimed = t
	d.filter.Reset(d.state, t, from)
}

// room reports whether the aimed task may move to a host. The host must pass the feasibility check, meet the task's
// soft rules as well as its present host does, and keep the plan's headroom and its bound on measured use.
func (d *draft) room(h cluster.HostIndex) bool {
	return d.aimed.Request.Within(d.state.Free(h)) && d.welcomes(h)
}

// welcomes is room for a host that is known to have enough free.
func (d *draft) welcomes(h cluster.HostIndex) bool {
	return !d.closed[h] && d.keepsMargins(h) && !d.state.Host(h).Unschedulable &&
		d.filter.Admits(h) && d.filter.NoWorse(h)
}

func (d *draft) keepsMargins(h cluster.HostIndex) bool {
	s, t := d.state, d.aimed
	if s.Measured() {
		capacity, adds, judged := s.Host(h).Capacity, t.Use(), s.HostMeasured(h)
		for r, use := range s.Usage(h) {
			// A measured host must not be overloaded even in a resource that the task does not use.
			counts := adds[r] > 0 || judged && capacity[r] > 0
			if counts && float64(use+adds[r]) > d.Overload*float64(capacity[r]) {
				return false
			}
		}
	}
	if d.Headroom == 0 {
		return true
	}
	for r, amount := range t.Request {
		if amount > 0 && float64(s.Free(h)[r]-amount) < d.headroom(s.Host(h), r) {
			return false
		}
	}
	return true
}

// headroom is how much of a resource a move must leave unrequested on a host.
func (d *draft) headroom(host *cluster.Host, resource int) float64 {
	return math.Round(d.Headroom * float64(host.Capacity[resource]))
}

// overused reports whether a host's measured use is above the plan's bound.
func (d *draft) overused(h cluster.HostIndex) bool {
	if !d.state.HostMeasured(h) {
		return false
	}
	capacity := d.state.Host(h).Capacity
	for r, use := range d.state.Usage(h) {
		if float64(use) > d.Overload*float64(capacity[r]) && capacity[r] > 0 {
			return true
		}
	}
	return false
}

// watts is a host's draw, and nothing if it is empty.
func (d *draft) watts(h cluster.HostIndex) float64 {
	if d.state.Empty(h) {
		return 0
	}
	return d.state.Host(h).Power.Watts(d.state.Load(h))
}

func (d *draft) fleetWatts() (sum float64) {
	for _, h := range d.state.Hosts() {
		sum += d.watts(h)
	}
	return sum
}

// stay records why a host stays on, if that was asked for.
func (d *draft) stay(h cluster.HostIndex, why func() string) {
	if d.Explain {
		d.stays[h] = why()
	}
}

// sized is a task and its dominant share of the largest host.
type sized struct {
	*cluster.Task
	size   float64
	pinned bool
}

func (d *draft) sizeOf(t *cluster.Task) sized {
	var dominant float64
	for r, use := range t.Use() {
		if share := float64(max(use, t.Request[r])) / float64(max(d.state.Largest(r), 1)); share > dominant {
			dominant = share
		}
	}
	return sized{Task: t, size: dominant}
}

func largerFirst(a, b sized) int {
	switch {
	case a.size > b.size:
		return -1
	case a.size < b.size:
		return 1
	}
	return strings.Compare(a.ID, b.ID)
}

// largestFirst lists a host's tasks by size, and then by ID.
func (d *draft) largestFirst(h cluster.HostIndex) []sized {
	host, tasks := d.state.Host(h), make([]sized, len(d.state.Tasks(h)))
	for i, running := range d.state.Tasks(h) {
		tasks[i] = d.sizeOf(running.Task)
		tasks[i].pinned = d.pin(running, host) != ""
	}
	slices.SortFunc(tasks, largerFirst)
	return tasks
}
