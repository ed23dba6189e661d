package clusters

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/metrics"
	"github.com/berth/berth/serve/wire"
)

// fixture is a watched cluster on a clock that the test moves.
type fixture struct {
	*Cluster
	t   testing.TB
	now time.Time
}

func watch(t testing.TB) *fixture {
	f := &fixture{t: t}
	config := Config{MaxAge: 1000 * time.Hour, Now: func() time.Time { return f.now }}
	c, err := NewRegistry(config, wire.DefaultLimits, metrics.New()).Watch("c")
	f.check(err)
	f.Cluster = c
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

var onlyCPU = []string{"cpu"}

func newHost(id string) *cluster.Host {
	return &cluster.Host{ID: id, Offer: cluster.Offer{Capacity: cluster.Vector{8 * cluster.Unit}}}
}

// newTask is born now, and is of the workload w.
func newTask(id string, cpus int64) *cluster.Task {
	return &cluster.Task{ID: id, Workload: "w", Born: cluster.Some(0), Request: cluster.Vector{cpus * cluster.Unit}}
}

func (f *fixture) addHosts(ids ...string) {
	f.Edit(func(e Editor) {
		for _, id := range ids {
			f.check(e.SetHost(onlyCPU, newHost(id)))
		}
	})
}

func (f *fixture) runOn(host string, t *cluster.Task) {
	f.Edit(func(e Editor) { f.check(e.Run(onlyCPU, t, host)) })
}

// advise places a task on a host, whether or not it fits. see, if not nil, is shown the request.
func (f *fixture) advise(t *cluster.Task, host string, ask Ask, see func(*advisor.PlaceRequest)) error {
	if ask.Resources == nil {
		ask.Resources = onlyCPU
	}
	ask.Answer = func(request *advisor.PlaceRequest) (*advisor.PlaceResult, error) {
		if see != nil {
			see(request)
		}
		return &advisor.PlaceResult{Placements: []advisor.Placement{{Host: host}}}, nil
	}
	_, err := f.Place(advisor.PlaceRequest{Tasks: []*cluster.Task{t}}, ask)
	return err
}

func (f *fixture) describe(tasks bool) []byte {
	described, err := f.Describe(f.t.Context(), tasks)
	f.check(err)
	text, err := json.Marshal(described)
	f.check(err)
	return text
}

// expectUse checks the CPU that is used on each host, and after a plus sign what is held.
func (f *fixture) expectUse(when, want string) {
	f.t.Helper()
	var described api.Cluster
	f.check(json.Unmarshal(f.describe(false), &described))
	var hosts []string
	for _, h := range described.Hosts {
		hosts = append(hosts, strings.TrimSuffix(fmt.Sprintf("%s=%s+%s", h.ID, h.Used["cpu"], h.Held["cpu"]), "+"))
	}
	if got := strings.Join(hosts, " "); got != want {
		f.t.Errorf("%s: got %s, want %s", when, got, want)
	}
}

// everything is all that can be learned of the cluster from outside.
func (f *fixture) everything() string {
	text := f.describe(true)
	var guess cluster.Lifetime
	see := func(request *advisor.PlaceRequest) { guess = request.Tasks[0].Lifetime }
	f.check(f.advise(newTask("probe", 0), "", Ask{DryRun: true}, see))
	return fmt.Sprint(string(text), f.Resources(), guess, f.weight.hosts, f.weight.tasks, f.book.Bytes())
}

func TestATaskCountsWheneverItsHostIsThere(t *testing.T) {
	f := watch(t)
	f.runOn("a", newTask("early", 2))
	f.expectUse("before its host", "")
	f.addHosts("a", "b")
	f.check(f.advise(newTask("advised", 1), "a", Ask{}, nil))
	f.expectUse("with it", "a=2+1 b=")
	f.Edit(func(e Editor) { e.RemoveHost("a") })
	f.addHosts("c") // which takes the index that a had
	f.expectUse("without it", "b= c=")
	f.addHosts("a")
	f.expectUse("when it returns", "a=2+1 b= c=")
	f.Edit(func(e Editor) { e.EndAllBut(func(id string) bool { return id == "advised" }) })
	f.expectUse("when only the advice is left", "a=+1 b= c=")
}

func TestARepeatedRunMayChangeATask(t *testing.T) {
	f := watch(t)
	f.addHosts("a", "b")
	withPort := &cluster.Constraints{Ports: []cluster.Port{{Number: 80}}}
	listener := newTask("t", 1)
	listener.Constraints = withPort
	portIsFree := func() (free bool) {
		probe := &cluster.Task{ID: "probe", Request: cluster.Vector{0}, Constraints: withPort}
		f.check(f.advise(probe, "", Ask{DryRun: true}, func(request *advisor.PlaceRequest) {
			free = request.State.Filter(request.Tasks[0]).Fits(request.State.Find("a"))
		}))
		return free
	}
	f.runOn("a", listener)
	if portIsFree() {
		t.Error("the port is free while the task has it")
	}
	f.runOn("a", newTask("t", 3))
	if !portIsFree() {
		t.Error("the port is taken after the task gave it up")
	}
	f.expectUse("after the change", "a=3 b=")
}

func TestAHostJoinsTheStateThatThereIs(t *testing.T) {
	f := watch(t)
	f.addHosts("b")
	before := f.state
	f.addHosts("a")
	f.Edit(func(e Editor) { e.RemoveHost("b") })
	if f.state != before {
		t.Error("the state was made again")
	}
}

func TestANewResourceKeepsAllThatTheClusterHas(t *testing.T) {
	f := watch(t)
	f.addHosts("a")
	f.runOn("a", newTask("running", 2))
	f.runOn("b", newTask("early", 4))
	f.check(f.advise(newTask("advised", 1), "a", Ask{}, nil))
	f.Edit(func(e Editor) { // "accelerator" comes before "cpu", so every amount moves
		h := &cluster.Host{ID: "b", Offer: cluster.Offer{Capacity: cluster.Vector{8000, 1000}}}
		f.check(e.SetHost([]string{"cpu", "accelerator"}, h))
	})
	f.expectUse("with the new resource", "a=2+1 b=4")
	f.now = f.now.Add(Defaults.HoldFor)
	f.expectUse("when the advice has expired", "a=2 b=4")
}

func TestARequestIsMovedOntoTheCluster(t *testing.T) {
	f := watch(t)
	f.addHosts("b", "a")
	f.now = f.now.Add(100 * time.Second)
	task := &cluster.Task{
		ID:      "t",
		Born:    cluster.Some(-30),
		Request: cluster.Vector{5, 1100},
		Assumed: cluster.Vector{5, 100}, // a resource that is only assumed need not be known
	}
	ask := Ask{Resources: []string{"memory", "cpu"}, Among: [][]byte{[]byte("a"), []byte("gone"), []byte("b")}}
	var got string
	f.check(f.advise(task, "a", ask, func(request *advisor.PlaceRequest) {
		moved := request.Tasks[0]
		got = fmt.Sprintln(request.Kept, request.Offered, moved.Request, moved.Assumed, moved.Born, moved.Constraints)
	}))
	if want := "c [1 -1 0] [1100] [100] {70 true} <nil>\n"; got != want { // born at 100 - 30
		t.Errorf("got %s, want %s", got, want)
	}
	f.expectUse("what is assumed is not shown", "a=+1 b=")
	f.check(f.advise(task, "a", Ask{Resources: ask.Resources, Among: [][]byte{}}, func(request *advisor.PlaceRequest) {
		if request.Offered == nil {
			t.Error("an offer of no host became one of all")
		}
	}))
}

func TestAdviceInShadowTakesNoRoom(t *testing.T) {
	f := watch(t)
	f.addHosts("a")
	f.check(f.advise(newTask("t", 1), "a", Ask{Shadow: true}, nil))
	f.expectUse("advised", "a=")
	if held := f.Summary().HeldCount; held != 1 {
		t.Errorf("%d pieces of advice are followed up", held)
	}
	f.runOn("a", newTask("t", 1))
	f.expectUse("started", "a=1")
}

func TestHeldAdviceIsPinnedInASnapshotAlone(t *testing.T) {
	f := watch(t)
	f.addHosts("a")
	f.check(f.advise(newTask("t", 1), "a", Ask{}, nil))
	s, _, err := f.Snapshot(cluster.Optional{})
	f.check(err)
	if pin := s.Tasks(0)[0].Pin; pin != "has been advised and has not started" || f.tasks["t"].Pin != "" {
		t.Errorf("the snapshot's pin is %q, and the cluster's %q", pin, f.tasks["t"].Pin)
	}
}

func panics(work func()) (did bool) {
	defer func() { did = recover() != nil }()
	work()
	return false
}

// randomEdit makes one change of any kind.
func (f *fixture) randomEdit(e Editor, rng *rand.Rand) {
	host, id := fmt.Sprint("h", rng.IntN(4)), fmt.Sprint("t", rng.IntN(12))
	switch rng.IntN(8) {
	case 0:
		e.RemoveHost(host)
	case 1:
		f.check(e.SetHost([]string{fmt.Sprint("r", rng.IntN(100))}, newHost(host)))
	case 2:
		f.check(e.SetHost(onlyCPU, newHost(host)))
	case 3:
		e.End(id)
	case 4:
		e.Touch()
	default:
		f.check(e.Run(onlyCPU, newTask(id, rng.Int64N(3)), host))
	}
}

func TestAPanicOrAnErrorLeavesNothingHalfChanged(t *testing.T) {
	f, rng := watch(t), rand.New(rand.NewPCG(1, 1))
	for step := range 300 {
		f.now = f.now.Add(16 * time.Second)
		f.Edit(func(e Editor) { f.randomEdit(e, rng) })
		advised := newTask(fmt.Sprint("t", 8+rng.IntN(8)), 1)
		if err := f.advise(advised, "h0", Ask{}, nil); fault.KindOf(err) != fault.KindConflict {
			f.check(err)
		}
		before := f.everything()
		edit := func(e Editor) {
			for range 6 {
				f.randomEdit(e, rng)
			}
			panic("halfway")
		}
		if !panics(func() { f.Edit(edit) }) {
			t.Fatal("the panic did not go on")
		}
		panics(func() { _ = f.advise(advised, "h1", Ask{}, func(*advisor.PlaceRequest) { panic("in the policy") }) })
		fail := func(*advisor.PlaceRequest) (*advisor.PlaceResult, error) { return nil, errors.New("no answer") }
		_, _ = f.Place(advisor.PlaceRequest{Tasks: []*cluster.Task{advised}}, Ask{Resources: onlyCPU, Answer: fail})
		if after := f.everything(); after != before {
			t.Fatalf("step %d: %s\nbecame %s", step, before, after)
		}
	}
}

func TestTheRegistry(t *testing.T) {
	var now time.Time
	r := NewRegistry(Config{MaxClusters: 2, Now: func() time.Time { return now }}, wire.DefaultLimits, metrics.New())
	put := func(name string) error {
		_, err := r.Put(t.Context(), name, new(wire.Change))
		return err
	}
	expect := func(what string, err error, want fault.Kind) {
		if fault.KindOf(err) != want {
			t.Errorf("%s: got %v, want the kind %d", what, err, want)
		}
	}
	_, err := r.Watch("watched")
	expect("a watch", err, fault.None)
	expect("replacing it", put("watched"), fault.KindConflict)
	expect("deleting it", r.Delete("watched"), fault.KindConflict)
	expect("deleting what is not there", r.Delete("old"), fault.KindNotFound)
	expect("a bad name", put("a b"), fault.KindInvalid)
	expect("a second cluster", put("old"), fault.None)
	expect("a third", put("new"), fault.KindUnprocessable)
	now = now.Add(Defaults.MaxAge + time.Second)
	expect("a third, once the second is stale", put("new"), fault.None)
	var names []string
	for _, c := range r.List().Clusters {
		names = append(names, c.Name)
	}
	if !slices.Equal(names, []string{"new", "watched"}) {
		t.Errorf("the clusters are %v", names)
	}
}

func TestAdviceThatHasEndedIsNotKeptBehindSomeThatHasNot(t *testing.T) {
	f := watch(t)
	f.addHosts("a")
	f.check(f.advise(newTask("lingers", 0), "a", Ask{}, nil))
	for range 5000 {
		f.check(f.advise(newTask("again", 0), "a", Ask{}, nil))
	}
	if len(f.holds) > 2000 || f.Summary().HeldCount != 2 {
		t.Errorf("%d records are kept for %d holds", len(f.holds), f.held)
	}
}

func TestAClusterThatHasLostMostOfItsHostsGivesTheirMemoryBack(t *testing.T) {
	f := watch(t)
	f.addHosts("a")
	f.runOn("a", newTask("runs", 2))
	f.check(f.advise(newTask("held", 1), "a", Ask{}, nil))
	before := f.everything()
	for i := range 3000 {
		f.addHosts(fmt.Sprint(i))
	}
	for i := range 3000 {
		f.Edit(func(e Editor) { e.RemoveHost(fmt.Sprint(i)) })
	}
	if after := f.everything(); after != before || f.state.Slots() > 1002 {
		t.Errorf("it has %d slots, and %s became %s", f.state.Slots(), before, after)
	}
}
