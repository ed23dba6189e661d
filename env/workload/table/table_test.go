package table

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// readColumn reads the numbers under "Max CPU", each as line:value.
func readColumn(file string) (string, error) {
	text, err := Text(strings.NewReader(file))
	if err != nil {
		return "", err
	}
	t, err := New(text, "id", "Max CPU")
	if err != nil {
		return "", err
	}
	var values []string
	err = t.Each(func() error {
		value, err := t.Float(t.Index("max_cpu"))
		values = append(values, fmt.Sprintf("%d:%g", t.Line(), value))
		return err
	})
	return strings.Join(values, " "), err
}

func TestRowsKeepTheirLinesAndNumbers(t *testing.T) {
	for _, test := range []struct{ name, file, want string }{
		{"a title and an empty row", "Hosts\n\nID, max  cpu\na,1.5\n,\nb,2\n", "4:1.5 6:2"},
		{"a repeated header", "id|max_cpu\na|1\nID|Max CPU\nb|2\n", "2:1 4:2"},
		{"a byte-order mark and tabs", "\uFEFFid\tmax_cpu\r\n\t3\r\n", "2:3"},
		{"a comma among semicolons", "id;max_cpu\na;1,072\n", "2:1.072"},
		{"a point that a later row shows is decimal", "id;max_cpu\na;1.072\nb;0.500\n", "2:1.072 3:0.5"},
	} {
		if got, err := readColumn(test.file); err != nil || got != test.want {
			t.Errorf("%s: got %q, %v; want %q", test.name, got, err, test.want)
		}
	}
}

func TestFaultsSayWhereTheyAre(t *testing.T) {
	const header = "id,max_cpu\n"
	for _, test := range []struct{ file, want string }{
		{"id,cpu\n", `lacks the columns ["Max CPU"]`},
		{header + "a,NaN\n", `line 2: column "max_cpu": "NaN" is not a number`},
		{header + "a,1,2\n", "line 2: it has 3 fields, and the header has 2"},
		{"Title\n" + header + "a,1\"\n", "line 3: bare"},
		{"id;max_cpu\na;1.072\n", `line 2 has "1.072", whose mark may be decimal or may group thousands`},
		{header + `a,"` + strings.Repeat("x", 2*maxRowBytes), "is a quote left open?"},
	} {
		if _, err := readColumn(test.file); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.40q: got %v, want %s", test.file, err, test.want)
		}
	}
}

func TestAFailedSearchForAHeaderReadsNothing(t *testing.T) {
	text := bufio.NewReaderSize(strings.NewReader("7,0.0015\n"), headBytes)
	if _, err := New(text, "id"); !errors.Is(err, ErrNoHeader) {
		t.Fatalf("got %v", err)
	}
	table, err := Headerless(text, []string{"ID", "CPU"})
	if err != nil {
		t.Fatal(err)
	}
	var down, up int64
	err = table.Each(func() (err error) {
		down, up, err = table.Amount(table.Index("cpu"), 0)
		return err
	})
	if err != nil || down != 1 || up != 2 { // 1.5 thousandths
		t.Errorf("got %d to %d, %v", down, up, err)
	}
}
