package wire

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

var hostFields = fields{"id", "capacity", "used", "tasks", "labels", "unschedulable", "power", "usage",
	"speed", "type", "backlog_seconds", "utilisation", "online_forecast", "cards"}

func (d *Decoder) host() {
	if d.exceeds(len(d.hosts)+1, d.Limits.Hosts, "hosts", " (max-hosts)") {
		return
	}
	d.hosts = grown(d.hosts)
	h, ref := &d.hosts[len(d.hosts)-1], hostRef{firstTask: len(d.running.tasks)}
	d.object(hostFields, 2, func(key string) {
		switch key {
		case "id":
			h.ID = d.name()
		case "capacity":
			ref.capacity = d.shared(&d.amounts.capacities, down)
		case "used":
			ref.used = d.resources(up)
		case "usage":
			ref.usage = d.resources(up)
		case "tasks":
			d.array(d.runningTask)
		case "labels":
			h.Labels = d.labelMap()
		case "unschedulable":
			h.Unschedulable = d.bool()
		case "power":
			h.Power = d.power()
		case "cards":
			h.Cards = d.cards()
		case "speed":
			h.Speed = cluster.Some(d.number(minWork, maxWork))
		case "type":
			h.Type = d.string()
		case "backlog_seconds":
			h.BusyUntil = cluster.Some(d.number(0, maxSeconds))
		case "utilisation":
			h.Utilisation = cluster.Some(d.number(0, 1))
		case "online_forecast":
			h.Online, ref.forecast = d.forecast()
		}
	})
	ref.endTask = len(d.running.tasks)
	d.hostRef = append(d.hostRef, ref)
}

func (d *Decoder) runningTask() {
	if !d.exceeds(len(d.running.tasks)+1, d.Limits.RunningTasks, "tasks on hosts", " (max-running-tasks)") {
		t := d.task(&d.running)
		t.End, t.Duration = t.Duration, cluster.Optional{}
	}
}

var taskFields = fields{"id", "request", "duration_seconds", "age_seconds", "workload", "max_per_host", "host_selector",
	"pinned", "deadline_seconds", "usage", "usage_history", "length", "type", "cards"}

// task reads a task onto the end of a list. The request's clock stands at zero.
func (d *Decoder) task(list *taskList) *cluster.Task {
	list.tasks = grown(list.tasks)
	t, ref := &list.tasks[len(list.tasks)-1], taskRef{}
	d.object(taskFields, 2, func(key string) {
		switch key {
		case "id":
			t.ID = d.name()
		case "request":
			ref.request = d.shared(&d.amounts.requests, up)
		case "usage":
			ref.usage = d.resources(up)
		case "duration_seconds":
			t.Duration = cluster.Some(d.number(0, maxSeconds))
		case "age_seconds":
			t.Born = cluster.Some(-d.number(0, maxSeconds))
		case "deadline_seconds":
			t.Deadline = cluster.Some(d.number(-maxSeconds, maxSeconds))
		case "cards":
			d.array(func() { t.Cards |= 1 << int(d.number(0, cluster.MaxCards-1)) })
		case "length":
			t.Length = cluster.Some(d.number(minWork, maxWork))
		case "type":
			t.Type = d.string()
		case "workload":
			t.Workload = d.string()
		case "max_per_host":
			t.MaxPerHost = d.count(1)
		case "host_selector":
			t.Selector = d.labelMap()
		case "pinned":
			if d.bool() {
				t.Pinned = "is pinned"
			}
		case "usage_history":
			t.History = d.history()
		}
	})
	if t.MaxPerHost > 0 && t.Workload == "" {
		d.fail("max_per_host %d counts the tasks of a workload, and workload is missing", t.MaxPerHost)
	}
	list.refs = append(list.refs, ref)
	return t
}

