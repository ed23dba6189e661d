package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/berth/berth/env/cluster"
)

const digits = "0123456789"

// numbers tracks which decimal mark a file uses. "1,072" could be about one or about a thousand,
// so the whole file must settle it.
type numbers struct {
	separator    rune
	point, comma mark
}

// mark records how a file has used the point, or the comma, in its numbers.
type mark struct {
	example string // the first use, with its line
	decimal bool   // some use cannot be a group of thousands
}

// number returns a field with its decimal mark as a point.
func (t *Table) number(column int) string {
	cell := t.Cell(column)
	if at := strings.IndexByte(cell, '.'); at >= 0 {
		if !t.point.decimal {
			t.point.note(cell, at, t.Line())
		}
		return cell
	}
	if at := strings.IndexByte(cell, ','); at >= 0 {
		if !t.comma.decimal {
			t.comma.note(cell, at, t.Line())
		}
		return cell[:at] + "." + cell[at+1:]
	}
	return cell
}

// note records a use of the mark at cell[at].
func (m *mark) note(cell string, at, line int) {
	const groupDigits = 3
	if m.example == "" {
		m.example = fmt.Sprintf("line %d has %q", line, cell)
	}
	before := strings.TrimLeft(cell[:at], "+-")
	after := cell[at+1:]
	digitsAfter := len(after) - len(strings.TrimLeft(after, digits))
	mayGroup := digitsAfter == groupDigits && before != "" && len(before) <= groupDigits && before[0] != '0'
	m.decimal = !mayGroup
}

// settle reports a file whose marks can be read in two ways.
func (n *numbers) settle() error {
	const fix = "save the file without thousands separators"
	foreign := n.comma
	if n.separator == ';' { // spreadsheets choose semicolons where the comma is the decimal mark
		foreign = n.point
	}
	switch {
	case n.point.example != "" && n.comma.example != "":
		return fmt.Errorf("%s and %s: one of the marks may group thousands; %s",
			n.point.example, n.comma.example, fix)
	case foreign.example != "" && !foreign.decimal:
		return fmt.Errorf("%s, whose mark may be decimal or may group thousands; %s", foreign.example, fix)
	}
	return nil
}

// Float reads a field as a finite number.
func (t *Table) Float(column int) (float64, error) {
	value, err := strconv.ParseFloat(t.number(column), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, t.Errorf(column, "is not a number")
	}
	return value, nil
}

// Amount reads a field as cluster.ParseScaled does. An empty field is zero.
func (t *Table) Amount(column, powerOfTen int) (down, up int64, err error) {
	if t.Cell(column) == "" {
		return 0, 0, nil
	}
	var buffer [64]byte // on the stack, so that reading a field allocates nothing
	down, up, err = cluster.ParseScaled(append(buffer[:0], t.number(column)...), powerOfTen)
	if err != nil {
		return 0, 0, t.Errorf(column, "%w", err)
	}
	return down, up, nil
}
