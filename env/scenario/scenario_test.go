package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAMeasureKnowsWhichValueIsBetter(t *testing.T) {
	for _, test := range []struct {
		name          string
		sense         Sense
		lower, higher bool
	}{
		{"a cost", LowerIsBetter, true, false},
		{"a fault", Fault, true, false},
		{"a gain", HigherIsBetter, false, true},
		{"a description", Neutral, false, false},
	} {
		m := test.sense.Measure("m")
		if m.Better(1, 2) != test.lower || m.Better(2, 1) != test.higher || m.Better(1, 1) {
			t.Errorf("%s: 1 beats 2: %v; 2 beats 1: %v; a tie wins: %v",
				test.name, m.Better(1, 2), m.Better(2, 1), m.Better(1, 1))
		}
	}
}

func TestASeriesIsTheGrowthOfARunningTotal(t *testing.T) {
	for _, test := range []struct {
		name         string
		totals, want []float64
	}{
		{"the last span ends at the value", []float64{0, 1, 4}, []float64{1, 3, 10 - 4}},
		{"a total after the last span is not used", []float64{0, 1, 4, 9}, []float64{1, 3, 10 - 4}},
		{"too few totals give no series", []float64{0, 1}, nil},
	} {
		if got := HostHours.Of(10).Over(test.totals, 3).Series; !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}

func TestOnlyNamesAnInputThatWouldBeIgnored(t *testing.T) {
	for flag, in := range map[string]Input{
		"hosts":     {Trace: "t", Hosts: "h"},
		"prices":    {Prices: "p"},
		"mapping":   {Mapping: "m"},
		"durations": {Durations: "noisy"},
	} {
		if err := in.Only("s", "trace"); fmt.Sprint(err) != "the scenario s does not take --"+flag {
			t.Errorf("%s: got %v", flag, err)
		}
		if err := in.Only("s", "trace", flag); err != nil {
			t.Errorf("%s, where it is taken: got %v", flag, err)
		}
	}
}

// naming is a source that tells its name as its error.
func naming(format string, args ...any) Source {
	return func(uint64) (Episode, error) { return nil, fmt.Errorf(format, args...) }
}

func TestASplitTrainsOnExcerptsAndTestsOnTheWholeLastFifth(t *testing.T) {
	training, validation, test, err := SplitBy(func(from, to float64) (*Load, error) {
		return &Load{Source: naming("all of %g to %g", from, to), Excerpts: naming("bits of %g to %g", from, to)}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for want, source := range map[string]Source{
		"bits of 0 to 0.6":   training,
		"bits of 0.6 to 0.8": validation,
		"all of 0.8 to 1":    test.Source,
	} {
		if _, name := source(0); name.Error() != want {
			t.Errorf("got %v, want %s", name, want)
		}
	}
	if len(test.Notes) != 1 || !strings.Contains(test.Notes[0], "last fifth") {
		t.Errorf("the notes are %q", test.Notes)
	}
}

func TestASplitFailsWithItsParts(t *testing.T) {
	short := errors.New("too short")
	_, _, _, err := SplitBy(func(float64, float64) (*Load, error) { return nil, short })
	if !errors.Is(err, short) {
		t.Errorf("got %v", err)
	}
}