func (d *Decoder) labelMap() []cluster.Label {
	start := len(d.labels)
	if !d.take('{') {
		d.mismatch("an object")
	}
	for read := 0; d.more(read, '}') && !d.exceeds(read+1, maxLabels, "labels", ""); read++ {
		key := d.keep(d.key())
		if slices.ContainsFunc(d.labels[start:], func(l cluster.Label) bool { return l.Key == key }) {
			d.fail("is repeated")
		}
		if d.labels = append(d.labels, cluster.Label{Key: key, Value: d.string()}); !d.ok() {
			d.within(".%.80s", key)
		}
	}
	return slices.Clip(d.labels[start:])
}

// series reads an array of at most so many numbers from 0 to high.
func (d *Decoder) series(most int, high float64) []float64 {
	start := len(d.numbers)
	d.array(func() {
		if !d.exceeds(len(d.numbers)-start+1, most, "values", "") {
			d.numbers = append(d.numbers, d.number(0, high))
		}
	})
	return slices.Clip(d.numbers[start:])
}

var powerFields = fields{"idle_watts", "max_watts", "watts"}

func (d *Decoder) power() (curve cluster.Power) {
	var idle, peak float64
	seen := d.object(powerFields, 0, func(key string) {
		switch key {
		case "idle_watts":
			idle = d.number(0, maxWatts)
		case "max_watts":
			peak = d.number(0, maxWatts)
		case "watts":
			curve = d.series(101, maxWatts)
		}
	})
	const linear, table = 0b011, 0b100
	if seen == linear {
		d.numbers = append(d.numbers, idle, peak)
		curve = slices.Clip(d.numbers[len(d.numbers)-2:])
	}
	if seen != linear && seen != table || len(curve) < 2 {
		d.fail("needs idle_watts and max_watts, or else watts at two or more evenly spaced loads")
	} else if !slices.IsSorted(curve) {
		d.fail("%v watts fall as the load rises", []float64(curve))
	}
	return curve
}

// history reads amounts, and keeps the latest.
func (d *Decoder) history() []float32 {
	start := len(d.samples)
	d.array(func() {
		if !d.exceeds(len(d.samples)-start+1, maxSeries, "values", "") {
			_, amount := d.amount()
			d.samples = append(d.samples, float32(amount))
		}
	})
	d.samples = slices.Delete(d.samples, start, max(start, len(d.samples)-cluster.HistoryLength))
	return slices.Clip(d.samples[start:])
}

var forecastFields = fields{"step_seconds", "use"}

// forecast returns a forecast whose steps are yet to be linked, and the vector of the first.
func (d *Decoder) forecast() (*cluster.Forecast, vector) {
	f, first, steps := new(cluster.Forecast), vector(d.amounts.vectors+1), 0
	d.object(forecastFields, 2, func(key string) {
		if key == "step_seconds" {
			f.StepSeconds = d.number(1e-3, maxSeconds)
			return
		}
		d.array(func() {
			if steps++; !d.exceeds(steps, maxSeries, "steps", "") {
				d.resources(up)
			}
		})
		if steps == 0 {
			d.fail("needs at least the use now")
		}
	})
	f.Steps = make([]cluster.Vector, steps)
	return f, first
}

// cards reads the share in use of each GPU card.
func (d *Decoder) cards() []int64 {
	start := len(d.cardUse)
	d.array(func() {
		_, use := d.amount()
		if use > cluster.Unit {
			d.fail("%s is more than the whole of a card, 1", cluster.FormatAmount(use))
		}
		if !d.exceeds(len(d.cardUse)-start+1, cluster.MaxCards, "cards", "") {
			d.cardUse = append(d.cardUse, use)
		}
	})
	if len(d.cardUse) == start {
		return nil
	}
	return slices.Clip(d.cardUse[start:])
}

// grown appends a zero. It doubles a full list, where append would copy a long one far more often.
func grown[T any](list []T) []T {
	n := len(list)
	if n == cap(list) {
		list = slices.Grow(list, n+1)
	}
	list = list[:n+1]
	clear(list[n:])
	return list
}
