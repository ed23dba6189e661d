package volcano

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/wire"
)

func task(name, owner string, milliCPU int) string {
	return fmt.Sprintf(`{"Name":%q,"Resreq":{"MilliCPU":%d,"Memory":1},"Pod":{"metadata":{"namespace":"n",
		"ownerReferences":[{"kind":%[3]q,"uid":%[3]q,"controller":true}]}}}`, name, milliCPU, owner)
}

func node(name string, idleMilliCPU int, tasks ...string) string {
	for i := range tasks {
		tasks[i] = fmt.Sprintf(`"t%d":%s`, i, tasks[i])
	}
	return fmt.Sprintf(`{"Name":%q,"Allocatable":{"MilliCPU":8000,"Memory":1e9},"Idle":{"MilliCPU":%d,"Memory":%d},
		"Tasks":{%s}}`, name, idleMilliCPU, 1_000_000_000-len(tasks), strings.Join(tasks, ","))
}

func call(task string, nodes ...string) string {
	return `{"task":` + task + `,"nodes":[` + strings.Join(nodes, ",") + `]}`
}

func stateOf(t *testing.T, body string) (*cluster.State, *cluster.Task) {
	t.Helper()
	c, err := Read(t.Context(), []byte(body), new(objects.Converter), wire.DefaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	state, task, err := c.State()
	if err != nil {
		t.Fatal(err)
	}
	return state, task
}

func TestDaemonsAreNotLoad(t *testing.T) {
	s, _ := stateOf(t, call(task("new", "Job", 100),
		node("idle", 7300, task("agent", "DaemonSet", 500), task("proxy", "Node", 200)),
		node("busy", 4500, task("agent", "DaemonSet", 500), task("web", "ReplicaSet", 1000))))
	idle, busy := s.Find("idle"), s.Find("busy")
	if !s.Empty(idle) || s.Host(idle).Capacity[s.CPU] != 7300 {
		t.Errorf("the idle node is %+v", s.Host(idle))
	}
	// Of 3,500 in use, 500 is the daemon's, 1,000 the task's, and 2,000 is not accounted for.
	if s.Used(busy, s.CPU) != 3000 || s.Host(busy).Unlisted[s.CPU] != 2000 || s.Free(busy)[s.CPU] != 4500 {
		t.Errorf("the busy node is %+v", s.Host(busy))
	}
}

func TestTheFloorHoldsForAServiceAndNotForAJob(t *testing.T) {
	for owner, want := range map[string]int{"ReplicaSet": 1, "Job": 2} {
		s, task := stateOf(t, call(task("second", owner, 100),
			node("a", 7900, task("first", owner, 100)), node("b", 8000)))
		if got := s.Filter(task).Candidates(nil, false); len(got) != want || got[want-1].Host != s.Find("b") {
			t.Errorf("the second pod of a %s may go to %v", owner, got)
		}
	}
}

func TestATaskWithNoRequestCountsAsTheSchedulerScoresIt(t *testing.T) {
	s, task := stateOf(t, call(task("new", "Job", 0), node("a", 8000, task("old", "Job", 0))))
	if task.Assumed[s.CPU] != 100 || s.Used(0, s.CPU) != 100 {
		t.Errorf("the task is %+v, and the node has %d in use", task, s.Used(0, s.CPU))
	}
}

func TestAStreamGivesTheSameCall(t *testing.T) {
	body, err := os.ReadFile("../testdata/volcano-prioritize.json")
	if err != nil {
		t.Fatal(err)
	}
	want, err := Read(t.Context(), body, new(objects.Converter), wire.DefaultLimits)
	if err != nil || len(want.nodes) != 3 || want.nodes[1].tasks[0].resident.Constraints.Namespace != "default" {
		t.Fatalf("got %+v, %v", want, err)
	}
	for _, size := range []int{1, 7, 100, len(body)} {
		stream := &chunks{bytes.NewReader(body), size}
		got, err := ReadStream(t.Context(), stream, new(objects.Converter), wire.DefaultLimits)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("in chunks of %d: got %+v, %v", size, got, err)
		}
	}
	broken := iotest.TimeoutReader(&chunks{bytes.NewReader(body), 100})
	if _, err := ReadStream(t.Context(), broken, nil, wire.DefaultLimits); err == nil {
		t.Error("a stream that broke off was read")
	}
}

// chunks gives at most size bytes at a time.
type chunks struct {
	*bytes.Reader
	size int
}

func (c *chunks) Read(p []byte) (int, error) { return c.Reader.Read(p[:min(len(p), c.size)]) }

func TestLimits(t *testing.T) {
	body := call(task("new", "Job", 1), node("a", 0, task("x", "Job", 1), task("y", "Job", 1)), node("b", 0))
	for name, lower := range map[string]func(*wire.Limits){
		"hosts":         func(l *wire.Limits) { l.Hosts = 1 },
		"running tasks": func(l *wire.Limits) { l.RunningTasks = 1 },
		"resources":     func(l *wire.Limits) { l.Resources = 1 },
		"kept text":     func(l *wire.Limits) { l.BodyBytes = 50 },
	} {
		limits := wire.DefaultLimits
		lower(&limits)
		if _, err := ReadStream(t.Context(), strings.NewReader(body), new(objects.Converter), limits); err == nil {
			t.Errorf("the limit on %s did not hold", name)
		}
	}
	endless := call(task("new", "Job", 1), node(strings.Repeat("n", maxNodeBytes+bufferBytes), 0))
	stream := strings.NewReader(endless)
	if _, err := ReadStream(t.Context(), stream, new(objects.Converter), wire.DefaultLimits); err == nil {
		t.Error("the limit on one node did not hold")
	}
}
