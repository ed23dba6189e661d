package rules

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

type (
	hosts = []cluster.Listing
	tasks = []*cluster.Task
)

var (
	vm      = clustertest.VM
	job     = clustertest.Job
	lasting = clustertest.Lasting

	dispatching = Dispatch(DefaultLengthWeight)
	queueing    = Queue(DefaultLevelWeights)
)

// first takes the first of the actions that a shortlist leaves.
type first func(*feature.Input) []cluster.Action

func (first) Name() string                                   { return "first" }
func (f first) Shortlist(in *feature.Input) []cluster.Action { return f(in) }

func (first) Score(_ context.Context, _ *decide.Decision, scores []float32) error {
	clear(scores)
	return nil
}

// last ranks no tasks and takes the last action, which is Wait where that is on offer.
type last struct{}

func (last) Name() string                                 { return "last" }
func (last) Shortlist(in *feature.Input) []cluster.Action { return feature.NeverRank(in) }

func (last) Score(_ context.Context, _ *decide.Decision, scores []float32) error {
	clear(scores)
	scores[len(scores)-1] = 1
	return nil
}

// answer has a task's host, or why it has none.
type answer struct {
	task   string
	status decide.Status
	text   string
}

func answers(t *testing.T, set *Set, policy decide.Policy, fleet hosts, batch tasks) (all []answer) {
	t.Helper()
	s := clustertest.State(t, "cpu", fleet...)
	before := clustertest.Describe(s)
	placer := &decide.Placer{Rules: set.Placing, Policy: policy}
	placer.Watch = func(d *decide.Decision, o decide.Outcome) error {
		a := answer{task: o.Task.ID}
		if o.Placed() {
			a.text = s.Host(o.Host).ID
		} else {
			a.status, a.text = set.Placing.Explain(d, o.Task)
		}
		all = append(all, a)
		return nil
	}
	if _, err := set.Batch(placer, t.Context(), s, batch); err != nil {
		t.Fatal(err)
	}
	clustertest.Describe(s).MustEqual(t, before, "after a batch")
	return all
}

// online returns a host of 10 cores, whose online services use so many in each step of ten seconds.
func online(cores ...int64) cluster.Listing {
	var steps []cluster.Vector
	for _, n := range cores {
		steps = append(steps, cluster.Vector{n * cluster.Unit})
	}
	return clustertest.Online(clustertest.Host("a", cluster.Vector{10 * cluster.Unit}), steps...)
}

func TestWhatBecomesOfTheLastTask(t *testing.T) {
	const short = "fits 0 of 1 hosts: 1 short of cpu "
	fourCores, eager := lasting("", 15, 4000), first(feature.HostsOnly)
	alone := job("", 1, 0, 99).WithConstraints(func(c *cluster.Constraints) { c.MaxPerHost = 1 })
	for _, test := range []struct {
		name   string
		set    *Set
		policy decide.Policy
		hosts  hosts
		tasks  tasks
		status decide.Status
		text   string
	}{
		{
			"pack: the others took the room", Pack, eager, hosts{online(0)}, tasks{fourCores, fourCores, fourCores},
			decide.FitsNowhere, "fits nowhere; it " + short + "(needs 4, at most 2 free)",
		},
		{
			"colocate: no room for now", Colocate, eager, hosts{online(7)}, tasks{fourCores},
			decide.Waiting, "wait: for now it " + short + "(needs 4, at most 3 free)",
		},
		{
			"colocate: no room ever", Colocate, eager, hosts{online(7)}, tasks{lasting("", 15, 11_000)},
			decide.FitsNowhere, "fits nowhere; it " + short + "(needs 11, at most 3 free)",
		},
		{
			"colocate: no room for long enough", Colocate, first(feature.LastingHosts),
			hosts{online(0, 7)}, tasks{fourCores},
			decide.Waiting,
			"wait: it fits 1 of 1 hosts, and on each of those online use would squeeze it before it ends",
		},
		{
			"colocate: the policy waits", Colocate, last{}, hosts{online(0)}, tasks{fourCores},
			decide.Waiting, "wait: the policy holds it back, although it fits 1 of 1 hosts",
		},
		{
			"dispatch: a backlog refuses nothing", dispatching, last{}, hosts{vm("a", 2, 0), vm("b", 2, 99)},
			tasks{job("", 10, 0, 5)}, decide.Placed, "b",
		},
		{
			"dispatch: too long for its deadline", dispatching, eager, hosts{vm("a", 1, 0), vm("b", 2, 0)},
			tasks{job("", 10, 0, 4)},
			decide.Refused, "refused: cannot meet its deadline: it is 4 s away, and the fastest host needs 5 s",
		},
		{
			"dispatch: the rules of a queued task count", dispatching, eager,
			hosts{vm("a", 1, 0)}, tasks{alone, new(*alone)},
			decide.FitsNowhere, "fits nowhere; it fits 0 of 1 hosts: 1 at max_per_host",
		},
		{
			"queue: only an idle VM takes a task", queueing, eager, hosts{vm("a", 1, 5), vm("b", 1, 0)},
			tasks{job("", 1, 0, 9)}, decide.Placed, "b",
		},
		{
			"queue: another took the idle VM", queueing, eager, hosts{vm("a", 1, 0)},
			tasks{job("", 1, 0, 9), job("", 1, 0, 9)}, decide.Waiting,
			"wait: it fits 1 of 1 hosts, and each of those is busy",
		},
		{
			"queue: no hosts", queueing, eager, nil, tasks{job("", 1, 0, 9), job("", 1, 0, 9)},
			decide.FitsNowhere, "fits nowhere; it fits 0 of 0 hosts",
		},
	} {
		got := answers(t, test.set, test.policy, test.hosts, test.tasks)[len(test.tasks)-1]
		if got.status != test.status || got.text != test.text {
			t.Errorf("%s: got %d, %q; want %d, %q", test.name, got.status, got.text, test.status, test.text)
		}
	}
}

