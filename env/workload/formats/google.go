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

var googleRow = regexp.MustCompile(`^\d+,\d?,\d+,\d+,\d*,\d(,[^,\n]*){7}\r?(\n|$)`)

func isGoogle(text *bufio.Reader) bool {
	head, _ := text.Peek(512)
	return googleRow.Match(head)
}

// googleEvents reads the task_events of Google's clusterdata-2011. Each time that a task is
// scheduled is a job, until it is evicted, fails, finishes, is killed or is lost. Its workload is
// its job's id. Events must be in order of time, as they are published.
type googleEvents struct {
	*builder
	running map[string]googleRun
	latest  float64
}

type googleRun struct {
	arrival float64
	request [2]int64
}

func (g *googleEvents) read(text *bufio.Reader) error {
	const timeColumn, job, task, event, cpu = 0, 2, 3, 5, 9
	t, err := table.Headerless(text, strings.Fields("time missing job task machine event user class priority cpu memory disk different_machines"))
	if err != nil {
		return err
	}
	if g.running == nil {
		g.running, g.Format, g.Resources = map[string]googleRun{}, "google-2011 task events", []string{"cpu", "memory"}
	}
	return t.Each(func() error {
		micros, err := t.Float(timeColumn)
		if err != nil {
			return err
		} else if micros < g.latest {
			return t.Errorf(timeColumn, "is earlier than the event before it: sort the events by time")
		} else if micros >= math.MaxInt64 { // this time stands for after the trace's end
			return nil
		}
		g.latest = micros
		kind, id := t.Cell(event), t.Cell(job)+"/"+t.Cell(task)
		if kind < "1" || kind > "6" {
			return nil
		}
		if run, ok := g.running[id]; ok {
			delete(g.running, id)
			if err := g.end(id, run, micros/1e6); err != nil {
				return err
			}
		}
		if kind != "1" {
			return nil
		}
		if g.Rows++; t.Cell(cpu) == "" {
			return g.skip("no requests")
		}
		run := googleRun{arrival: micros / 1e6}
		for r := range run.request {
			if _, run.request[r], err = t.Amount(cpu+r, 0); err != nil {
				return err
			}
		}
		g.running[id] = run
		return nil
	})
}

func (g *googleEvents) end(id string, run googleRun, at float64) error {
	job, _, _ := strings.Cut(id, "/")
	return g.add(workload.Job{ID: id, Arrival: run.arrival, Seconds: at - run.arrival}, &workload.Spec{Request: cluster.Vector(run.request[:]), Workload: job})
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
