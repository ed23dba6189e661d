package formats

import (
	"bufio"
	"math"
	"regexp"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/table"
)

// googleColumns names the columns of task_events, which has no header.
var googleColumns = []string{
	"time", "missing", "job", "task", "machine", "event", "user", "class", "priority",
	"cpu", "memory", "disk", "different_machines",
}

// These are the positions of the columns that are read. Memory follows CPU.
const (
	googleTime  = 0
	googleJob   = 2
	googleTask  = 3
	googleEvent = 5
	googleCPU   = 9
)

// The events from googleScheduled to googleLost start or end a run. The others change nothing.
const (
	googleScheduled = "1"
	googleLost      = "6"
)

const microsPerSecond = 1e6

var googleRow = regexp.MustCompile(`^\d+,\d?,\d+,\d+,\d*,\d(,[^,\n]*){7}\r?(\n|$)`)

func isGoogle(text *bufio.Reader) bool {
	const rowBytes = 512
	head, _ := text.Peek(rowBytes)
	return googleRow.Match(head)
}

// googleEvents reads the task_events of Google's clusterdata-2011. Each time that a task is
// scheduled is a job, until it is evicted, fails, finishes, is killed or is lost. Its workload is
// its job's id. Events must be in order of time, as they are published.
type googleEvents struct {
	*builder
	running map[string]googleRun
	latest  float64 // the time of the last event, in microseconds
}

type googleRun struct {
	arrival float64
	request [2]int64
}

// read takes in one file of events. A run may begin in one file and end in a later one.
func (g *googleEvents) read(text *bufio.Reader) error {
	t, err := table.Headerless(text, googleColumns)
	if err != nil {
		return err
	}
	if g.running == nil {
		g.running = map[string]googleRun{}
		g.Format = "google-2011 task events"
		g.Resources = []string{"cpu", "memory"}
	}
	return t.Each(func() error { return g.event(t) })
}

// event ends any run of the current row's task, and begins another if the task was scheduled.
func (g *googleEvents) event(t *table.Table) error {
	micros, err := t.Float(googleTime)
	switch {
	case err != nil:
		return err
	case micros < g.latest:
		return t.Errorf(googleTime, "is earlier than the event before it: sort the events by time")
	case micros >= math.MaxInt64: // this time stands for after the trace's end
		return nil
	}
	g.latest = micros
	kind := t.Cell(googleEvent)
	if kind < googleScheduled || kind > googleLost {
		return nil
	}
	id := t.Cell(googleJob) + "/" + t.Cell(googleTask)
	if run, ok := g.running[id]; ok {
		delete(g.running, id)
		if err := g.end(id, run, micros/microsPerSecond); err != nil {
			return err
		}
	}
	if kind != googleScheduled {
		return nil
	}
	return g.begin(t, id, micros/microsPerSecond)
}

func (g *googleEvents) begin(t *table.Table, id string, at float64) error {
	g.Rows++
	if t.Cell(googleCPU) == "" {
		return g.skip("no requests")
	}
	run := googleRun{arrival: at}
	for r := range run.request {
		_, roundedUp, err := t.Amount(googleCPU+r, 0)
		if err != nil {
			return err
		}
		run.request[r] = roundedUp
	}
	g.running[id] = run
	return nil
}

func (g *googleEvents) end(id string, run googleRun, at float64) error {
	job, _, _ := strings.Cut(id, "/")
	spec := wants{Request: cluster.Vector(run.request[:]), Workload: job}
	return g.add(workload.Job{ID: id, Arrival: run.arrival, Seconds: at - run.arrival}, &spec)
}

// finish adds the runs that never ended.
func (g *googleEvents) finish() error {
	for id, run := range g.running {
		if err := g.end(id, run, math.Inf(1)); err != nil {
			return err
		}
	}
	return nil
}
