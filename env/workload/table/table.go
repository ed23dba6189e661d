// Package table streams delimited text files as people and spreadsheets save them: gzipped or
// not, with any common separator, a byte-order mark, a title above the header, and empty rows.
package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// headBytes and headLines are how far into a file the header is looked for.
	headBytes = 1 << 16
	headLines = 100
	// maxRowBytes keeps an unclosed quote, or a file that is not text, from filling memory.
	maxRowBytes = 1 << 20
)

var gzipMagic = []byte{0x1f, 0x8b}

// Text returns r as UTF-8, unzipped if it is gzipped.
func Text(r io.Reader) (*bufio.Reader, error) {
	raw := bufio.NewReaderSize(r, headBytes)
	r = raw
	if magic, _ := raw.Peek(len(gzipMagic)); bytes.Equal(magic, gzipMagic) {
		unzipped, err := unzip(raw)
		if err != nil {
			return nil, err
		}
		r = unzipped
	}
	return bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), headBytes), nil
}

// WithFile calls read with the text of a file, and puts the file's name on any error.
func WithFile(path string, read func(*bufio.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := Text(file)
	if err == nil {
		err = read(text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Table is a cursor over the rows below a header.
type Table struct {
	// Columns is the header, in the spelling of Name. Columns without a name are "".
	Columns []string
	// Titles is the header as the file spells it.
	Titles []string
	// Headerless is true if the columns' names are not from the file.
	Headerless bool

	reader  *csv.Reader
	limit   io.LimitedReader
	skipped int // lines above the reader's first
	row     []string
	numbers
}

// Name is the spelling in which column names are compared: lower case, with "_" for spaces.
func Name(column string) string {
	return strings.Join(strings.Fields(strings.ToLower(column)), "_")
}

// Index returns the position of a column, or -1.
func (t *Table) Index(column string) int {
	if column == "" {
		return -1
	}
	return slices.Index(t.Columns, Name(column))
}

// IndexAny returns the position of the first of some columns that the table has, or -1.
func (t *Table) IndexAny(columns ...string) int {
	for _, column := range columns {
		if at := t.Index(column); at >= 0 {
			return at
		}
	}
	return -1
}

// Each calls visit for each row that is not empty, and puts the line's number on any error.
func (t *Table) Each(visit func() error) error {
	named := len(t.Columns) // the columns up to the last that has a name
	for named > 0 && t.Columns[named-1] == "" {
		named--
	}
	for {
		t.limit.N = maxRowBytes
		row, err := t.reader.Read()
		if t.limit.N == 0 {
			return fmt.Errorf("a row is longer than %d bytes: is a quote left open?", maxRowBytes)
		}
		if err != nil {
			return t.stopped(err)
		}
		t.row = row
		filled := trim(row)
		switch {
		case filled == 0 || t.repeatsHeader():
			continue
		case filled > named || len(row) < named:
			err = fmt.Errorf("it has %d fields, and the header has %d", max(filled, min(len(row), named)), named)
		default:
			err = visit()
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", t.Line(), err)
		}
	}
}

// stopped turns the error that ended the reading into the result of Each.
func (t *Table) stopped(err error) error {
	if errors.Is(err, io.EOF) {
		return t.settle()
	}
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		return fmt.Errorf("line %d: %w", bad.StartLine+t.skipped, bad.Err)
	}
	return err
}

// trim removes the spaces round each field, and counts the fields up to the last that is not empty.
func trim(row []string) (filled int) {
	for i := range row {
		row[i] = strings.TrimSpace(row[i])
		if row[i] != "" {
			filled = i + 1
		}
	}
	return filled
}

// repeatsHeader spots the header of a second file that was joined to the first.
func (t *Table) repeatsHeader() bool {
	if len(t.row) != len(t.Columns) || len(t.row[0]) != len(t.Columns[0]) {
		return false
	}
	return slices.EqualFunc(t.row, t.Columns, func(cell, column string) bool {
		return len(cell) == len(column) && Name(cell) == column
	})
}

// Line is the current row's line in the file, counted from 1.
func (t *Table) Line() int {
	line, _ := t.reader.FieldPos(0)
	return line + t.skipped
}

// Cell returns a field of the current row, or "" for column -1. Clone it to keep it.
func (t *Table) Cell(column int) string {
	if column < 0 || column >= len(t.row) {
		return ""
	}
	return t.row[column]
}

// Replace changes a field of the current row.
func (t *Table) Replace(column int, cell string) { t.row[column] = cell }

// Errorf describes a fault in a field of the current row.
func (t *Table) Errorf(column int, format string, args ...any) error {
	return fmt.Errorf("column %q: %.80q %w", t.Columns[column], t.Cell(column), fmt.Errorf(format, args...))
}
