package wire

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// taskMaps is the resource maps that make up a task's request.
type taskMaps struct{ request, assumed vector }

// runningTask reads a task that a host lists.
func (d *Decoder) runningTask() {
	if !d.exceeds(len(d.running)+1, d.Limits.RunningTasks, "tasks on hosts (max-running-tasks)") {
		d.task(extend(&d.running), extend(&d.runningMaps))
	}
}

// pendingTask reads a task that no host lists. what names such tasks and their limit.
func (d *Decoder) pendingTask(what string) (t cluster.Running) {
	if !d.exceeds(len(d.pending)+1, d.Limits.Tasks, what) {
		d.task(&t, extend(&d.pendingMaps))
		d.pending = append(d.pending, t.Task)
	}
	return t
}

var taskFields = required("id", "request").optional("duration_seconds", "age_seconds", "workload", "max_per_host",
	"host_selector", "pinned", "deadline_seconds", "usage", "usage_history", "length", "type", "cards", "assumed",
	"constraints", "pin_reason")

func (d *Decoder) task(t *cluster.Running, maps *taskMaps) {
	d.claimNowAndThen()
	t.Task = allocate(&d.tasks)
	var parts constraintParts
	d.object(taskFields, func(key string) {
		switch key {
		case "id":
			t.ID = d.name()
		case "request":
			maps.request = d.shared(&d.amounts.requests, up)
		case "duration_seconds":
			t.Lifetime = cluster.Lasting(d.number(0, maxSeconds))
		case "age_seconds":
			t.Born = cluster.Some(-d.number(0, maxSeconds))
		case "workload":
			t.Workload = d.string()
		case "assumed":
			maps.assumed = d.resources(up)
		case "cards":
			t.Cards = d.cards()
		case "usage", "usage_history":
			d.usageField(t.Task, key)
		case "length", "type", "deadline_seconds":
			d.workField(t.Task, key)
		case "pinned", "pin_reason":
			d.mobilityField(t.Task, key)
		default:
			d.constraintPart(&parts, key)
		}
	})
	if parts.maxPerHost > 0 && t.Workload == "" {
		d.fail("max_per_host %d counts the tasks of a workload, and workload is missing", parts.maxPerHost)
	}
	t.Constraints = d.joinConstraints(&parts)
}

// cards reads an array of indexes into a host's cards.
func (d *Decoder) cards() (cards cluster.Cards) {
	d.array(func() { cards |= 1 << int(d.number(0, cluster.MaxCards-1)) })
	return cards
}

func (d *Decoder) usageField(t *cluster.Task, key string) {
	if key == "usage" {
		d.amounts.link(&d.usageOf(t).Now, d.resources(up))
		return
	}
	given := len(amountList(d, &d.samples, maxSeries, "values"))
	start := len(d.samples) - given
	surplus := max(given-cluster.HistoryLength, 0)
	d.samples = slices.Delete(d.samples, start, start+surplus)
	if len(d.samples) > start {
		d.usageOf(t).History = cluster.NewHistory(slices.Clip(d.samples[start:]))
	}
}

func (d *Decoder) usageOf(t *cluster.Task) *cluster.Usage {
	if t.Usage == nil {
		t.Usage = allocate(&d.usages)
	}
	return t.Usage
}

func (d *Decoder) workField(t *cluster.Task, key string) {
	if t.Work == nil {
		t.Work = allocate(&d.works)
	}
	switch key {
	case "length":
		t.Work.Length = cluster.Some(d.number(minWork, maxWork))
	case "type":
		t.Work.Type = d.string()
	case "deadline_seconds":
		t.Work.Deadline = cluster.Some(d.number(-maxSeconds, maxSeconds))
	}
}

// plainPin is the reason of a task that is pinned and does not say why.
const plainPin = "is pinned"

func (d *Decoder) mobilityField(t *cluster.Task, key string) {
	if key == "pin_reason" {
		t.Pin = d.ownName()
	} else if d.bool() && t.Pin == "" {
		t.Pin = plainPin
	}
}
