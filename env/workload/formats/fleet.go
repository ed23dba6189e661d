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

// ReadFleet is ReadHosts for a file.
func ReadFleet(path, mapping string) (fleet *workload.Fleet, err error) {
	err = table.WithFile(path, func(text *bufio.Reader) error {
		fleet, err = ReadHosts(text, mapping)
		return err
	})
	return fleet, err
}

// ReadHosts reads a table of hosts. Unless a mapping with hosts is given, it finds the format from the content.
func ReadHosts(text *bufio.Reader, mapping string) (*workload.Fleet, error) {
	mappings, err := candidates(mapping)
	if err != nil {
		return nil, err
	}
	asked := mapping != "" && mappings[0].Hosts != nil && !slices.Contains(Shipped(), mapping)
	mappings = slices.DeleteFunc(mappings, func(m *Mapping) bool { return m.Hosts == nil })
	fleet := new(workload.Fleet)
	if err := fillFleet(text, mappings, asked, fleet); err != nil {
		return nil, err
	}
	if len(fleet.Hosts) == 0 {
		return nil, errors.New("it has no hosts")
	}
	return fleet, nil
}

// hostsLayout is the layout of a mapping's hosts. Only in Berth's own format may a column be left out.
func (m *Mapping) hostsLayout() layout {
	h := m.Hosts
	optional := append(slices.Sorted(maps.Values(h.Labels)), h.Count, h.IdleWatts, h.MaxWatts, h.Price)
	if m.Name == ownMapping {
		return layout{Columns: &h.Columns, required: h.required(), optional: optional}
	}
	return layout{Columns: &h.Columns, required: h.required(optional...), optional: optional}
}

// fillFleet reads a delimited file into a fleet, by the first mapping that fits it.
func fillFleet(text *bufio.Reader, mappings []*Mapping, asked bool, fleet *workload.Fleet) error {
	var layouts []layout
	for _, m := range mappings {
		layouts = append(layouts, m.hostsLayout())
	}
	t, chosen, err := open(text, layouts, asked)
	if err != nil {
		return err
	}
	c, err := newCells(t, layouts[chosen])
	if err != nil {
		return err
	}
	rows := hostRows{cells: c, mapping: mappings[chosen].Hosts, fleet: fleet, seen: map[string]bool{}}
	rows.count = t.Index(rows.mapping.Count)
	if err := t.Each(rows.read); err != nil {
		return guessed(t, mappings[chosen].Name, asked, err)
	}
	columns, err := c.sift()
	fleet.Resources = columns.names
	fleet.Ignored = columns.ignored
	for i := range fleet.Hosts {
		fleet.Hosts[i].Capacity = columns.pick(fleet.Hosts[i].Capacity)
	}
	return err
}

// hostRows turns the rows of a table into hosts.
type hostRows struct {
	*cells
	mapping *HostsMapping
	fleet   *workload.Fleet
	count   int             // the column that says how many hosts a row stands for
	seen    map[string]bool // by id
	money   money
}

// read adds the current row's hosts to the fleet.
func (r *hostRows) read() error {
	if r.unwanted() != "" {
		return nil
	}
	host, err := r.host()
	if err != nil {
		return err
	}
	if r.Cell(r.count) == "" {
		if len(r.fleet.Hosts) >= MaxHosts {
			return fmt.Errorf("a fleet may have at most %d hosts", MaxHosts)
		}
		r.fleet.Hosts = append(r.fleet.Hosts, host)
		return nil
	}
	copies, err := nonNegative(r.Table, r.count)
	if err != nil {
		return err
	}
	if copies != math.Floor(copies) || copies > float64(MaxHosts-len(r.fleet.Hosts)) {
		return r.Errorf(r.count, "must be a whole number, and the fleet at most %d hosts", MaxHosts)
	}
	r.fleet.Add(host, int(copies))
	return nil
}

// host returns the host that the current row describes.
func (r *hostRows) host() (cluster.Host, error) {
	host := cluster.Host{
		ID:     strings.Clone(r.Cell(r.id)),
		Offer:  cluster.Offer{Capacity: make(cluster.Vector, len(r.names))},
		Labels: r.labels(r.mapping.Labels),
	}
	if r.id < 0 {
		host.ID = "line-" + strconv.Itoa(r.Line())
	} else if host.ID == "" || r.seen[host.ID] {
		return host, r.Errorf(r.id, "is empty or repeated")
	}
	r.seen[host.ID] = true
	_, err := r.amounts(host.Capacity, false)
	if err != nil {
		return host, err
	}
	if column := r.Index(r.mapping.Price); r.Cell(column) != "" {
		price, err := r.money.read(r.Table, column)
		if err != nil {
			return host, err
		}
		host.Price = cluster.Some(price)
	}
	host.Power, err = r.power(r.Index(r.mapping.IdleWatts), r.Index(r.mapping.MaxWatts))
	return host, err
}

// power reads a host's watts from two columns. It is nil if both cells are empty.
func (c *cells) power(idle, peak int) (cluster.Power, error) {
	if c.Cell(idle) == "" && c.Cell(peak) == "" {
		return nil, nil
	}
	if c.Cell(idle) == "" || c.Cell(peak) == "" {
		return nil, errors.New("give both idle_watts and max_watts, or neither")
	}
	idleWatts, err := nonNegative(c.Table, idle)
	if err != nil {
		return nil, err
	}
	maxWatts, err := nonNegative(c.Table, peak)
	if err != nil {
		return nil, err
	}
	if maxWatts < idleWatts {
		return nil, fmt.Errorf("max_watts %g is below idle_watts %g", maxWatts, idleWatts)
	}
	return cluster.Power{idleWatts, maxWatts}, nil
}
