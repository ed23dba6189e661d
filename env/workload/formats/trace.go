package formats

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/table"
)

// ReadTrace reads a file of jobs, or a folder of Google's task events. Unless a mapping is given,
// by name or path, it finds the format from the content. Rows may come in any order.
func ReadTrace(path, mapping string) (*workload.Trace, error) {
	mappings, err := candidates(mapping)
	if err != nil {
		return nil, err
	}
	asked := mapping != "" && mappings[0].Trace != nil
	mappings = slices.DeleteFunc(mappings, func(m *Mapping) bool { return m.Trace == nil })
	trace, err := readTrace(path, mappings, asked, "")
	if unordered := (*unorderedDate)(nil); errors.As(err, &unordered) {
		// A day above 12 anywhere in the file settles it.
		dayFirst, dayErr := readTrace(path, mappings, asked, "day-first")
		monthFirst, monthErr := readTrace(path, mappings, asked, "month-first")
		if dayErr != nil {
			return monthFirst, monthErr
		} else if monthErr != nil {
			return dayFirst, dayErr
		}
	}
	return trace, err
}

func readTrace(path string, mappings []*Mapping, asked bool, dateOrder string) (*workload.Trace, error) {
	b, paths := newBuilder(), []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		paths = nil
		for _, entry := range entries {
			if strings.Contains(entry.Name(), ".csv") && !strings.HasPrefix(entry.Name(), ".") {
				paths = append(paths, filepath.Join(path, entry.Name()))
			}
		}
	}
	events := googleEvents{builder: b}
	for _, file := range paths {
		err := table.WithFile(file, func(text *bufio.Reader) error {
			switch {
			case !asked && isGoogle(text):
				return events.read(text)
			case file != path:
				return errors.New("only Google's task events can be read as a folder")
			case !asked && isSWF(text):
				return readSWF(text, b)
			}
			return readMapped(text, mappings, asked, dateOrder, b)
		})
		if err != nil {
			return nil, err
		}
	}
	if err := events.finish(); err != nil {
		return nil, err
	}
	trace, err := b.finish()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return trace, nil
}

func readMapped(text *bufio.Reader, mappings []*Mapping, asked bool, dateOrder string, b *builder) error {
	var layouts []layout
	for _, m := range mappings {
		t := m.Trace
		l := layout{&t.Columns, t.required(t.Arrival, t.Duration, t.End), append(slices.Sorted(maps.Values(t.Selector)), t.Workload, t.MaxPerHost)}
		if !slices.Contains(Shipped(), m.Name) { // a column that the user named is not to be missed in silence
			l.required = append(l.required, t.required(l.optional...)...)
		}
		layouts = append(layouts, l)
	}
	t, chosen, err := open(text, layouts, asked)
	if err != nil {
		return err
	}
	m := mappings[chosen].Trace
	c, err := newCells(t, layouts[chosen])
	if err != nil {
		return err
	}
	times, err := newTimes(t, m.TimeUnit, cmp.Or(m.DateOrder, dateOrder))
	if err != nil {
		return err
	}
	b.Format, b.Resources = mappings[chosen].Name, c.names
	arrival, duration, end, name, limit := t.Index(m.Arrival), t.Index(m.Duration), t.Index(m.End), t.Index(m.Workload), t.Index(m.MaxPerHost)
	spec := workload.Spec{Request: make(cluster.Vector, len(c.names))}
	err = t.Each(func() error {
		b.Rows++
		if why := c.unwanted(); why != "" {
			return b.skip(why)
		}
		given, err := c.amounts(spec.Request, true)
		switch {
		case err != nil:
			return err
		case !given:
			return b.skip("no requests")
		case t.Cell(arrival) == "" && !m.EmptyArrivalIsStart:
			return b.skip("no arrival time")
		}
		job := workload.Job{ID: t.Cell(c.id), Seconds: math.Inf(1)}
		if job.ID == "" {
			job.ID = "line-" + strconv.Itoa(t.Line())
		}
		if job.Arrival, err = times.instant(arrival); err == nil && t.Cell(duration) != "" {
			job.Seconds, err = times.span(duration)
		} else if err == nil && t.Cell(end) != "" {
			job.Seconds, err = times.instant(end)
			job.Seconds -= job.Arrival
		}
		if err != nil {
			return err
		}
		spec.Workload, spec.MaxPerHost, spec.Selector = t.Cell(name), 0, nil
		if t.Cell(limit) != "" && spec.Workload != "" {
			most, err := t.Float(limit)
			if spec.MaxPerHost = int(max(0, min(most, math.MaxInt32))); err != nil {
				return err
			}
		}
		if len(m.Selector) > 0 {
			spec.Selector = c.labels(m.Selector)
		}
		return b.add(job, &spec)
	})
	return cmp.Or(err, times.settle())
}
