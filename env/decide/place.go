package decide

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/feature"
)

// Outcome is the answer for one task.
type Outcome struct {
	Task *cluster.Task
	// Index is the task's place among those that were given.
	Index int
	// Host is NoHost if the task was not placed.
	Host cluster.HostIndex
	// Cards is the GPU cards that the task takes, if its host lists them.
	Cards cluster.Cards
}

// Placed reports whether the task has a host.
func (o Outcome) Placed() bool { return o.Host != cluster.NoHost }

// Placer places tasks by one policy. It reuses its buffers, and is not safe for concurrent use.
type Placer struct {
	Rules  Rules
	Policy Policy
	Hints  feature.Hints
	// Unaided is for a model in training. It must also learn to place on cards in a fleet that does not run full, as
	// the moves of a plan do.
	Unaided bool
	// Among, if not nil, is the only hosts on offer.
	Among cluster.HostSet
	// Watch, if set, sees each outcome and its decision before the state changes.
	Watch func(d *Decision, o Outcome) error

	decision Decision
	// turns and waiting are the tasks of the present round, in the same order.
	turns   []turn
	waiting []*cluster.Task
	keys    []float64
}

// turn is a task's place among those that were given, and what the tasks are sorted by.
type turn struct {
	index int
	key   float64
}

func byKey(a, b turn) int { return cmp.Compare(a.key, b.key) }

// Room is how many candidates the placer has memory for.
func (p *Placer) Room() int { return cap(p.decision.scores) }

// prepare sets what the decisions of one round share.
func (p *Placer) prepare() *Decision {
	d := &p.decision
	d.Hints = p.Hints
	d.Waiting = nil
	d.LastTurn = false
	positional, ok := As[Positional](p.Policy)
	d.merge = !ok || !positional.Positional()
	d.enough = nil
	if model, ok := As[*Model](p.Policy); ok {
		d.enough = model.schema.Enough
	}
	return d
}

// Choose decides where one task should go. It leaves s as it is.
func (p *Placer) Choose(ctx context.Context, s *cluster.State, t *cluster.Task) (Outcome, error) {
	p.prepare()
	o, err := p.choose(ctx, s, Outcome{Task: t, Host: cluster.NoHost})
	if err != nil {
		return o, err
	}
	return o, p.watch(o)
}

// choose completes the outcome of a task.
func (p *Placer) choose(ctx context.Context, s *cluster.State, o Outcome) (Outcome, error) {
	d := &p.decision
	d.Reset(s)
	d.RunsFull = p.runsFull(s, o.Task)
	d.Filter.Reset(s, o.Task, cluster.NoHost)
	d.Filter.Among(p.Among)
	p.Rules.Candidates(d, o.Task)
	d.shortlist(p.Policy)
	if len(d.Actions) > 0 {
		action, err := d.Choose(ctx, p.Policy)
		if err != nil {
			return o, err
		}
		if action.Verb == cluster.Place {
			o.Host = action.Host
			o.Cards = s.CardsFor(action)
		}
	}
	return o, nil
}

func (p *Placer) watch(o Outcome) error {
	if p.Watch == nil {
		return nil
	}
	return p.Watch(&p.decision, o)
}

// passedOver reports whether an outcome only puts its task off to the end of the round.
func (p *Placer) passedOver(o Outcome) bool {
	if o.Placed() || p.decision.LastTurn || len(p.decision.Actions) < 2 {
		return false
	}
	picky, ok := As[Picky](p.Policy)
	return ok && picky.PassesOver()
}

// runsFull reports whether to take it that demand will reach the fleet's capacity. GPUs are too dear for many to be
// kept spare. So nobody has to say so of a fleet that shares its cards, or that has three quarters of its GPUs taken.
func (p *Placer) runsFull(s *cluster.State, t *cluster.Task) bool {
	if p.Hints.RunsFull || s.HasCards() && !p.Unaided {
		return true
	}
	return s.GPU >= 0 && t.Request[s.GPU] > 0 && 4*s.TotalUsed(s.GPU) >= 3*s.TotalCapacity(s.GPU)
}

// Round orders tasks, decides each in turn, and calls act with the outcome. act starts a placed task by changing s,
// and returns false to end the round. The outcomes are feasible together.
func (p *Placer) Round(ctx context.Context, s *cluster.State, tasks []*cluster.Task, act func(Outcome) bool) error {
	if err := p.order(ctx, s, tasks); err != nil {
		return err
	}
	return p.takeTurns(ctx, s, tasks, act)
}

// order sets the turns by the scenario's rules.
func (p *Placer) order(ctx context.Context, s *cluster.State, tasks []*cluster.Task) error {
	d := p.prepare()
	p.keys = cluster.Resize(p.keys, len(tasks))
	clear(p.keys)
	if len(tasks) > 1 {
		d.Reset(s)
		d.Waiting = tasks
		if err := p.Rules.Order(ctx, d, p.Policy, p.keys); err != nil {
			return err
		}
	}
	p.sortTurns()
	return nil
}

// sortTurns sets the turns from the keys.
func (p *Placer) sortTurns() {
	p.turns = p.turns[:0]
	for i, key := range p.keys {
		p.turns = append(p.turns, turn{index: i, key: key})
	}
	slices.SortStableFunc(p.turns, byKey)
}

func (p *Placer) takeTurns(ctx context.Context, s *cluster.State, tasks []*cluster.Task, act func(Outcome) bool) error {
	const checkEvery = 64 // tasks between looks at the context
	p.waiting = p.waiting[:0]
	for _, turn := range p.turns {
		p.waiting = append(p.waiting, tasks[turn.index])
	}
	for i := 0; i < len(p.turns); i++ { // a task that is passed over adds a turn
		if i%checkEvery == checkEvery-1 && ctx.Err() != nil {
			return ctx.Err()
		}
		p.decision.Waiting = p.waiting[i:]
		p.decision.LastTurn = i >= len(tasks)
		o, err := p.choose(ctx, s, Outcome{Task: p.waiting[i], Index: p.turns[i].index, Host: cluster.NoHost})
		if err != nil {
			return err
		}
		if p.passedOver(o) {
			p.turns = append(p.turns, p.turns[i])
			p.waiting = append(p.waiting, o.Task)
			continue
		}
		if err := p.watch(o); err != nil || !act(o) {
			return err
		}
	}
	return nil
}

// Batch is a round that leaves s as it is. It returns the outcomes in the order decided.
func (p *Placer) Batch(ctx context.Context, s *cluster.State, tasks []*cluster.Task) ([]Outcome, error) {
	if err := p.order(ctx, s, tasks); err != nil {
		return nil, err
	}
	return p.rehearse(ctx, s, tasks)
}

// rehearse takes the turns, and then takes back what they did.
func (p *Placer) rehearse(ctx context.Context, s *cluster.State, tasks []*cluster.Task) ([]Outcome, error) {
	defer s.Rewind(s.Mark())
	outcomes := make([]Outcome, 0, len(tasks))
	err := p.takeTurns(ctx, s, tasks, func(o Outcome) bool {
		outcomes = append(outcomes, o)
		if o.Placed() && len(outcomes) < len(tasks) {
			p.Rules.Start(s, o)
		}
		return true
	})
	return outcomes, err
}
