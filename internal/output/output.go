// Package output prints results as a table, JSON or CSV.
package output

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Format is a flag that holds "table", "json" or "csv".
type Format string

// Set takes the flag's value from the command line.
func (f *Format) Set(value string) error {
	if value != "table" && value != "json" && value != "csv" {
		return fmt.Errorf("%q is not table, json or csv", value)
	}
	*f = Format(value)
	return nil
}

func (f *Format) String() string { return string(*f) }

// Type is what help shows as the flag's value.
func (*Format) Type() string { return "table|json|csv" }

// Table is a titled grid. A cell is text, a whole number or a float64.
type Table struct {
	// Notes stand above the grid.
	Notes  []string
	Header []string
	Rows   [][]any
}

// Result is something that a command prints. Its JSON form is the value itself.
type Result interface {
	// Tables is the form for people.
	Tables() []Table
	// CSV is the form for spreadsheets.
	CSV() Table
}

// Write prints a result.
func (f *Format) Write(w io.Writer, result Result) error {
	switch *f {
	case "json":
		return JSON(w, result)
	case "csv":
		return WriteCSV(w, result.CSV())
	}
	return writeAligned(w, result.Tables())
}

// writeAligned prints tables in columns, with an empty line between one and the next.
func writeAligned(w io.Writer, tables []Table) error {
	const padding = 2
	aligned := tabwriter.NewWriter(w, 0, 0, padding, ' ', 0)
	var text strings.Builder
	for i, t := range tables {
		if i > 0 {
			text.WriteString("\n")
		}
		for _, note := range t.Notes {
			text.WriteString(plain(note) + "\n")
		}
		for _, row := range t.Text() {
			text.WriteString(strings.Join(row, "\t") + "\n")
		}
	}
	if _, err := io.WriteString(aligned, text.String()); err != nil {
		return err
	}
	return aligned.Flush()
}

// JSON prints a value, indented.
func JSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Text is the header and rows as people read them.
func (t Table) Text() [][]string {
	return t.cells(plain, Number)
}

// WriteCSV prints a table with its numbers in full.
func WriteCSV(w io.Writer, t Table) error {
	inFull := func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }
	return csv.NewWriter(w).WriteAll(t.cells(Inert, inFull))
}

// cells writes out the header and the rows. A table with no header has none.
func (t Table) cells(text func(string) string, number func(float64) string) (rows [][]string) {
	if t.Header == nil {
		return nil
	}
	rows = [][]string{make([]string, len(t.Header))}
	for i, name := range t.Header {
		rows[0][i] = text(name)
	}
	for _, row := range t.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			switch cell := cell.(type) {
			case float64:
				cells[i] = number(cell)
			case string:
				cells[i] = text(cell)
			default:
				cells[i] = fmt.Sprint(cell)
			}
		}
		rows = append(rows, cells)
	}
	return rows
}

// plain replaces control characters with spaces, so that users' text cannot send commands to a terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Inert keeps a spreadsheet from running users' text as a formula.
func Inert(text string) string {
	if text != "" && strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return "'" + text
	}
	return text
}

// Number writes a value to four significant digits, or as a whole number if it has more.
func Number(x float64) string {
	const (
		digits = 4
		large  = 1000 // from here up, the whole part has all the digits
		tiny   = 1e-4 // below this, an exponent is easier to read than zeros
	)
	size := math.Abs(x)
	if x == math.Trunc(x) || size >= large {
		return strconv.FormatFloat(x+0, 'f', 0, 64) // adding zero turns -0 into 0
	}
	if size < tiny {
		return strconv.FormatFloat(x, 'g', digits-1, 64)
	}
	wholeDigits := int(math.Floor(math.Log10(size))) + 1
	return strconv.FormatFloat(x, 'f', digits-wholeDigits, 64)
}
