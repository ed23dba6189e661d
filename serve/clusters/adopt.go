package clusters

import (
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/fault"
)

// learn adds the names of resources that are new to the cluster, up to a limit.
func (c *Cluster) learn(names []string) error {
	limit := c.limits.Resources
	if c.watched {
		limit = cluster.MaxResources
	}
	if !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(c.resources, name) }) {
		return nil
	}
	old, all := c.resources, slices.Concat(c.resources, names)
	slices.Sort(all)
	if all = slices.Compact(all); len(all) > limit {
		return fault.Unprocessable("cluster %q would have %d resource names, past the limit of %d (max-resources)", c.name, len(all), limit)
	}
	for i := range all {
		all[i] = strings.Clone(all[i])
	}
	c.resources, c.state = all, nil
	for _, h := range c.hosts {
		c.convertHost(old, &h.Host)
	}
	for _, t := range c.tasks {
		t.Request, t.Usage = c.convert(old, t.Request), c.convert(old, t.Usage)
	}
	return nil
}

// convert returns a copy of a vector in the cluster's resources. Those that it lacks are dropped.
func (c *Cluster) convert(names []string, v cluster.Vector) cluster.Vector {
	if v == nil {
		return nil
	}
	out := make(cluster.Vector, len(c.resources))
	for r, amount := range v {
		if at := slices.Index(c.resources, names[r]); at >= 0 {
			out[at] = amount
		}
	}
	return out
}

func (c *Cluster) convertHost(names []string, h *cluster.Host) {
	h.Capacity, h.Used, h.Usage = c.convert(names, h.Capacity), c.convert(names, h.Used), c.convert(names, h.Usage)
	if h.Online != nil {
		h.Online = &cluster.Forecast{StepSeconds: h.Online.StepSeconds, Steps: slices.Clone(h.Online.Steps)}
		for i, step := range h.Online.Steps {
			h.Online.Steps[i] = c.convert(names, step)
		}
	}
}

// adoptHost copies a host out of a request's memory, onto the cluster's clock, without its tasks.
func (c *Cluster) adoptHost(from *cluster.State, index int) cluster.Host {
	h := from.Hosts[index]
	h.Used, h.Cards = slices.Clone(h.Used), slices.Clone(h.Cards)
	for _, t := range h.Tasks {
		for r, amount := range t.Request {
			h.Used[r] -= amount
		}
		for _, card := range t.Cards.List() {
			if h.Cards != nil {
				h.Cards[card] = max(0, h.Cards[card]-min(t.Request[from.GPU], cluster.Unit))
			}
		}
	}
	if h.Cards != nil {
		h.Used[from.GPU] = 0 // the cards say it
	}
	c.convertHost(from.Resources, &h)
	h.ID, h.Type, h.Labels, h.Power, h.Tasks = strings.Clone(h.ID), strings.Clone(h.Type), cloneLabels(h.Labels), slices.Clone(h.Power), nil
	h.BusyUntil.Value += c.now
	return h
}

// adoptTask copies a task out of a request's memory, onto the cluster's clock.
func (c *Cluster) adoptTask(names []string, from *cluster.Task, host string) *task {
	t := &task{Task: *from, host: strings.Clone(host)}
	t.ID, t.Workload, t.Type, t.Selector = strings.Clone(t.ID), strings.Clone(t.Workload), strings.Clone(t.Type), cloneLabels(t.Selector)
	t.Request, t.Usage, t.History, t.Owner = c.convert(names, t.Request), c.convert(names, t.Usage), slices.Clone(t.History), nil
	for _, instant := range []*cluster.Optional{&t.Born, &t.End, &t.Deadline} {
		if instant.Known {
			instant.Value += c.now
		}
	}
	if t.Duration.Known && host != "" {
		t.End = cluster.Some(c.now + t.Duration.Value)
	}
	return t
}

func cloneLabels(labels []cluster.Label) (clone []cluster.Label) {
	for _, l := range labels {
		clone = append(clone, cluster.Label{Key: strings.Clone(l.Key), Value: strings.Clone(l.Value)})
	}
	return clone
}
