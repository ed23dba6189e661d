package decide

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth/berth/env/cluster"
)

// Status is what became of a task.
type Status uint8

// The statuses.
const (
	Placed Status = iota
	// FitsNowhere means no host now or, where tasks may wait, no host ever.
	FitsNowhere
	Waiting
	Refused
)

// Outcome is the answer for one task.
type Outcome struct {
	Task   *cluster.Task
	Status Status
	// Host is valid when Status is Placed.
	Host int
	// Cards is the GPU cards that the task takes, if its host lists them.
	Cards cluster.Cards
}

// Placer places tasks by one policy. It reuses its buffers, and is not safe for concurrent use.
type Placer struct {
	Rules  *Rules
	Policy Policy
	// Watch, if set, sees each outcome and its decision before the state changes.
	Watch func(d *Decision, o Outcome) error

	decision Decision
	order    []ranked
}

type ranked struct {
	task  *cluster.Task
	score float32
}

// Choose decides where t should go. It leaves s as it is.
func (p *Placer) Choose(ctx context.Context, s *cluster.State, t *cluster.Task) (Outcome, error) {
	d, rules := &p.decision, p.Rules
	d.Reset(s)
	outcome := Outcome{Task: t, Status: FitsNowhere}
	p.offer(t)
	if len(d.Actions) > 0 && rules.Admit != nil && rules.Admit(s, t) != "" {
		d.Actions, outcome.Status = d.Actions[:0], Refused
	} else if len(d.Actions) > 0 {
		action, err := d.Choose(ctx, p.Policy)
		if err != nil {
			return outcome, err
		}
		if outcome.Status, outcome.Host = Placed, int(action.Host); action.Kind == cluster.Wait {
			outcome.Status = Waiting
		} else if s.HasCards() {
			outcome.Cards = s.CardsFor(action)
		}
	} else if rules.Waits && s.FitsEver(t) {
		outcome.Status = Waiting
	}
	if p.Watch != nil {
		return outcome, p.Watch(d, outcome)
	}
	return outcome, nil
}

// offer lists the actions that the policy may take for t.
func (p *Placer) offer(t *cluster.Task) {
	d, rules, traits := &p.decision, p.Rules, TraitsOf(p.Policy)
	s := d.State
	// Empty hosts that have queues or forecasts are not identical.
	d.Actions = s.Feasible(d.Actions, t, !traits.Positional && !rules.Timed())
	switch {
	case !rules.Waits:
	case rules.Serial:
		d.Actions = slices.DeleteFunc(d.Actions, func(a cluster.Action) bool { return s.Backlog(int(a.Host)) > 0 })
	case traits.Careful:
		d.Actions = slices.DeleteFunc(d.Actions, func(a cluster.Action) bool { return !t.Request.Within(s.FreeFor(int(a.Host), t.Duration.Value)) })
	case traits.Waits && len(d.Actions) > 0:
		d.Actions = append(d.Actions, cluster.Action{Task: t, Kind: cluster.Wait})
	}
}

// Round orders tasks, decides each in turn, and calls act with the outcome. act starts a placed task
// by changing s, and returns false to end the round. The outcomes are feasible together.
func (p *Placer) Round(ctx context.Context, s *cluster.State, tasks []*cluster.Task, act func(Outcome) bool) error {
	s.Waiting = append(s.Waiting[:0], tasks...)
	if err := p.sort(ctx, s); err != nil {
		return err
	}
	waiting := s.Waiting
	defer func() { s.Waiting = waiting[:0] }()
	for i, t := range waiting {
		if i%64 == 63 && ctx.Err() != nil {
			return ctx.Err()
		}
		s.Waiting = waiting[i:]
		if o, err := p.Choose(ctx, s, t); err != nil || !act(o) {
			return err
		}
	}
	return nil
}

// sort puts s.Waiting in the order in which its tasks should start.
func (p *Placer) sort(ctx context.Context, s *cluster.State) error {
	if len(s.Waiting) < 2 {
		return nil
	}
	if !p.Rules.Ranked || !TraitsOf(p.Policy).Ranks {
		if p.Rules.Order != nil {
			p.Rules.Order(s, s.Waiting)
		}
		return nil
	}
	d := &p.decision
	d.Reset(s)
	for _, t := range s.Waiting {
		d.Actions = append(d.Actions, cluster.Action{Task: t, Kind: cluster.Next})
	}
	scores, err := d.Scores(ctx, p.Policy)
	if err != nil {
		return err
	}
	p.order = p.order[:0]
	for i, t := range s.Waiting {
		p.order = append(p.order, ranked{t, scores[i]})
	}
	slices.SortStableFunc(p.order, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	for i, r := range p.order {
		s.Waiting[i] = r.task
	}
	return nil
}

// Batch is a round that leaves s as it is. It returns the outcomes in the order decided.
func (p *Placer) Batch(ctx context.Context, s *cluster.State, tasks []*cluster.Task) ([]Outcome, error) {
	type change struct {
		held *cluster.Task
		host int
		was  cluster.Optional
	}
	outcomes, changes := make([]Outcome, 0, len(tasks)), make([]change, 0, len(tasks))
	err := p.Round(ctx, s, tasks, func(o Outcome) bool {
		if outcomes = append(outcomes, o); o.Status != Placed || len(outcomes) == len(tasks) {
			return true
		}
		h := &s.Hosts[o.Host]
		c := change{o.Task, o.Host, h.BusyUntil}
		if p.Rules.Serial { // it takes its turn and holds nothing, but counts towards max_per_host
			h.BusyUntil = cluster.Some(s.Now + s.Backlog(o.Host) + s.Service(o.Task, o.Host))
			c.held = &cluster.Task{Workload: o.Task.Workload, MaxPerHost: o.Task.MaxPerHost, Request: make(cluster.Vector, len(s.Resources))}
		}
		c.held.Cards = o.Cards
		s.Add(c.held, o.Host)
		changes = append(changes, c)
		return true
	})
	for _, c := range slices.Backward(changes) {
		s.Remove(c.held, c.host)
		s.Hosts[c.host].BusyUntil, c.held.End, c.held.Cards = c.was, cluster.Optional{}, 0
	}
	return outcomes, err
}
