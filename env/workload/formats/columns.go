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
}

// open returns the file's table by the first layout that fits it. If the first was asked for, only
// it is tried. Otherwise the error is that of the first, Berth's own.
func open(text *bufio.Reader, layouts []layout, asked bool) (*table.Table, int, error) {
	if asked {
		layouts = layouts[:1]
	}
	var first error
	for _, headerless := range []bool{false, true} {
		for i, l := range layouts {
			t, err := (*table.Table)(nil), table.ErrNoHeader
			if !headerless {
				t, err = table.New(text, l.required...)
			} else if l.Header != nil {
				t, err = table.Headerless(text, l.Header)
			}
			if !errors.Is(err, table.ErrNoHeader) {
				return t, i, err
			}
			first = cmp.Or(first, err)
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
}

type resourceColumn struct {
	index, thousandths int
	unit               uint64 // in thousandths
	values             map[string]string
}

type keepColumn struct {
	index  int
	values []string
}

func newCells(t *table.Table, l layout) (*cells, error) {
	c, resources := &cells{Table: t, id: t.Index(l.ID)}, l.Resources
	if resources == nil {
		resources = map[string]Resource{}
		for i, name := range t.Columns {
			if name != "" && !slices.ContainsFunc(slices.Concat(l.required, l.optional), func(other string) bool { return t.Index(other) == i }) {
				resources[name] = Resource{Column: name}
			}
		}
	}
	if len(resources) == 0 || len(resources) > cluster.MaxResources {
		return nil, fmt.Errorf("it has %d resource columns, such as cpu, and needs from 1 to %d", len(resources), cluster.MaxResources)
	}
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		r := resources[name]
		unit, up, err := cluster.ParseAmount([]byte(cmp.Or(r.Unit, "1")))
		if err != nil || unit == 0 || unit != up || t.Index(r.Column) < 0 {
			return nil, fmt.Errorf("the mapping's resource %s needs a column of the file, and a unit of whole thousandths, not %q and %q", name, r.Column, r.Unit)
		}
		c.names = append(c.names, name)
		c.resources = append(c.resources, resourceColumn{t.Index(r.Column), t.Index(r.Thousandths), uint64(unit), r.Values})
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
	if id := c.Cell(c.id); slices.ContainsFunc(totals, func(word string) bool { return len(id) == len(word) && strings.EqualFold(id, word) }) {
		return "a row of totals"
	}
	for _, k := range c.keep {
		if !slices.ContainsFunc(k.values, func(value string) bool { return strings.EqualFold(value, c.Cell(k.index)) }) {
			return fmt.Sprintf("%s is not %s", c.Columns[k.index], strings.Join(k.values, " or "))
		}
	}
	return ""
}

// amounts reads the current row's resources, rounded up or down, and reports whether any was given.
func (c *cells) amounts(into cluster.Vector, roundUp bool) (given bool, err error) {
	for r, column := range c.resources {
		if replacement, ok := column.values[c.Cell(column.index)]; ok {
			c.Replace(column.index, replacement)
		}
		given = given || c.Cell(column.index) != ""
		if into[r], err = c.amount(column.index, column.unit, roundUp); err == nil && column.thousandths >= 0 && into[r] == cluster.Unit {
			into[r], err = c.amount(column.thousandths, 1, roundUp)
		}
		if err != nil {
			return false, err
		}
	}
	return given, nil
}

// amount is a cell times a unit in thousandths. The unit's powers of ten are applied before
// rounding, so that 0.0054 thousands is 5.4 and not 6.
func (c *cells) amount(column int, unit uint64, roundUp bool) (int64, error) {
	tens := -3
	for ; unit%10 == 0; unit /= 10 {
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

func (c *cells) nonNegative(column int) (float64, error) {
	value, err := c.Float(column)
	if err == nil && value < 0 {
		err = c.Errorf(column, "is negative")
	}
	return value, err
}
