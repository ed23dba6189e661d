// Package evaluate compares policies on identical arrivals. Compare is the only code that plays them against each
// other: the gate, the suite, fine-tuning and the papers only build its Plan.
package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
)

// DefaultSeeds is how many episodes are played of a load that suggests no number.
const DefaultSeeds = 10

// Plan is what to compare.
type Plan struct {
	Scenario string
	Load     *scenario.Load
	Policies []Policy
	// Against names the policy that differences are taken from. If it is not among Policies, the first is.
	Against string
	// Others are played too, unless they are among Policies, and follow them in the results.
	Others []Policy
	// The seeds are FirstSeed and those after it.
	FirstSeed uint64
	Seeds     int
	// Batch is the most tasks that are placed as one request, as in scenario.Options.
	Batch int
	// Brief leaves out the series and the metrics that only a report needs, which take longer.
	Brief bool
}

// Comparison is the outcome of a Plan.
type Comparison struct {
	Scenario string   `json:"scenario"`
	Notes    []string `json:"notes"`
	// Caveats say what a replay lacks of the real cluster. They are among the notes too.
	Caveats []string `json:"caveats,omitempty"`
	Seeds   int      `json:"seeds"`
	Against string   `json:"against"`
	// Intervals says what the intervals are taken over.
	Intervals string   `json:"intervals"`
	Results   []Result `json:"results"`
	// Measures orders the metrics. The first is the one that the scenario is about.
	Measures []scenario.Measure `json:"-"`

	// load is what was played, in words.
	load   string
	replay bool
}

// Compare plays every policy on every seed.
func Compare(ctx context.Context, plan Plan) (*Comparison, error) {
	if len(plan.Policies) == 0 || plan.Seeds < 1 {
		const words = "a comparison needs at least one policy and one seed, not %d and %d"
		return nil, fmt.Errorf(words, len(plan.Policies), plan.Seeds)
	}
	policies := plan.contenders()
	plays, err := plan.playAll(ctx, policies)
	if err != nil {
		return nil, err
	}
	c := &Comparison{
		Scenario:  plan.Scenario,
		Notes:     slices.Concat(plan.Load.Notes, plan.Load.Caveats),
		Caveats:   plan.Load.Caveats,
		Seeds:     plan.Seeds,
		Intervals: fmt.Sprintf("%d seeds", plan.Seeds),
		load:      cmp.Or(plan.Load.What, "a load"),
		replay:    plan.Load.Replay,
	}
	if c.replay {
		c.Intervals = fmt.Sprintf("%d equal spans of the replay", blocks)
	}
	for _, m := range plays[0][0].Metrics {
		c.Measures = append(c.Measures, m.Measure)
	}
	for i, policy := range policies {
		c.Results = append(c.Results, newResult(policy, plays[i], c.Measures))
	}
	against := max(0, slices.IndexFunc(plan.Policies, named(plan.Against)))
	c.subtract(&c.Results[against])
	return c, nil
}

func named(name string) func(Policy) bool {
	return func(p Policy) bool { return p.Name == name }
}

// contenders lists the policies, and then the others that are not among them.
func (plan *Plan) contenders() []Policy {
	policies := slices.Clone(plan.Policies)
	for _, other := range plan.Others {
		if !slices.ContainsFunc(policies, named(other.Name)) {
			policies = append(policies, other)
		}
	}
	return policies
}

// match is one policy on one episode.
type match struct {
	policy Policy
	seed   uint64
	// episode is shared by all the matches of a seed. The first of them draws it.
	episode func() (scenario.Episode, error)
}

// playAll returns the outcomes as [policy][seed].
func (plan *Plan) playAll(ctx context.Context, policies []Policy) ([][]*scenario.Result, error) {
	var matches []match
	for i := range plan.Seeds {
		seed := plan.FirstSeed + uint64(i)
		episode := sync.OnceValues(func() (scenario.Episode, error) { return plan.Load.Source(seed) })
		for _, policy := range policies {
			matches = append(matches, match{policy: policy, seed: seed, episode: episode})
		}
	}
	options := scenario.Options{Report: !plan.Brief, Batch: plan.Batch}
	outcomes, err := parallel.Map(ctx, len(matches), func(ctx context.Context, i int) (*scenario.Result, error) {
		m := matches[i]
		matches[i] = match{} // so that an episode's memory is freed after its last match
		return m.play(ctx, options)
	})
	if err != nil {
		return nil, err
	}
	plays := make([][]*scenario.Result, len(policies))
	for i, outcome := range outcomes {
		policy := i % len(policies)
		plays[policy] = append(plays[policy], outcome)
	}
	return plays, nil
}

func (m match) play(ctx context.Context, options scenario.Options) (*scenario.Result, error) {
	episode, err := m.episode()
	if err != nil {
		return nil, err
	}
	result, err := episode.Play(ctx, m.policy.New(m.seed), options)
	if err != nil {
		return nil, fmt.Errorf("%s, seed %d: %w", m.policy.Name, m.seed, err)
	}
	for _, metric := range result.Metrics {
		if math.IsNaN(metric.Value) || math.IsInf(metric.Value, 0) {
			return nil, fmt.Errorf("%s, seed %d: %s is %v", m.policy.Name, m.seed, metric.Name, metric.Value)
		}
	}
	return result, nil
}

// subtract gives every other result its differences from one.
func (c *Comparison) subtract(against *Result) {
	c.Against = against.Policy
	for i := range c.Results {
		r := &c.Results[i]
		if r == against {
			continue
		}
		r.Differences = map[string]Difference{}
		for _, m := range c.Measures {
			r.Differences[m.Name] = c.difference(r, against, m)
		}
	}
}

// First returns the comparison with only its first n results.
func (c Comparison) First(n int) *Comparison {
	c.Results = c.Results[:n]
	return &c
}

// Find returns a policy's result, or nil.
func (c *Comparison) Find(policy string) *Result {
	if i := slices.IndexFunc(c.Results, func(r Result) bool { return r.Policy == policy }); i >= 0 {
		return &c.Results[i]
	}
	return nil
}
