package why

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
)

// aspect is something about a host that an operator would name as a cause.
type aspect uint8

const (
	fullness aspect = iota
	beingOn
	price
	size
	stranding
	staying
	finishing
	position
)

// columnAspects sorts the columns of every schema by their names. The first that matches holds.
var columnAspects = []struct {
	names  *regexp.Regexp
	aspect aspect
}{
	{regexp.MustCompile(`opens`), beingOn},
	{regexp.MustCompile(`^cost|^efficiency$`), price},
	{regexp.MustCompile(`size$|^takes_|^holds_load$|^spends_|reserve$|^scarce_capacity$|^task_share`), size},
	{regexp.MustCompile(`strand|unasked|uneven|fragments|card|tilt`), stranding},
	{regexp.MustCompile(`order$`), position},
	{regexp.MustCompile(`(^|_)(age|oldest|end|timed|lifetime|tasks)(_|$)|until_empty|outlast|exten`), staying},
}

// aspectOf is the aspect that a column measures.
func (c *Contest) aspectOf(column string) aspect {
	if c.Schema.Name == "pack" || strings.Contains(column, "tilt") {
		for _, candidate := range columnAspects {
			if candidate.names.MatchString(column) {
				return c.stated(candidate.aspect)
			}
		}
	}
	return c.usual()
}

// stated takes a host's size for its cost, if neither host says what that is.
func (c *Contest) stated(a aspect) aspect {
	known := func(h *Host) bool { return h.Price.Known || h.Watts.Known }
	if a == price && !known(&c.Winner) && !known(&c.RunnerUp) {
		return size
	}
	return a
}

// usual is the aspect that matters most for hosts of this kind.
func (c *Contest) usual() aspect {
	if c.Winner.Finish.Known {
		return finishing
	}
	return fullness
}

// describe names an aspect, with the winner's figures and then the runner-up's.
func (c *Contest) describe(a aspect) string {
	against := func(name string, figure func(*Host) string) string {
		return fmt.Sprintf("%s (%s; against %s)", name, figure(&c.Winner), figure(&c.RunnerUp))
	}
	switch c.stated(a) {
	case beingOn:
		return against("whether it is on", onOrOff)
	case price:
		return against("what it costs", func(h *Host) string { return costOf(h) + " for " + c.amounts(h, h.Capacity) })
	case size:
		return against("its size", func(h *Host) string { return c.amounts(h, h.Capacity) })
	case stranding:
		return against("what it would strand", c.leftOver)
	case staying:
		return against("how long it stays on", stay)
	case finishing:
		return against("how soon the task would end", func(h *Host) string { return duration(h.Finish.Value) })
	case position:
		return "its place in the order of ids, which keeps tasks on the same few hosts"
	default:
		return against("how full it would be", c.shares)
	}
}

func onOrOff(h *Host) string {
	if h.Empty {
		return "empty"
	}
	return "in use"
}

func costOf(h *Host) string {
	switch {
	case h.Price.Known:
		return fmt.Sprintf("%.4g an hour", h.Price.Value)
	case h.Watts.Known:
		return fmt.Sprintf("%.0f W at half load", h.Watts.Value)
	}
	return "no stated cost"
}

func stay(h *Host) string {
	switch {
	case h.UntilEmpty.Known:
		return "busy for another " + duration(h.UntilEmpty.Value)
	case h.OldestAge.Known:
		return "a task that has run for " + duration(h.OldestAge.Value)
	case h.Empty:
		return "no task"
	}
	return "no times known"
}

func duration(seconds float64) string {
	const minute, hour, day = 60, 3600, 24 * 3600
	switch {
	case seconds >= 2*day:
		return fmt.Sprintf("%.1f days", seconds/day)
	case seconds >= 2*hour:
		return fmt.Sprintf("%.1f hours", seconds/hour)
	case seconds >= 2*minute:
		return fmt.Sprintf("%.0f minutes", seconds/minute)
	}
	return fmt.Sprintf("%.3g s", seconds)
}

// shown is the few resources of which either host would use the largest share.
func (c *Contest) shown() (resources []int) {
	const most = 3
	for r := range c.Resources {
		if c.Winner.Capacity[r] > 0 || c.RunnerUp.Capacity[r] > 0 {
			resources = append(resources, r)
		}
	}
	used := func(r int) float64 { return max(c.Winner.share(r), c.RunnerUp.share(r)) }
	slices.SortStableFunc(resources, func(a, b int) int { return cmp.Compare(used(b), used(a)) })
	return slices.Sorted(slices.Values(resources[:min(len(resources), most)]))
}

func (h *Host) share(resource int) float64 {
	return float64(h.Capacity[resource]-h.Free[resource]) / float64(max(h.Capacity[resource], 1))
}

func (c *Contest) shares(h *Host) string {
	var parts []string
	for _, r := range c.shown() {
		if h.Capacity[r] > 0 {
			parts = append(parts, fmt.Sprintf("%.0f%% of %s", 100*h.share(r), c.Resources[r]))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no resources")
}

// amounts writes some amounts of the resources that a host has.
func (c *Contest) amounts(h *Host, amounts cluster.Vector) string {
	var parts []string
	for _, r := range c.shown() {
		if h.Capacity[r] > 0 {
			parts = append(parts, cluster.FormatAmount(max(amounts[r], 0))+" "+c.Resources[r])
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no resources")
}

// leftOver is what would be free. Where a model has measured it, it adds the share that tasks like the present ones
// could not use.
func (c *Contest) leftOver(h *Host) string {
	text := c.amounts(h, h.Free) + " left"
	if c.Schema == nil || !slices.Contains(c.Schema.Columns, "stranded_first") {
		return text
	}
	var most float32
	for column, name := range c.Schema.Columns {
		if strings.HasPrefix(name, "stranded_") {
			most = max(most, h.Row[column])
		}
	}
	if 100*most < 0.5 {
		return text + ", all of it usable"
	}
	return fmt.Sprintf("%s, with %.0f%% of one resource unusable", text, 100*most)
}
