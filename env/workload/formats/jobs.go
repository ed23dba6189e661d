package formats

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/table"
)

// traceLayout is the layout of a mapping's trace. A user's own mapping requires every column that it
// names, so that a misspelt one is reported.
func (m *Mapping) traceLayout() layout {
	t := m.Trace
	required := t.required(t.Arrival, t.Duration, t.End)
	optional := append(slices.Sorted(maps.Values(t.Selector)), t.Workload, t.MaxPerHost, t.Instances)
	if !slices.Contains(Shipped(), m.Name) {
		required = append(required, t.required(optional...)...)
	}
	optional = append(optional, ConstraintsIDColumn, ConstraintsColumn)
	numeric := []string{t.Arrival, t.Duration, t.End}
	return layout{Columns: &t.Columns, required: required, optional: optional, numeric: numeric}
}

// readMapped reads a delimited file with a job on each row, by the first mapping that fits it.
func readMapped(text *bufio.Reader, mappings []*Mapping, asked bool, dateOrder string, b *builder) error {
	var layouts []layout
	for _, m := range mappings {
		layouts = append(layouts, m.traceLayout())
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
	b.Format = mappings[chosen].Name
	b.Resources = c.names
	rows := jobRows{
		cells:         c,
		mapping:       m,
		times:         times,
		trace:         b,
		arrival:       t.Index(m.Arrival),
		duration:      t.Index(m.Duration),
		end:           t.Index(m.End),
		workload:      t.Index(m.Workload),
		maxPerHost:    t.Index(m.MaxPerHost),
		instances:     t.Index(m.Instances),
		constraintsID: t.Index(ConstraintsIDColumn),
		constraints:   t.Index(ConstraintsColumn),
		spec:          wants{Request: make(cluster.Vector, len(c.names))},
	}
	if err := t.Each(rows.read); err != nil {
		return guessed(t, b.Format, asked, err)
	}
	return rows.settle()
}

// guessed adds to an error how a file with no header came to be read as it was.
func guessed(t *table.Table, format string, asked bool, err error) error {
	if asked || !t.Headerless {
		return err
	}
	return fmt.Errorf("%w; it has no header, and was taken for %s by its %d columns: if it is not, give --mapping",
		err, format, len(t.Columns))
}

// settle judges what only all the rows together can show.
func (r *jobRows) settle() (err error) {
	if len(r.trace.blocks) == 0 {
		return guessed(r.Table, r.trace.Format, false, fmt.Errorf("it has no jobs: %s", r.trace.Summary()))
	}
	r.trace.columns, err = r.sift()
	return cmp.Or(err, r.times.settle())
}

// jobRows turns the rows of a table into jobs.
type jobRows struct {
	*cells
	mapping *TraceMapping
	times   *times
	trace   *builder
	// These are positions of columns, or -1 for those that the file lacks.
	arrival, duration, end, workload, maxPerHost, instances, constraintsID, constraints int
	// spec is overwritten by each row.
	spec wants
}

// read adds the current row's job to the trace, or counts the row as skipped.
func (r *jobRows) read() error {
	r.trace.Rows++
	r.readRecorded()
	if why := r.unwanted(); why != "" {
		return r.trace.skip(why)
	}
	given, err := r.amounts(r.spec.Request, true)
	switch {
	case err != nil:
		return err
	case !given:
		return r.trace.skip("no requests")
	case r.Cell(r.arrival) == "" && !r.mapping.EmptyArrivalIsStart:
		return r.trace.skip("no arrival time")
	}
	job := workload.Job{ID: r.Cell(r.id)}
	if job.ID == "" {
		job.ID = "line-" + strconv.Itoa(r.Line())
	}
	job.Arrival, err = r.times.instant(r.arrival)
	if err != nil {
		return err
	}
	job.Seconds, err = r.runTime(job.Arrival)
	if err != nil {
		return err
	}
	if err := r.readConstraints(); err != nil {
		return err
	}
	if instances, err := strconv.Atoi(r.Cell(r.instances)); err == nil && job.Seconds >= 0 {
		r.trace.Instances += instances
	}
	return r.trace.add(job, &r.spec)
}

// runTime is the current row's run time in seconds, infinite if the row gives none.
func (r *jobRows) runTime(arrival float64) (float64, error) {
	switch {
	case r.Cell(r.duration) != "":
		return r.times.span(r.duration)
	case r.Cell(r.end) != "":
		end, err := r.times.instant(r.end)
		return end - arrival, err
	}
	return math.Inf(1), nil
}

// readConstraints sets the spec's workload, selector and limit for each host from the current row.
func (r *jobRows) readConstraints() error {
	r.spec.Workload = r.Cell(r.workload)
	if len(r.mapping.Selector) > 0 {
		r.spec.Selector = r.labels(r.mapping.Selector)
	}
	r.spec.MaxPerHost = 0
	if r.Cell(r.maxPerHost) == "" || r.spec.Workload == "" {
		return nil
	}
	most, err := r.Float(r.maxPerHost)
	r.spec.MaxPerHost = int(max(0, min(most, math.MaxInt32)))
	return err
}
