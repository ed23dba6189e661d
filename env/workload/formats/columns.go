package formats

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload/table"
)

// layout is one way to read a file.
type layout struct {
	*Columns
	required []string
	// optional names the mapping's other columns, which are not resources.
	optional []string
	// numeric names columns that hold numbers, by which a file with no header is known.
	numeric []string
}

// open returns the file's table, and the index of the first layout that fits it. If the first layout
// was asked for, only it is tried. If none fits, the error is that of the first.
func open(text *bufio.Reader, layouts []layout, asked bool) (*table.Table, int, error) {
	if asked {
		layouts = layouts[:1]
	}
	var first error
	for i, l := range layouts {
		t, err := table.New(text, l.required...)
		if !errors.Is(err, table.ErrNoHeader) {
			return t, i, err
		}
		first = cmp.Or(first, err)
	}
	for i, l := range layouts {
		if l.Header == nil {
			continue
		}
		t, err := table.Headerless(text, l.Header, l.numeric...)
		if !errors.Is(err, table.ErrNoHeader) {
			return t, i, err
		}
	}
	if !asked {
		first = fmt.Errorf("%w; no shipped mapping fits it either, so give one as --mapping", first)
	}
	return nil, 0, first
}

// cells reads the columns that traces and hosts share.
type cells struct {
	*table.Table
	id        int
	names     []string // of the resources, sorted
	resources []resourceColumn
	keep      []keepColumn
	// ignored is the columns whose names say that they are no resources.
	ignored []string
	// recording is true for a file that Berth wrote from a cluster.
	recording bool
}

// resourceColumn is a Resource with its columns found. A column that is absent is -1.
type resourceColumn struct {
	index, thousandths int
	unit               uint64 // in thousandths
	values             map[string]string
	evidence
}

// keepColumn is a column, and the only values in it whose rows are read.
type keepColumn struct {
	index  int
	values []string
}

func newCells(t *table.Table, l layout) (*cells, error) {
	c := &cells{Table: t, id: t.Index(l.ID), recording: t.Index(ConstraintsIDColumn) >= 0}
	resources, ignored := l.resourcesIn(t)
	c.ignored = ignored
	if len(resources) == 0 || len(resources) > cluster.MaxResources {
		return nil, fmt.Errorf("it has %d resource columns, such as cpu, and needs from 1 to %d",
			len(resources), cluster.MaxResources)
	}
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		r := resources[name]
		unit, up, err := cluster.ParseAmount([]byte(cmp.Or(r.Unit, "1")))
		if err != nil || unit == 0 || unit != up || t.Index(r.Column) < 0 {
			return nil, fmt.Errorf("the mapping's resource %s needs a column of the file, "+
				"and a unit of whole thousandths, not %q and %q", name, r.Column, r.Unit)
		}
		c.names = append(c.names, name)
		c.resources = append(c.resources, resourceColumn{
			index:       t.Index(r.Column),
			thousandths: t.Index(r.Thousandths),
			unit:        uint64(unit),
			values:      r.Values,
			evidence:    evidence{doubted: l.Resources == nil && !resourceName.MatchString(name)},
		})
	}
	for _, column := range slices.Sorted(maps.Keys(l.Keep)) {
		c.keep = append(c.keep, keepColumn{t.Index(column), l.Keep[column]})
	}
	return c, nil
}

// totals are what a spreadsheet calls the row that sums the others.
var totals = []string{"total", "totals", "total:", "sum", "grand total"}

// unwanted returns why the mapping passes over the current row, or "".
func (c *cells) unwanted() string {
	if isTotal(c.Cell(c.id)) {
		return "a row of totals"
	}
	for _, k := range c.keep {
		cell := c.Cell(k.index)
		if !slices.ContainsFunc(k.values, func(value string) bool { return strings.EqualFold(value, cell) }) {
			return fmt.Sprintf("%s is not %s", c.Columns[k.index], strings.Join(k.values, " or "))
		}
	}
	return ""
}

func isTotal(id string) bool {
	for _, word := range totals {
		if len(id) == len(word) && strings.EqualFold(id, word) {
			return true
		}
	}
	return false
}

// amounts reads the current row's resources, rounded up or down, and reports whether any was given.
func (c *cells) amounts(into cluster.Vector, roundUp bool) (given bool, err error) {
	for r := range c.resources {
		column := &c.resources[r]
		into[r] = 0
		isText, err := column.isText(c.Table, column.index)
		if err == nil && !isText {
			into[r], err = c.resource(column, roundUp)
			given = given || c.Cell(column.index) != ""
		}
		if err != nil {
			return false, err
		}
	}
	return given, nil
}

// resource reads one resource of the current row.
func (c *cells) resource(column *resourceColumn, roundUp bool) (int64, error) {
	if replacement, ok := column.values[c.Cell(column.index)]; ok {
		c.Replace(column.index, replacement)
	}
	amount, err := c.amount(column.index, column.unit, roundUp)
	switch {
	case err != nil:
		return 0, err
	case column.thousandths >= 0 && amount == cluster.Unit:
		return c.amount(column.thousandths, 1, roundUp)
	case c.recording: // Kubernetes takes any request at its word, even one of a few bytes
		return amount, nil
	}
	return amount, column.noteUnit(c.Table, column.index, amount)
}

// amount is a cell times a unit in thousandths. The unit's powers of ten are applied before
// rounding, so that 0.0054 thousands is 5.4 and not 6.
func (c *cells) amount(column int, unit uint64, roundUp bool) (int64, error) {
	tens := -3 // the unit is in thousandths
	for unit%10 == 0 {
		unit /= 10
		tens++
	}
	down, up, err := c.Amount(column, tens)
	if roundUp {
		down = up
	}
	high, amount := bits.Mul64(uint64(down), unit)
	if err == nil && (high != 0 || amount > cluster.MaxAmount) {
		err = c.Errorf(column, "%w", cluster.ErrTooLarge)
	}
	return int64(amount), err
}

// labels reads label columns. A cell may list alternatives, separated by "|".
func (c *cells) labels(columns map[string]string) (labels []cluster.Label) {
	for _, key := range slices.Sorted(maps.Keys(columns)) {
		for value := range strings.SplitSeq(c.Cell(c.Index(columns[key])), "|") {
			if value != "" {
				labels = append(labels, cluster.Label{Key: key, Value: strings.Clone(value)})
			}
		}
	}
	return labels
}

// nonNegative reads a field as a number that is zero or more.
func nonNegative(t *table.Table, column int) (float64, error) {
	value, err := t.Float(column)
	if err == nil && value < 0 {
		err = t.Errorf(column, "is negative")
	}
	return value, err
}
