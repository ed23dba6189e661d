package repack

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Window is a time of the week in which pods may move.
type Window struct {
	// opensOn is by weekday.
	opensOn [7]bool
	// from and to are minutes of the day. If to is not later, the window closes on the next day.
	from, to int
	zone     *time.Location
}

// ParseWindow reads "[DAYS] HH:MM-HH:MM [ZONE]". Days are as in "Mon-Fri" or "Sat,Sun". The default zone is UTC.
func ParseWindow(text string) (Window, error) {
	w, err := parseWindow(strings.Fields(text))
	if err != nil {
		return w, fmt.Errorf(`--repack-window %q is not like "Mon-Fri 22:00-06:00 Europe/Berlin": %w`, text, err)
	}
	return w, nil
}

func parseWindow(words []string) (w Window, err error) {
	if len(words) > 0 && strings.Contains(words[0], ":") {
		words = slices.Insert(words, 0, "Mon-Sun")
	}
	if len(words) == 2 {
		words = append(words, "UTC")
	}
	if len(words) != 3 {
		return w, errors.New("it needs two times, and may have days before them and a zone after them")
	}
	var faults [4]error
	opens, closes, _ := strings.Cut(words[1], "-")
	w.opensOn, faults[0] = parseDays(words[0])
	w.from, faults[1] = parseClock(opens)
	w.to, faults[2] = parseClock(closes)
	w.zone, faults[3] = time.LoadLocation(words[2])
	return w, cmp.Or(faults[:]...)
}

func parseDays(text string) (days [7]bool, err error) {
	for span := range strings.SplitSeq(text, ",") {
		names := strings.SplitN(span, "-", 2)
		first, last := weekday(names[0]), weekday(names[len(names)-1])
		if first < 0 || last < 0 {
			return days, fmt.Errorf("%q is not a day, or a span of days", span)
		}
		for day := first; day != last; day = (day + 1) % len(days) {
			days[day] = true
		}
		days[last] = true
	}
	return days, nil
}

// weekday returns the number of a day by its name or the first three letters of that, or -1.
func weekday(name string) int {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if strings.EqualFold(name, day.String()) || strings.EqualFold(name, day.String()[:3]) {
			return int(day)
		}
	}
	return -1
}

func parseClock(text string) (minutes int, err error) {
	if text == "24:00" {
		return 0, nil
	}
	clock, err := time.Parse("15:04", text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a time of day", text)
	}
	return minuteOfDay(clock), nil
}

func minuteOfDay(t time.Time) int { return 60*t.Hour() + t.Minute() }

func (w Window) contains(t time.Time) bool {
	t = t.In(w.zone)
	minute := minuteOfDay(t)
	openedToday := w.opensOn[t.Weekday()] && minute >= w.from
	if w.from < w.to {
		return openedToday && minute < w.to
	}
	yesterday := (t.Weekday() + 6) % 7
	return openedToday || w.opensOn[yesterday] && minute < w.to
}

// Windows is when pods may move. With none, they always may.
type Windows []Window

func (all Windows) open(t time.Time) bool {
	return len(all) == 0 || slices.ContainsFunc(all, func(w Window) bool { return w.contains(t) })
}
