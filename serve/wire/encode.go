package wire

import (
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
)

// Hosts writes a state as a request's hosts, in the order of their IDs. Decoded, they give the same features.
func Hosts(s *cluster.State) []api.Host {
	hosts := make([]api.Host, len(s.Hosts()))
	for i, h := range s.Hosts() {
		hosts[i] = Host(s, h, true)
	}
	return hosts
}

// Host writes one host of a state, with its tasks or without.
func Host(s *cluster.State, h cluster.HostIndex, tasks bool) api.Host {
	from := s.Host(h)
	host := api.Host{
		ID:            from.ID,
		Capacity:      Amounts(s.Resources, from.Capacity),
		Used:          Amounts(s.Resources, used(s, h)),
		Usage:         Amounts(s.Resources, from.Usage),
		Labels:        writeLabels(from.Labels),
		Unschedulable: from.Unschedulable,
		Cards:         Quantities(s.CardUse(h)),
		PricePerHour:  writeOptional(from.Price),
	}
	if s.Measured() {
		host.Usage = Amounts(s.Resources, s.Usage(h))
	}
	if from.Power != nil {
		host.Power = &api.Power{Watts: from.Power}
	}
	if queue := from.Queue; queue != nil {
		host.Speed = writeOptional(queue.Speed)
		host.Type = queue.Type
		host.Utilisation = writeOptional(queue.Utilisation)
		if queue.BusyUntil.Known {
			host.BacklogSeconds = new(s.Backlog(h))
		}
	}
	if from.Online != nil {
		host.OnlineForecast = &api.Forecast{StepSeconds: from.Online.StepSeconds}
		for _, step := range from.Online.Steps {
			host.OnlineForecast.Use = append(host.OnlineForecast.Use, Amounts(s.Resources, step))
		}
	}
	if from.Restrictions != nil {
		writeRestrictions(&host, from.Restrictions)
	}
	if tasks {
		host.Tasks = each(s.Tasks(h), func(t cluster.Running) api.Task { return writeRunning(s, t) })
	}
	return host
}

// used is what is taken on a host, without what is only assumed.
func used(s *cluster.State, h cluster.HostIndex) cluster.Vector {
	sum := make(cluster.Vector, len(s.Resources))
	for r := range sum {
		sum[r] = s.Used(h, r)
		for _, t := range s.Tasks(h) {
			sum[r] -= t.Assumed.At(r)
		}
		sum[r] = min(sum[r], cluster.MaxAmount)
	}
	return sum
}

func writeRunning(s *cluster.State, t cluster.Running) api.Task {
	const overdueSeconds = 1 // what a task that should have ended reports
	task := Task(s, t.Task)
	task.Cards = t.Cards.List()
	task.DurationSeconds = nil
	if t.Lifetime.Source == cluster.Stated {
		task.DurationSeconds = new(max(t.End().Value-s.Now, overdueSeconds))
	}
	return task
}

// Task writes a task that is yet to be placed.
func Task(s *cluster.State, t *cluster.Task) api.Task {
	task := api.Task{
		ID:           t.ID,
		Workload:     t.Workload,
		Request:      Amounts(s.Resources, Asked(t)),
		Assumed:      Amounts(s.Resources, t.Assumed),
		UsageHistory: Quantities(t.Samples()),
		Pinned:       t.Pin != "",
	}
	if t.Usage != nil {
		task.Usage = Amounts(s.Resources, t.Usage.Now)
	}
	if t.Lifetime.Known() {
		task.DurationSeconds = new(t.Lifetime.Seconds)
	}
	if t.Born.Known {
		task.AgeSeconds = new(s.Now - t.Born.Value)
	}
	if t.Work != nil {
		task.Length = writeOptional(t.Work.Length)
		task.Type = t.Work.Type
		if t.Work.Deadline.Known {
			task.DeadlineSeconds = new(t.Work.Deadline.Value - s.Now)
		}
	}
	if t.Pin != plainPin {
		task.PinReason = t.Pin
	}
	if t.Constraints != nil {
		writeTaskConstraints(&task, *t.Constraints)
	}
	return task
}

// Asked is what a task requests, without what is assumed. It may be the task's own vector.
func Asked(t *cluster.Task) cluster.Vector {
	if t.Assumed == nil {
		return t.Request
	}
	request := slices.Clone(t.Request)
	for r := range request {
		request[r] = asked(t, r)
	}
	return request
}

// Amounts writes a vector by the names of its resources, and leaves out those that are zero. Nil stays nil.
func Amounts(resources []string, v cluster.Vector) api.Resources {
	if v == nil {
		return nil
	}
	amounts := api.Resources{}
	for r, amount := range v {
		if amount != 0 {
			amounts[resources[r]] = api.Quantity(cluster.FormatAmount(amount))
		}
	}
	return amounts
}

// Quantities writes a list of thousandths.
func Quantities[T int64 | float32](amounts []T) []api.Quantity {
	return each(amounts, func(amount T) api.Quantity { return api.Quantity(cluster.FormatAmount(int64(amount))) })
}

// each converts every item of a list. The result is never nil, which JSON would write as null.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func writeOptional(o cluster.Optional) *float64 {
	if !o.Known {
		return nil
	}
	return new(o.Value)
}

func writeLabels(labels cluster.Labels) map[string]string {
	if len(labels) == 0 {
		return nil
	}
	pairs := make(map[string]string, len(labels))
	for _, label := range labels {
		pairs[label.Key] = label.Value
	}
	return pairs
}
