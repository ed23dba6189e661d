package cluster

import (
	"fmt"
	"strings"
)

// WhyNowhere sums up, with numbers, what keeps t off the fleet's hosts.
func (s *State) WhyNowhere(t *Task) string {
	var causes [Crowded + 1]int
	short := make([]int, len(s.Resources))
	mostFree := make(Vector, len(s.Resources))
	for host := range s.Hosts {
		cause, r := s.Check(t, host)
		causes[cause]++
		if cause == Lacking {
			short[r]++
			mostFree[r] = max(mostFree[r], s.Free(host)[r])
		}
	}
	var parts []string
	for r, count := range short {
		switch {
		case count > 0 && t.Request[r] == 0:
			parts = append(parts, fmt.Sprintf("%d over capacity in %s", count, s.Resources[r]))
		case count > 0:
			parts = append(parts, fmt.Sprintf("%d short of %s (needs %s, at most %s free)",
				count, s.Resources[r], FormatAmount(t.Request[r]), FormatAmount(mostFree[r])))
		}
	}
	for cause, text := range [...]string{Unschedulable: "unschedulable", Mismatched: "not matching host_selector", NoCard: "with its free GPU split over cards", Crowded: "at max_per_host"} {
		if text != "" && causes[cause] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", causes[cause], text))
		}
	}
	summary := fmt.Sprintf("fits %d of %d hosts", causes[Fits], len(s.Hosts))
	if len(parts) == 0 {
		return summary
	}
	return summary + ": " + strings.Join(parts, ", ")
}
