package repack

import (
	"strings"
	"testing"
	"time"
)

func TestWindowsByHand(t *testing.T) {
	for _, test := range []struct {
		window, at string // 2027-01-08 is a Friday
		open       bool
	}{
		{"09:00-17:00", "2027-01-08 09:00", true},
		{"09:00-17:00", "2027-01-08 17:00", false},
		{"Mon-Fri 22:00-06:00", "2027-01-09 05:59", true}, // Friday's night
		{"Mon-Fri 22:00-06:00", "2027-01-09 22:00", false},
		{"Mon-Fri 22:00-06:00", "2027-01-11 05:00", false}, // Sunday's night
		{"sat,SUNDAY 00:00-24:00", "2027-01-10 23:59", true},
		{"sat,SUNDAY 00:00-24:00", "2027-01-11 00:00", false},
		{"Fri-Mon 01:00-02:00", "2027-01-10 01:30", true},
		{"Fri-Mon 01:00-02:00", "2027-01-12 01:30", false},
		{"Sat 00:00-01:00 Europe/Berlin", "2027-01-08 23:30", true},
		{"Sat 00:00-01:00 Europe/Berlin", "2027-07-09 23:30", false}, // summer time
	} {
		w, err := ParseWindow(test.window)
		at, _ := time.Parse("2006-01-02 15:04", test.at)
		if err != nil || (Windows{w}).open(at) != test.open {
			t.Errorf("%+v: got the opposite, or %v", test, err)
		}
	}
}

func TestABadWindowIsNamed(t *testing.T) {
	for window, want := range map[string]string{
		"":                     "needs two times",
		"Mon":                  "needs two times",
		"Moo 01:00-02:00":      `"Moo" is not a day`,
		"25:00-02:00":          `"25:00" is not a time`,
		"01:00":                `"" is not a time`,
		"01:00-02:00 Mars/Hub": "Mars/Hub",
	} {
		if _, err := ParseWindow(window); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", window, err)
		}
	}
}

// FuzzWindow checks that any window that is accepted opens at some minute of a fortnight.
func FuzzWindow(f *testing.F) {
	f.Add("Mon-Fri 22:00-06:00 Europe/Berlin")
	f.Add("sat,SUNDAY 00:00-24:00")
	f.Fuzz(func(t *testing.T, text string) {
		w, err := ParseWindow(text)
		for minute := 0; err == nil && !(Windows{w}).open(time.Unix(60*int64(minute), 0)); minute++ {
			if minute == 14*24*60 {
				t.Fatal("it never opens")
			}
		}
	})
}
