package formats

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload/table"
)

// A mapping that lists no resources takes them from the columns that have no other use. These sort such columns by
// their names. One that matches neither is judged by its cells.
var (
	resourceName = regexp.MustCompile(`/|(^|[_.-])(v?cpus?|v?cores?|millicores|mem|memory|v?ram|[gtn]pus?|fpgas?|` +
		`disks?|storage|pods|hugepages|bandwidth|network|iops)($|[_.-])`)
	descriptiveName = regexp.MustCompile(`(^|_)(u?id|gid|index|name|user|username|owner|group|account|project|team|` +
		`namespace|queue|partition|priority|status|state|code|zone|region|rack|year|month|date|time|type)$`)
)

// resourcesIn returns the layout's resources or, if it lists none, each column that has no other use and may be one.
// It also returns the columns that it passes over.
func (l layout) resourcesIn(t *table.Table) (resources map[string]Resource, ignored []string) {
	if l.Resources != nil {
		return l.Resources, nil
	}
	used := map[int]bool{}
	for _, name := range slices.Concat(l.required, l.optional) {
		used[t.Index(name)] = true
	}
	resources = map[string]Resource{}
	for i, name := range t.Columns {
		switch {
		case name == "" || used[i]:
		case descriptiveName.MatchString(name) && !strings.Contains(name, "/"):
			ignored = append(ignored, name)
		default:
			resources[name] = Resource{Column: name}
		}
	}
	return resources, ignored
}

// evidence is what a column's cells have shown of it.
type evidence struct {
	// doubted is true if neither a mapping nor the column's name says that it is a resource.
	doubted bool
	// text is the fault of the first cell that is no amount, and amounts is true if some cell is one.
	text    error
	amounts bool
	// sized and bare are examples: of a size such as 16Gi, and of a number too small to be a count of bytes.
	sized, bare string
}

// isText reports whether the current cell of a doubted column is no amount. The column must not have both kinds.
func (e *evidence) isText(t *table.Table, column int) (bool, error) {
	cell := t.Cell(column)
	if !e.doubted || cell == "" {
		return false, nil
	}
	_, _, err := cluster.ParseAmount([]byte(strings.Replace(cell, ",", ".", 1)))
	text := errors.Is(err, cluster.ErrNotAmount)
	if !text {
		e.amounts = true
	} else if e.text == nil {
		e.text = fmt.Errorf("on line %d, %w", t.Line(), t.Errorf(column, "%w", err))
	}
	if e.amounts && e.text != nil {
		return text, fmt.Errorf("%w, and other cells of it are amounts; if it is no resource, remove it", e.text)
	}
	return text, nil
}

// noteUnit refuses a column that has sizes both with a unit and, it seems, without the one that was meant.
func (e *evidence) noteUnit(t *table.Table, column int, amount int64) error {
	const mebibyte = (1 << 20) * cluster.Unit
	cell := t.Cell(column)
	switch {
	case amount == 0:
		return nil
	case e.sized == "" && amount >= mebibyte && cell[len(cell)-1] > '9':
		e.sized = strings.Clone(cell)
	case e.bare == "" && amount < mebibyte && cell[len(cell)-1] <= '9':
		e.bare = strings.Clone(cell)
	}
	if e.sized != "" && e.bare != "" {
		return fmt.Errorf("column %q has both %.40q and %.40q, which is read as so many bytes: give each its unit",
			t.Columns[column], e.sized, e.bare)
	}
	return nil
}

// sifted is the resource columns, once every row has been read.
type sifted struct {
	// names is those that are kept, doubted is those of them that may be no resources, and ignored is the rest.
	names, doubted, ignored []string
	// positions has the place of each that is kept among the amounts that were read.
	positions []int
}

// sift drops the doubted columns that held no amount.
func (c *cells) sift() (s sifted, err error) {
	s.ignored = c.ignored
	for r, column := range c.resources {
		if column.doubted && !column.amounts {
			s.ignored = append(s.ignored, c.names[r])
			continue
		}
		s.names = append(s.names, c.names[r])
		s.positions = append(s.positions, r)
		if column.doubted {
			s.doubted = append(s.doubted, c.names[r])
		}
	}
	if s.names == nil {
		return s, fmt.Errorf("it has no column of a resource, such as cpu: %.40q are none", s.ignored)
	}
	return s, nil
}

// pick returns the amounts of the columns that are kept.
func (s sifted) pick(amounts cluster.Vector) cluster.Vector {
	picked := make(cluster.Vector, len(s.positions))
	for i, r := range s.positions {
		picked[i] = amounts[r]
	}
	return picked
}
