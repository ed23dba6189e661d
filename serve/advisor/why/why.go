// Package why puts into words why one host won over another. What it needs is noted when the choice is made, which is
// cheap. The words are worked out only if somebody asks.
package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/feature"
)

// Contest is the two best hosts for a task. It shares no memory with a request.
type Contest struct {
	// Resources names the entries of the hosts' vectors.
	Resources        []string
	Winner, RunnerUp Host
	// Tied is true if their scores are equal.
	Tied bool
	// Schema describes the hosts' rows. It is nil unless a model scored each host by itself.
	Schema *feature.Schema
}

// Host is a host as it would be with the task on it.
type Host struct {
	ID             string
	Empty          bool
	Capacity, Free cluster.Vector
	Price, Watts   cluster.Optional
	// UntilEmpty and OldestAge are of the tasks that it has already, in seconds.
	UntilEmpty, OldestAge cluster.Optional
	// Finish is the seconds until the task would end, on a host that runs one task at a time.
	Finish cluster.Optional
	// Row is what a model saw.
	Row []float32
}

// Note records the host of an action.
func Note(s *cluster.State, a cluster.Action) Host {
	const typicalLoad = 0.5
	host, n := s.Host(a.Host), len(s.Resources)
	vectors := slices.Concat(host.Capacity, s.Free(a.Host))
	h := Host{
		ID: strings.Clone(host.ID), Empty: s.Empty(a.Host), Price: host.Price,
		Capacity: vectors[:n], Free: vectors[n:],
	}
	for r, amount := range a.Task.Request {
		h.Free[r] -= amount
	}
	if host.Power != nil {
		h.Watts = cluster.Some(host.Power.Watts(typicalLoad))
	}
	if end := s.LastEnd(a.Host); end.Known {
		h.UntilEmpty = cluster.Some(max(end.Value-s.Now, 0))
	}
	if born := s.Oldest(a.Host); born.Known {
		h.OldestAge = cluster.Some(s.Now - born.Value)
	}
	if host.Queue != nil && a.Task.Work != nil {
		h.Finish = cluster.Some(s.Backlog(a.Host) + s.Service(a.Task, a.Host))
	}
	return h
}

// Scorer writes a model's score for each row of a matrix.
type Scorer func(m *feature.Matrix, scores []float32) error

// ByModel says which differences between the hosts moved a model's score. The scorer is nil if the model is no longer
// at hand.
func (c *Contest) ByModel(score Scorer) string {
	if c.Tied {
		return c.tie()
	}
	if c.Schema == nil {
		return c.unexplained("This model scores all hosts at once, so no one cause can be named")
	}
	if score == nil {
		return c.unexplained("The model that chose has been replaced, so it cannot be asked for its causes")
	}
	effects, err := c.effects(score)
	if err != nil || len(effects) == 0 {
		return c.unexplained("The model could not be asked for its causes")
	}
	// A second cause, or one that speaks against the winner, is named if it counts for this share of the first.
	const worthNaming = 0.25
	first, last := effects[0], effects[len(effects)-1]
	text := c.won() + " mainly for " + c.describe(first.aspect)
	if len(effects) > 1 && effects[1].points >= worthNaming*first.points {
		text += ", and also for " + c.describe(effects[1].aspect)
	}
	if -last.points >= worthNaming*first.points {
		text += ". It lost points for " + c.describe(last.aspect)
	}
	return text + "."
}

// ByRule says how the hosts differ in what a heuristic looks at.
func (c *Contest) ByRule(heuristic string) string {
	rule, known := heuristics[heuristic]
	switch {
	case !known:
		return c.unexplained(heuristic + " gave it the higher score")
	case rule.blind:
		return fmt.Sprintf("%s because %s takes %s.", c.won(), heuristic, rule.takes)
	case c.Tied:
		return c.tie()
	}
	seen := rule.aspect
	if c.Winner.Empty != c.RunnerUp.Empty && rule.prefersInUse {
		seen = beingOn
	}
	return fmt.Sprintf("%s because %s takes %s. They differ in %s.", c.won(), heuristic, rule.takes, c.describe(seen))
}

func (c *Contest) won() string { return fmt.Sprintf("%q won over %q", c.Winner.ID, c.RunnerUp.ID) }

func (c *Contest) tie() string {
	return fmt.Sprintf("%q and %q scored the same, and %[1]q comes first by its id.", c.Winner.ID, c.RunnerUp.ID)
}

func (c *Contest) unexplained(reason string) string {
	return fmt.Sprintf("%s, with %s. %s.", c.won(), c.describe(c.usual()), reason)
}

// effect is how much of the winner's lead is owed to one aspect.
type effect struct {
	aspect aspect
	points float32
}

// effects shares the winner's lead among the aspects in which the hosts differ, the largest share first. Each is the
// aspect's Shapley value: what it adds to the runner-up's score, on average, if the winner's aspects are given to the
// runner-up in every order. So the shares add up to the lead, however the network combines them.
func (c *Contest) effects(score Scorer) ([]effect, error) {
	var effects []effect
	bits := make([]int, len(c.Schema.Columns)) // each column's aspect, as a bit, or 0 if the hosts agree in it
	for column, name := range c.Schema.Columns {
		if c.Winner.Row[column] == c.RunnerUp.Row[column] {
			continue
		}
		a := c.aspectOf(name)
		at := slices.IndexFunc(effects, func(e effect) bool { return e.aspect == a })
		if at < 0 {
			at = len(effects)
			effects = append(effects, effect{aspect: a})
		}
		bits[column] = 1 << at
	}
	// Row i has the winner's values in the aspects whose bits i has.
	mixes := &feature.Matrix{Rows: 1 << len(effects), Width: len(bits)}
	for mix := range mixes.Rows {
		mixes.Data = append(mixes.Data, c.RunnerUp.Row...)
		for column, bit := range bits {
			if mix&bit != 0 {
				mixes.Row(mix)[column] = c.Winner.Row[column]
			}
		}
	}
	scores := make([]float32, mixes.Rows)
	if err := score(mixes, scores); err != nil {
		return nil, err
	}
	for i := range effects {
		effects[i].points = shapley(scores, i, len(effects))
	}
	slices.SortStableFunc(effects, func(a, b effect) int { return cmp.Compare(b.points, a.points) })
	return effects, nil
}
