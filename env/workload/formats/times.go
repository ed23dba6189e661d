package formats

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/env/workload/table"
)

// times reads cells that hold numbers or dates. A date with no zone is in UTC.
type times struct {
	*table.Table
	unit    float64 // seconds
	layouts []string
	// ordered is true if it is known whether the day or the month comes first.
	ordered bool
	// numbers and dates note what has been seen, since the two cannot be on one clock.
	numbers, dates bool
	// seconds is true once the mapping or some number shows that the numbers are not a spreadsheet's dates.
	seconds bool
	// stated is true if the mapping gives the unit.
	stated bool
	// fraction is the unit of some number that is a date only in a fraction of a second. undated is true if some
	// other number is no date.
	fraction string
	undated  bool
}

func newTimes(t *table.Table, unit, order string) (*times, error) {
	seconds, err := time.ParseDuration(cmp.Or(unit, "1s"))
	if err != nil || seconds <= 0 {
		return nil, fmt.Errorf("the mapping's time_unit %q is not a time such as 1ms or 5m", unit)
	}
	layouts, err := dateLayouts(order)
	if err != nil {
		return nil, err
	}
	stated := unit != ""
	return &times{
		Table: t, unit: seconds.Seconds(), layouts: layouts, ordered: order != "", seconds: stated, stated: stated,
	}, nil
}

// dateLayouts lists every spelling of a day, alone and with every spelling of a time and a zone.
func dateLayouts(order string) ([]string, error) {
	days := []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2-Jan-2006", "2-Jan-06",
		"2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006",
	}
	clocks := []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04", " 3:04:05 PM", " 3:04 PM"}
	zones := []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " Z0700 MST"}
	switch order {
	case "day-first":
		days = append(days, "2/1/2006", "2-1-2006", "2/1/06")
	case "month-first":
		days = append(days, "1/2/2006", "1-2-2006", "1/2/06")
	case "":
	default:
		return nil, fmt.Errorf("the mapping's date_order %q is not day-first or month-first", order)
	}
	var layouts []string
	for _, day := range days {
		layouts = append(layouts, day)
		for _, clock := range clocks {
			for _, zone := range zones {
				layouts = append(layouts, day+clock+zone)
			}
		}
	}
	return layouts, nil
}

// unorderedDate is a date that could have its day or its month first.
type unorderedDate struct{ error }

var twoWayDate = regexp.MustCompile(`^\d{1,2}[/-]\d{1,2}[/-]\d{2,4}\b`)

// instant reads a point in time as seconds. An empty cell is zero.
func (t *times) instant(column int) (seconds float64, err error) {
	cell := t.Cell(column)
	if cell == "" {
		return 0, nil
	}
	if looksLikeDate(cell) {
		seconds, err = t.date(column)
		t.dates = true
	} else {
		seconds, err = t.number(column)
		t.numbers = true
	}
	if err == nil && t.numbers && t.dates {
		err = t.Errorf(column, "is not like the times before it: the file mixes dates and numbers")
	}
	return seconds, err
}

func looksLikeDate(cell string) bool {
	return strings.ContainsAny(cell, ":/ ") || strings.Count(cell, "-") >= 2 || strings.Count(cell, ".") >= 2
}

// number reads a count of the mapping's unit as seconds or, if there is none, a date in any fraction of a second.
func (t *times) number(column int) (float64, error) {
	const year2000, year2050 = 36526, 54789 // as spreadsheets count days
	count, err := t.Float(column)
	if count < year2000 || count > year2050 {
		t.seconds = true
	}
	seconds, fraction := inFractions(count * t.unit)
	if fraction != "" && t.stated {
		return 0, t.Errorf(column, "is no time in the unit of its column, but is a date counted in %s: "+
			"give that as the time_unit in a mapping", fraction)
	}
	t.fraction = cmp.Or(t.fraction, fraction)
	t.undated = t.undated || dateOf(seconds).IsZero()
	return seconds, err
}

// settle reports a file whose times can be read in two ways.
func (t *times) settle() error {
	if t.fraction != "" && t.undated {
		return fmt.Errorf("some of its times seem to be dates counted in %s, and others are no dates: "+
			"give their time_unit in a mapping", t.fraction)
	}
	if t.numbers && !t.seconds {
		return errors.New("its times may be seconds, or a spreadsheet's dates in days: " +
			"format them as dates, or give time_unit (1s or 24h) in a mapping")
	}
	return nil
}

func (t *times) date(column int) (float64, error) {
	for i, layout := range t.layouts {
		if instant, err := time.Parse(layout, t.Cell(column)); err == nil {
			t.layouts[0], t.layouts[i] = t.layouts[i], t.layouts[0] // the next date is most likely spelt the same
			return float64(instant.Unix()) + float64(instant.Nanosecond())/1e9, nil
		}
	}
	if !t.ordered && twoWayDate.MatchString(t.Cell(column)) {
		return 0, &unorderedDate{t.Errorf(column, "could have its day or its month first: "+
			"write dates as 2024-01-31, or give date_order in a mapping")}
	}
	return 0, t.Errorf(column, "is neither a number nor a date such as 2024-01-31T15:04:05Z")
}

// span reads a length of time as seconds: a number, or hours:minutes:seconds, which may follow days and a dash.
func (t *times) span(column int) (float64, error) {
	if strings.Count(t.Cell(column), ":") == 2 {
		parts := strings.Split(t.Cell(column), ":")
		days := uint64(0)
		if before, hours, found := strings.Cut(parts[0], "-"); found && before != "" {
			days, _ = strconv.ParseUint(before, 10, 32)
			parts[0] = hours
		}
		if d, err := time.ParseDuration(parts[0] + "h" + parts[1] + "m" + parts[2] + "s"); err == nil {
			return float64(days)*24*3600 + d.Seconds(), nil
		}
	}
	value, err := t.Float(column)
	return value * t.unit, err
}
