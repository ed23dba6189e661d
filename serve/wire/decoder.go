// Package wire turns request bodies into cluster state, with no map or allocation for each host.
package wire

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/fault"
)

// Decoder reads one body at a time. What it returns is valid until its next use.
type Decoder struct {
	Limits Limits

	reader
	amounts amounts
	hosts   []cluster.Host
	hostRef []hostRef
	// running is the tasks listed on hosts, and pending those to place.
	running, pending taskList
	labels           []cluster.Label
	numbers          []float64
	cardUse          []int64
	samples          []float32
	ids              map[string]struct{}
	state            cluster.State
}

// hostRef is what a host refers to in lists that may still move.
type hostRef struct {
	capacity, used, usage, forecast vector
	firstTask, endTask              int
}

type taskRef struct{ request, usage vector }

type taskList struct {
	tasks    []cluster.Task
	refs     []taskRef
	pointers []*cluster.Task
}

func (d *Decoder) reset(body []byte) {
	d.reader.reset(body)
	d.amounts.reset()
	d.hosts, d.hostRef, d.labels, d.numbers = d.hosts[:0], d.hostRef[:0], d.labels[:0], d.numbers[:0]
	d.samples, d.cardUse = d.samples[:0], d.cardUse[:0]
	for _, list := range []*taskList{&d.running, &d.pending} {
		list.tasks, list.refs = list.tasks[:0], list.refs[:0]
	}
}

// Placement is a decoded body of POST /v1/placements.
type Placement struct {
	Policy string
	// Scenario settles which baseline of a name is meant.
	Scenario string
	// Cluster, if set, stands for the hosts, and State has only the names of resources.
	Cluster string
	// Kept is true if State is a cluster's, which outlives the request.
	Kept bool
	// NoFallback makes a model's fault an error.
	NoFallback bool
	DryRun     bool
	Explain    bool
	State      *cluster.State
	Tasks      []*cluster.Task
}

var placementFields = fields{"tasks", "hosts", "policy", "explain", "scenario", "backlog_cpu_seconds", "cluster", "dry_run"}

// Placement decodes a placement request.
func (d *Decoder) Placement(body []byte) (*Placement, error) {
	d.reset(body)
	p := new(Placement)
	var backlog cluster.Optional
	seen := d.object(placementFields, 1, func(key string) {
		switch key {
		case "hosts":
			d.array(d.host)
		case "tasks":
			d.array(func() {
				if !d.exceeds(len(d.pending.tasks)+1, d.Limits.Tasks, "tasks to place", " (max-tasks)") {
					d.task(&d.pending)
				}
			})
		case "policy":
			p.Policy = d.string()
		case "cluster":
			p.Cluster = d.name()
		case "dry_run":
			p.DryRun = d.bool()
		case "scenario":
			p.Scenario = d.string()
		case "backlog_cpu_seconds":
			backlog = cluster.Some(cluster.Unit * d.number(0, maxWork))
		case "explain":
			p.Explain = d.bool()
		}
	})
	if err := cmp.Or(d.finish(), oneFleet(seen&0b10 != 0, p.Cluster)); err != nil {
		return nil, err
	}
	if err := d.Limits.CheckWork(len(d.hosts), len(d.pending.tasks)); err != nil {
		return nil, err
	}
	var err error
	if p.State, err = d.build(); err != nil {
		return nil, err
	}
	p.Tasks, p.State.BacklogCPUSeconds = d.pending.pointers, backlog
	return p, nil
}

func oneFleet(hosts bool, cluster string) error {
	if !hosts && cluster == "" {
		return fault.Invalid("hosts: is missing; give hosts, or the name of a registered cluster")
	} else if hosts && cluster != "" {
		return fault.Invalid("cluster: %q is given as well as hosts; give one of them", cluster)
	}
	return nil
}

// build links what was read into a state.
func (d *Decoder) build() (*cluster.State, error) {
	if err := d.link(); err != nil {
		return nil, err
	}
	if err := d.state.Reset(d.amounts.resources, d.hosts); err != nil {
		return nil, fault.Invalid("%v", err)
	}
	return &d.state, nil
}

// link gives hosts and tasks their vectors, and checks what spans several fields.
func (d *Decoder) link() error {
	a := &d.amounts
	a.build()
	for _, list := range []*taskList{&d.running, &d.pending} {
		list.pointers = cluster.Resize(list.pointers, len(list.tasks))
		for i, ref := range list.refs {
			t := &list.tasks[i]
			t.Request, t.Usage, list.pointers[i] = a.get(ref.request), a.get(ref.usage), t
		}
	}
	for i, ref := range d.hostRef {
		h := &d.hosts[i]
		h.Capacity, h.Used, h.Usage = a.get(ref.capacity), a.get(ref.used), a.get(ref.usage)
		h.Tasks = d.running.pointers[ref.firstTask:ref.endTask]
		for step := 0; h.Online != nil && step < len(h.Online.Steps); step++ {
			h.Online.Steps[step] = a.get(ref.forecast + vector(step))
		}
		if len(h.Tasks) > 0 {
			if err := d.checkUsed(i); err != nil {
				return err
			}
		}
	}
	return d.checkTaskIDs()
}

// checkUsed refuses a host that lists more in its tasks than it says is used.
func (d *Decoder) checkUsed(host int) error {
	h, ref := &d.hosts[host], d.hostRef[host]
	for r, used := range h.Used {
		var sum int64
		for _, t := range h.Tasks {
			sum = min(sum+t.Request[r], cluster.MaxAmount)
		}
		// Each request was rounded up by itself, so their sum may pass a total that is honest.
		for i := ref.firstTask; sum > used && i < ref.endTask; i++ {
			if d.amounts.roundedUp(d.running.refs[i].request, r) {
				sum--
			}
		}
		if sum > used {
			return fault.Invalid("hosts[%d].used.%s: %q is less than the %s that the tasks of host %q request",
				host, d.amounts.resources[r], cluster.FormatAmount(used), cluster.FormatAmount(sum), h.ID)
		}
	}
	return nil
}

func (d *Decoder) checkTaskIDs() error {
	total := len(d.running.tasks) + len(d.pending.tasks)
	if total < 2 {
		return nil
	}
	if d.ids == nil || len(d.ids) > 4*total { // clearing a map costs as much as its largest size
		d.ids = make(map[string]struct{}, total)
	}
	clear(d.ids)
	repeated := func(t *cluster.Task) bool {
		before := len(d.ids)
		d.ids[t.ID] = struct{}{}
		return len(d.ids) == before
	}
	for host := range d.hosts {
		if i := slices.IndexFunc(d.hosts[host].Tasks, repeated); i >= 0 {
			return repeatedID(fmt.Sprintf("hosts[%d].tasks[%d]", host, i), d.hosts[host].Tasks[i])
		}
	}
	if i := slices.IndexFunc(d.pending.pointers, repeated); i >= 0 {
		return repeatedID(fmt.Sprintf("tasks[%d]", i), d.pending.pointers[i])
	}
	return nil
}

func repeatedID(path string, t *cluster.Task) error {
	return fault.Invalid("%s.id: %q is repeated", path, t.ID)
}
