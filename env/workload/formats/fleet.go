package formats

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/table"
)

// MaxHosts is the largest fleet that a file may describe.
const MaxHosts = 1_000_000

// ReadFleet reads a file of hosts. Unless a mapping with hosts is given, it finds the format from the content.
func ReadFleet(path, mapping string) (*workload.Fleet, error) {
	mappings, err := candidates(mapping)
	if err != nil {
		return nil, err
	}
	asked := mapping != "" && mappings[0].Hosts != nil && !slices.Contains(Shipped(), mapping)
	mappings = slices.DeleteFunc(mappings, func(m *Mapping) bool { return m.Hosts == nil })
	fleet := new(workload.Fleet)
	return fleet, table.WithFile(path, func(text *bufio.Reader) (err error) {
		if isJSON(text) {
			err = readNodes(text, fleet)
		} else {
			err = readHosts(text, mappings, asked, fleet)
		}
		if err == nil && len(fleet.Hosts) == 0 {
			err = errors.New("it has no hosts")
		}
		return err
	})
}

func readHosts(text *bufio.Reader, mappings []*Mapping, asked bool, fleet *workload.Fleet) error {
	var layouts []layout
	for _, m := range mappings {
		h := m.Hosts
		l := layout{&h.Columns, h.required(), append(slices.Sorted(maps.Values(h.Labels)), h.Count, h.IdleWatts, h.MaxWatts)}
		if m.Name != "berth" {
			l.required = h.required(l.optional...)
		}
		layouts = append(layouts, l)
	}
	t, chosen, err := open(text, layouts, asked)
	if err != nil {
		return err
	}
	m := mappings[chosen].Hosts
	c, err := newCells(t, layouts[chosen])
	if err != nil {
		return err
	}
	fleet.Resources = c.names
	count, seen := t.Index(m.Count), map[string]bool{}
	return t.Each(func() (err error) {
		if c.unwanted() != "" {
			return nil
		}
		host := cluster.Host{ID: strings.Clone(t.Cell(c.id)), Capacity: make(cluster.Vector, len(c.names)), Labels: c.labels(m.Labels)}
		if c.id < 0 {
			host.ID = "line-" + strconv.Itoa(t.Line())
		} else if host.ID == "" || seen[host.ID] {
			return t.Errorf(c.id, "is empty or repeated")
		}
		seen[host.ID] = true
		if _, err = c.amounts(host.Capacity, false); err != nil {
			return err
		}
		if host.Power, err = c.power(t.Index(m.IdleWatts), t.Index(m.MaxWatts)); err != nil {
			return err
		}
		if t.Cell(count) == "" {
			if fleet.Hosts = append(fleet.Hosts, host); len(fleet.Hosts) > MaxHosts {
				return fmt.Errorf("a fleet may have at most %d hosts", MaxHosts)
			}
			return nil
		}
		copies, err := c.nonNegative(count)
		if err == nil && (copies != math.Floor(copies) || copies > float64(MaxHosts-len(fleet.Hosts))) {
			err = t.Errorf(count, "must be a whole number, and the fleet at most %d hosts", MaxHosts)
		}
		if err == nil {
			fleet.Add(host, int(copies))
		}
		return err
	})
}

func (c *cells) power(idle, peak int) (power cluster.Power, err error) {
	if c.Cell(idle) == "" && c.Cell(peak) == "" {
		return nil, nil
	}
	if c.Cell(idle) == "" || c.Cell(peak) == "" {
		return nil, errors.New("give both idle_watts and max_watts, or neither")
	}
	power = make(cluster.Power, 2)
	for i, column := range []int{idle, peak} {
		if power[i], err = c.nonNegative(column); err != nil {
			return nil, err
		}
	}
	if power[1] < power[0] {
		return nil, fmt.Errorf("max_watts %g is below idle_watts %g", power[1], power[0])
	}
	return power, nil
}
