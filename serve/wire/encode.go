package wire

import (
	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
)

// Hosts writes a state as a request's hosts. Decoded, they give the same features as the state.
func Hosts(s *cluster.State) []api.Host {
	hosts := make([]api.Host, len(s.Hosts))
	for i := range s.Hosts {
		h := &s.Hosts[i]
		hosts[i] = api.Host{ID: h.ID, Capacity: resources(s, h.Capacity), Used: resources(s, h.Used), Usage: resources(s, h.Usage),
			Labels: labels(h.Labels), Unschedulable: h.Unschedulable}
		hosts[i].Speed, hosts[i].Type, hosts[i].Utilisation = optional(h.Speed), h.Type, optional(h.Utilisation)
		for _, use := range h.Cards {
			hosts[i].Cards = append(hosts[i].Cards, api.Quantity(cluster.FormatAmount(use)))
		}
		if h.BusyUntil.Known {
			hosts[i].BacklogSeconds = new(s.Backlog(i))
		}
		if h.Online != nil {
			hosts[i].OnlineForecast = &api.Forecast{StepSeconds: h.Online.StepSeconds}
			for _, step := range h.Online.Steps {
				hosts[i].OnlineForecast.Use = append(hosts[i].OnlineForecast.Use, resources(s, step))
			}
		}
		if h.Power != nil {
			hosts[i].Power = &api.Power{Watts: h.Power}
		}
		for _, t := range h.Tasks {
			task := Task(s, t)
			if task.DurationSeconds, task.Cards = nil, t.Cards.List(); t.End.Known && !t.Guessed {
				task.DurationSeconds = new(max(t.End.Value-s.Now, 1)) // an overdue task reports one second
			}
			hosts[i].Tasks = append(hosts[i].Tasks, task)
		}
	}
	return hosts
}

// Task writes a task that is yet to be placed.
func Task(s *cluster.State, t *cluster.Task) api.Task {
	task := api.Task{ID: t.ID, Request: resources(s, t.Request), Usage: resources(s, t.Usage), Workload: t.Workload,
		MaxPerHost: t.MaxPerHost, HostSelector: labels(t.Selector), Pinned: t.Pinned != ""}
	for _, sample := range t.History {
		task.UsageHistory = append(task.UsageHistory, api.Quantity(cluster.FormatAmount(int64(sample))))
	}
	task.DurationSeconds, task.Length, task.Type = optional(t.Duration), optional(t.Length), t.Type
	if t.Born.Known {
		task.AgeSeconds = new(s.Now - t.Born.Value)
	}
	if t.Deadline.Known {
		task.DeadlineSeconds = new(t.Deadline.Value - s.Now)
	}
	return task
}

func optional(o cluster.Optional) *float64 {
	if !o.Known {
		return nil
	}
	return &o.Value
}

func resources(s *cluster.State, v cluster.Vector) api.Resources {
	if v == nil {
		return nil
	}
	amounts := api.Resources{}
	for r, amount := range v {
		if amount != 0 {
			amounts[s.Resources[r]] = api.Quantity(cluster.FormatAmount(amount))
		}
	}
	return amounts
}

func labels(list []cluster.Label) map[string]string {
	if len(list) == 0 {
		return nil
	}
	pairs := map[string]string{}
	for _, l := range list {
		pairs[l.Key] = l.Value
	}
	return pairs
}
