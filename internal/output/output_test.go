package output

import (
	"math"
	"strings"
	"testing"
)

type sample struct{ Name string }

func (s sample) CSV() Table {
	row := []any{s.Name, 0.123456, -2}
	return Table{Notes: []string{"Hosts:"}, Header: []string{"name", "share", "n"}, Rows: [][]any{row}}
}

func (s sample) Tables() []Table { return []Table{s.CSV(), {Notes: []string{"End."}}} }

func TestEachFormatMakesUsersTextHarmless(t *testing.T) {
	for name, want := range map[string]string{
		"table": "Hosts:\nname  share   n\n=a <  0.1235  -2\n\nEnd.\n",
		"csv":   "name,share,n\n'=a\x1b<,0.123456,-2\n",
		"json":  "{\n  \"Name\": \"=a\\u001b<\"\n}\n",
	} {
		var format Format
		if err := format.Set(name); err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		if err := format.Write(&got, sample{"=a\x1b<"}); err != nil || got.String() != want {
			t.Errorf("%s: got %q, %v; want %q", name, &got, err, want)
		}
	}
}

func TestAnUnknownFormatChangesNothing(t *testing.T) {
	format := Format("csv")
	if err := format.Set("xml"); err == nil || format != "csv" {
		t.Errorf("got %q, %v", format, err)
	}
}

func TestNumber(t *testing.T) {
	for want, x := range map[string]float64{
		"0":        math.Copysign(0, -1),
		"12":       12,
		"-3.142":   -math.Pi,
		"123.5":    123.46,
		"12346":    12345.6,
		"0.001235": 0.00123456,
		"1.23e-05": 0.0000123456,
	} {
		if got := Number(x); got != want {
			t.Errorf("%v is written %s, want %s", x, got, want)
		}
	}
}
