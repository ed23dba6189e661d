package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// ErrNoHeader is returned, with nothing read, when a file does not have the columns asked for.
var ErrNoHeader = errors.New("found no header")

// separators are tried in this order.
var separators = []rune{',', ';', '\t', '|'}

// Headerless reads a file whose first line is already a row of so many columns, some of them numbers. Those that are
// named as numeric must hold no letters.
func Headerless(text *bufio.Reader, columns []string, numeric ...string) (*Table, error) {
	head, _ := text.Peek(headBytes)
	for _, separator := range separators {
		row := firstRow(head, separator)
		hasLetters := func(column string) bool {
			at := slices.Index(columns, column)
			return at >= 0 && strings.Trim(row[at], digits+"TZeE+-.,:/ ") != ""
		}
		if len(row) == len(columns) && slices.ContainsFunc(row, isWholeNumber) &&
			!slices.ContainsFunc(numeric, hasLetters) {
			return start(text, separator, columns, 0)
		}
	}
	return nil, fmt.Errorf("%w, and the first line is not a row of %d fields", ErrNoHeader, len(columns))
}

func isWholeNumber(cell string) bool { return cell != "" && strings.Trim(cell, digits) == "" }

// New finds the header: the first line that, split by some separator, has every required column.
func New(text *bufio.Reader, required ...string) (*Table, error) {
	return find(text, required, func(titles []string) []string { return titles })
}

// Picking is New for a reader that picks a few of very many columns. The others may share a name.
func Picking(text *bufio.Reader, required ...string) (*Table, error) {
	return find(text, required, func(titles []string) []string {
		columns := names(titles)
		for i, name := range columns {
			if name != "" && slices.Index(columns, name) < i && !slices.Contains(names(required), name) {
				titles[i] += fmt.Sprint(" #", i)
			}
		}
		return titles
	})
}

func find(text *bufio.Reader, required []string, rename func(titles []string) []string) (*Table, error) {
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.Count(head, []byte{'\r'}) > 1 && !bytes.Contains(head, []byte{'\n'}) {
		return nil, errors.New("its lines end in a bare carriage return: save it with LF or CRLF line ends")
	}
	var nearest []string // the line that lacks the fewest columns
	missing := required
	offset, number := 0, 0
	for line := range bytes.Lines(head) {
		offset += len(line)
		number++
		if number > headLines {
			break
		}
		for _, separator := range separators {
			titles := firstRow(line, separator)
			columns := names(titles)
			absent := absentFrom(columns, required)
			if len(absent) == 0 {
				_, _ = text.Discard(offset) // bytes that were peeked can always be discarded
				return start(text, separator, rename(titles), number)
			}
			if len(absent) < len(missing) {
				nearest = columns
				missing = absent
			}
		}
	}
	if nearest != nil {
		return nil, fmt.Errorf("%w: the nearest, %.40q, lacks the columns %q", ErrNoHeader, nearest, missing)
	}
	return nil, fmt.Errorf("%w with the columns %q", ErrNoHeader, required)
}

// firstRow splits the first row of a text. It stops short at a fault, since the text may be a title.
func firstRow(text []byte, separator rune) []string {
	row, _ := newReader(bytes.NewReader(text), separator).Read()
	return row
}

// names spells each column as Name does.
func names(columns []string) []string {
	spelt := make([]string, len(columns))
	for i, column := range columns {
		spelt[i] = Name(column)
	}
	return spelt
}

// absentFrom returns the required names that are not among the columns.
func absentFrom(columns, required []string) []string {
	present := func(name string) bool { return slices.Contains(columns, Name(name)) }
	return slices.DeleteFunc(slices.Clone(required), present)
}

func newReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma = separator
	reader.FieldsPerRecord = -1 // Each checks the number of fields itself
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = separator != '\t' // trimming tabs would lose empty fields
	return reader
}

// start returns the table of a text from which so many lines have already been read.
func start(text io.Reader, separator rune, titles []string, skipped int) (*Table, error) {
	columns := names(titles)
	for i, name := range columns {
		if name != "" && slices.Index(columns, name) < i {
			return nil, fmt.Errorf("line %d: the column %q is repeated", skipped, name)
		}
	}
	t := &Table{Columns: columns, Headerless: skipped == 0, skipped: skipped, limit: io.LimitedReader{R: text}}
	for _, title := range titles {
		t.Titles = append(t.Titles, strings.TrimSpace(title))
	}
	t.separator = separator
	t.reader = newReader(&t.limit, separator)
	return t, nil
}
