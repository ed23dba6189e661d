// Package table streams delimited text files as people and spreadsheets save them: gzipped or
// not, with any common separator, a byte-order mark, a title above the header, and empty rows.
package table

import (
	"bufio"
	"bytes"
	"compress/gzip"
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
	headBytes, headLines = 1 << 16, 100
	// maxRowBytes keeps an unclosed quote, or a file that is not text, from filling memory.
	maxRowBytes = 1 << 20
)

// Text returns r as UTF-8, unzipped if it is gzipped.
func Text(r io.Reader) (*bufio.Reader, error) {
	raw := bufio.NewReaderSize(r, headBytes)
	r = raw
	if magic, _ := raw.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		var err error
		if r, err = gzip.NewReader(raw); err != nil {
			return nil, err
		}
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

// ErrNoHeader is returned, with nothing read, when a file does not have the columns asked for.
var ErrNoHeader = errors.New("found no header")

// Headerless reads a file whose first line is already a row of so many columns, some of them numbers.
func Headerless(text *bufio.Reader, columns []string) (*Table, error) {
	head, _ := text.Peek(headBytes)
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = Name(column)
	}
	for _, separator := range separators {
		row, _ := newReader(bytes.NewReader(head), separator).Read()
		if len(row) == len(columns) && slices.ContainsFunc(row, func(cell string) bool { return cell != "" && strings.Trim(cell, "0123456789") == "" }) {
			return start(text, separator, names, 0)
		}
	}
	return nil, fmt.Errorf("%w, and the first line is not a row of %d fields", ErrNoHeader, len(columns))
}

// New finds the header: the first line that, split by some separator, has every required column.
func New(text *bufio.Reader, required ...string) (*Table, error) {
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.Count(head, []byte{'\r'}) > 1 && !bytes.Contains(head, []byte{'\n'}) {
		return nil, errors.New("its lines end in a bare carriage return: save it with LF or CRLF line ends")
	}
	var nearest []string
	missing := required
	offset, number := 0, 0
	for line := range bytes.Lines(head) {
		if offset, number = offset+len(line), number+1; number > headLines {
			break
		}
		for _, separator := range separators {
			columns, _ := newReader(bytes.NewReader(line), separator).Read()
			for i := range columns {
				columns[i] = Name(columns[i])
			}
			absent := slices.DeleteFunc(slices.Clone(required), func(name string) bool { return slices.Contains(columns, Name(name)) })
			if len(absent) == 0 {
				_, _ = text.Discard(offset) // it was peeked
				return start(text, separator, columns, number)
			}
			if len(absent) < len(missing) {
				nearest, missing = columns, absent
			}
		}
	}
	if nearest != nil {
		return nil, fmt.Errorf("%w: the nearest, %.40q, lacks the columns %q", ErrNoHeader, nearest, missing)
	}
	return nil, fmt.Errorf("%w with the columns %q", ErrNoHeader, required)
}

var separators = []rune{',', ';', '\t', '|'}

func newReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return reader
}

func start(text io.Reader, separator rune, columns []string, skipped int) (*Table, error) {
	for i, name := range columns {
		if name != "" && slices.Index(columns, name) < i {
			return nil, fmt.Errorf("line %d: the column %q is repeated", skipped, name)
		}
	}
	t := &Table{Columns: columns, skipped: skipped, limit: io.LimitedReader{R: text}, numbers: numbers{separator: separator}}
	t.reader = newReader(&t.limit, separator)
	return t, nil
}

// Index returns the position of a column, or -1.
func (t *Table) Index(column string) int {
	if column == "" {
		return -1
	}
	return slices.Index(t.Columns, Name(column))
}

// Each calls visit for each row that is not empty, and puts the line's number on any error.
func (t *Table) Each(visit func() error) error {
	named := len(t.Columns)
	for named > 0 && t.Columns[named-1] == "" {
		named--
	}
	for {
		t.limit.N = maxRowBytes
		row, err := t.reader.Read()
		var bad *csv.ParseError
		switch {
		case t.limit.N == 0:
			return fmt.Errorf("a row is longer than %d bytes: is a quote left open?", maxRowBytes)
		case errors.Is(err, io.EOF):
			return t.settle()
		case errors.As(err, &bad):
			return fmt.Errorf("line %d: %w", bad.StartLine+t.skipped, bad.Err)
		case err != nil:
			return err
		}
		filled := 0
		for i := range row {
			if row[i] = strings.TrimSpace(row[i]); row[i] != "" {
				filled = i + 1
			}
		}
		t.row = row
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

// repeatsHeader spots the header of a second file that was joined to the first.
func (t *Table) repeatsHeader() bool {
	return len(t.row) == len(t.Columns) && len(t.row[0]) == len(t.Columns[0]) &&
		slices.EqualFunc(t.row, t.Columns, func(cell, column string) bool { return len(cell) == len(column) && Name(cell) == column })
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