func TestTheOrderOfABatch(t *testing.T) {
	// Over the greatest, the lengths are 1, 0.2 and 0.6, and the deadlines 0.5, 1 and 0.25.
	// From the most pressing, the levels of length are 2 0 1, of deadline 1 2 0, and of age 0 2 1.
	batch := tasks{job("old", 10, -9, 50), job("short", 2, -1, 100), job("urgent", 6, -5, 25)}
	for name, test := range map[string]struct {
		set    *Set
		policy first
		want   string
	}{
		"pack":                      {Pack, feature.HostsOnly, "old short urgent"},
		"dispatch":                  {dispatching, feature.HostsOnly, "urgent short old"}, // 0.425, 0.6 and 0.75
		"dispatch by length":        {Dispatch(1), feature.HostsOnly, "short urgent old"},
		"dispatch by deadline":      {Dispatch(0), feature.HostsOnly, "urgent old short"},
		"queue":                     {queueing, feature.HostsOnly, "urgent old short"}, // 2, 3 and 4
		"queue by length":           {Queue(LevelWeights{1, 0, 0}), feature.HostsOnly, "short urgent old"},
		"queue by age":              {Queue(LevelWeights{0, 0, 1}), feature.HostsOnly, "old urgent short"},
		"queue, by a policy's ties": {queueing, feature.NeverWait, "old short urgent"},
	} {
		var order []string
		for _, a := range answers(t, test.set, test.policy, hosts{vm("a", 1, 0)}, batch) {
			order = append(order, a.task)
		}
		if got := strings.Join(order, " "); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestValidateNamesAMissingInput(t *testing.T) {
	plain, bare := clustertest.Host("a", cluster.Vector{1}), clustertest.Task("t", 1)
	noBacklog, typed := vm("a", 1, 0), vm("a", 1, 0)
	noBacklog.Queue.BusyUntil = cluster.Optional{}
	typed.Queue.Type = "io"
	whole, ageless, endless := job("t", 1, 0, 1), job("t", 1, 0, 1), job("t", 1, 0, 1)
	ageless.Born = cluster.Optional{}
	endless.Work.Deadline = cluster.Optional{}
	for _, test := range []struct {
		set  *Set
		host cluster.Listing
		task *cluster.Task
		want string
	}{
		{Pack, plain, bare, "<nil>"},
		{Colocate, online(0), lasting("t", 1, 1), "<nil>"},
		{Colocate, plain, bare, `hosts: online_forecast is missing from host "a"`},
		{Colocate, online(0), bare, `tasks[0].duration_seconds is missing from task "t"`},
		{dispatching, vm("a", 1, 0), endless, "<nil>"},
		{dispatching, plain, whole, `hosts: speed is missing from host "a"`},
		{dispatching, noBacklog, whole, `hosts: backlog_seconds is missing from host "a"`},
		{dispatching, vm("a", 1, 0), bare, `tasks[0].length is missing from task "t"`},
		{dispatching, typed, whole, `tasks[0].type is missing from task "t"`},
		{queueing, vm("a", 1, 0), whole, "<nil>"},
		{queueing, vm("a", 1, 0), ageless, `tasks[0].age_seconds is missing from task "t"`},
		{queueing, vm("a", 1, 0), endless, `tasks[0].deadline_seconds is missing from task "t"`},
	} {
		in := &feature.Input{State: clustertest.State(t, "cpu", test.host), Waiting: tasks{test.task}}
		in.BacklogCPUSeconds = cluster.Some(0)
		if got := fmt.Sprint(test.set.Placing.Validate(in)); got != test.want {
			t.Errorf("%s: got %s, want %s", test.set.Scenario, got, test.want)
		}
	}
	err := Colocate.Placing.Validate(&feature.Input{State: clustertest.State(t, "cpu")})
	if !strings.HasPrefix(fmt.Sprint(err), "backlog_cpu_seconds is missing") {
		t.Errorf("colocate without a backlog: got %v", err)
	}
}

func TestASchemaIsFoundByNameAndVersion(t *testing.T) {
	for _, test := range []struct {
		scenario, name string
		version, hosts int
		want           string
	}{
		{"pack", "pack", 1, 0, "<nil>"},
		{"dispatch", "ddpg", 1, 5, "<nil>"},
		{"pack", "pack", 99, 0, "it needs the features pack v99, and this Berth has pack v"},
		{"dispatch", "ddpg", 1, 1e9, "it needs the features ddpg v1, and this Berth has dispatch v"},
		{"stack", "pack", 1, 0, `unknown scenario "stack": choose from pack, consolidate, colocate, dispatch, queue`},
	} {
		set, schema, err := Schema(test.scenario, test.name, test.version, test.hosts)
		if !strings.HasPrefix(fmt.Sprint(err), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
		if err == nil && (!slices.Contains(All, set) || schema.Name != test.name || schema.Hosts != test.hosts) {
			t.Errorf("%+v: got %s for %d hosts", test, schema.Name, schema.Hosts)
		}
	}
}
