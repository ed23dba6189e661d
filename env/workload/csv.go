package workload

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload/table"
)

// MaxHosts is the largest fleet that a file may describe.
const MaxHosts = 1_000_000

// resourceColumns returns, sorted, every named column but the given ones, and their positions.
func resourceColumns(t *table.Table, others ...string) (names []string, positions []int, err error) {
	names = slices.DeleteFunc(slices.Clone(t.Columns), func(name string) bool { return name == "" || slices.Contains(others, name) })
	if len(names) == 0 {
		return nil, nil, errors.New("the header has no resource column, such as cpu")
	}
	slices.Sort(names)
	for _, name := range names {
		positions = append(positions, t.Index(name))
	}
	return names, positions, nil
}

// ReadTrace reads a trace CSV. Rows may come in any order.
func ReadTrace(path string) (*Trace, error) {
	trace := new(Trace)
	return trace, table.WithFile(path, func(text *bufio.Reader) error {
		t, err := table.New(text, "id", "arrival_seconds", "duration_seconds")
		if err != nil {
			return err
		}
		id, arrival, duration, workload := t.Index("id"), t.Index("arrival_seconds"), t.Index("duration_seconds"), t.Index("workload")
		var columns []int
		if trace.Resources, columns, err = resourceColumns(t, "id", "arrival_seconds", "duration_seconds", "workload"); err != nil {
			return err
		}
		err = t.Each(func() (err error) {
			job := Job{ID: strings.Clone(t.Cell(id)), Workload: strings.Clone(t.Cell(workload)), Seconds: math.Inf(1),
				Request: make(cluster.Vector, len(columns))}
			if job.Arrival, err = t.Float(arrival); err != nil {
				return err
			}
			if t.Cell(duration) != "" {
				if job.Seconds, err = nonNegative(t, duration); err != nil {
					return err
				}
			}
			for r, column := range columns {
				if _, job.Request[r], err = t.Amount(column); err != nil {
					return err
				}
			}
			trace.Jobs = append(trace.Jobs, job)
			return nil
		})
		if err != nil {
			return err
		}
		return trace.order()
	})
}

// order sorts the jobs and starts the clock at the first.
func (t *Trace) order() error {
	if len(t.Jobs) == 0 {
		return errors.New("it has no jobs")
	}
	// Jobs that arrive together go by id, so that the order of rows does not change a result.
	slices.SortStableFunc(t.Jobs, func(a, b Job) int {
		if a.Arrival != b.Arrival {
			return cmp.Compare(a.Arrival, b.Arrival)
		}
		return cmp.Or(len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID))
	})
	first := t.Jobs[0].Arrival
	for i := range t.Jobs {
		t.Jobs[i].Arrival -= first
	}
	return nil
}

func nonNegative(t *table.Table, column int) (float64, error) {
	value, err := t.Float(column)
	if err == nil && value < 0 {
		err = t.Errorf(column, "is negative")
	}
	return value, err
}

// ReadFleet reads a hosts CSV.
func ReadFleet(path string) (*Fleet, error) {
	fleet := new(Fleet)
	return fleet, table.WithFile(path, func(text *bufio.Reader) error {
		t, err := table.New(text, "id")
		if err != nil {
			return err
		}
		id, count, idle, peak := t.Index("id"), t.Index("count"), t.Index("idle_watts"), t.Index("max_watts")
		var columns []int
		if fleet.Resources, columns, err = resourceColumns(t, "id", "count", "idle_watts", "max_watts"); err != nil {
			return err
		}
		seen := map[string]bool{}
		err = t.Each(func() (err error) {
			host := cluster.Host{ID: strings.Clone(t.Cell(id)), Capacity: make(cluster.Vector, len(columns))}
			if host.ID == "" || seen[host.ID] {
				return t.Errorf(id, "is empty or repeated")
			}
			seen[host.ID] = true
			for r, column := range columns {
				if host.Capacity[r], _, err = t.Amount(column); err != nil {
					return err
				}
			}
			if host.Power, err = readPower(t, idle, peak); err != nil {
				return err
			}
			if t.Cell(count) == "" {
				fleet.Hosts = append(fleet.Hosts, host)
				return nil
			}
			copies, err := nonNegative(t, count)
			if err != nil {
				return err
			}
			if copies != math.Floor(copies) || copies > float64(MaxHosts-len(fleet.Hosts)) {
				return t.Errorf(count, "must be a whole number, and the fleet at most %d hosts", MaxHosts)
			}
			fleet.Add(host, int(copies))
			return nil
		})
		if err == nil && len(fleet.Hosts) == 0 {
			err = errors.New("it has no hosts")
		}
		return err
	})
}

func readPower(t *table.Table, idle, peak int) (power cluster.Power, err error) {
	if t.Cell(idle) == "" && t.Cell(peak) == "" {
		return nil, nil
	}
	if t.Cell(idle) == "" || t.Cell(peak) == "" {
		return nil, errors.New("give both idle_watts and max_watts, or neither")
	}
	power = make(cluster.Power, 2)
	for i, column := range []int{idle, peak} {
		if power[i], err = nonNegative(t, column); err != nil {
			return nil, err
		}
	}
	if power[1] < power[0] {
		return nil, fmt.Errorf("max_watts %g is below idle_watts %g", power[1], power[0])
	}
	return power, nil
}
