package advisor

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Obstacle is one cause for which some hosts stay on.
type Obstacle struct {
	Cause, Example string
	Hosts          int
}

// The parts of a reason that differ from one host to the next.
var (
	namedTask   = regexp.MustCompile(`task "((?:[^"\\]|\\.)*)"`)
	namedBudget = regexp.MustCompile(`the disruption budget \S+, which`)
	quotedName  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	pinnedCount = regexp.MustCompile(` \(\d+ of its .*\)$`)
	number      = regexp.MustCompile(`\b\d[\w.]*`)
)

// shortCauses words the reasons that are mostly particulars, by how they begin.
var shortCauses = []struct{ prefix, cause string }{
	{"no other host", "no other host can take one of its tasks"},
	{"its tasks request", "the other hosts have too little room"},
	{"emptying it takes", "too few moves are left of the budget"},
	{"emptying it would save", "emptying it would save too little"},
}

// causeOf returns a reason without its particulars.
func causeOf(reason string) string {
	for _, short := range shortCauses {
		if strings.HasPrefix(reason, short.prefix) {
			return short.cause
		}
	}
	cause := pinnedCount.ReplaceAllString(reason, "")
	cause = namedTask.ReplaceAllString(cause, "a task")
	cause = namedBudget.ReplaceAllString(cause, "a disruption budget that")
	cause = quotedName.ReplaceAllString(cause, "…")
	return number.ReplaceAllString(cause, "N")
}

// Obstacles groups the hosts that stay by their causes, the commonest first. host and task are what to call those.
func Obstacles(kept []Rejection, host, task string) (obstacles []*Obstacle) {
	nouns := strings.NewReplacer(" host", " "+host, " task", " "+task)
	byCause := map[string]*Obstacle{}
	for _, k := range kept {
		cause := nouns.Replace(causeOf(k.Reason))
		if byCause[cause] == nil {
			byCause[cause] = &Obstacle{Cause: cause, Example: exampleOf(k)}
			obstacles = append(obstacles, byCause[cause])
		}
		byCause[cause].Hosts++
	}
	slices.SortStableFunc(obstacles, func(a, b *Obstacle) int { return cmp.Compare(b.Hosts, a.Hosts) })
	return obstacles
}

// exampleOf names a host that stays and, if its reason does, the task that keeps it on.
func exampleOf(kept Rejection) string {
	match := namedTask.FindStringSubmatch(kept.Reason)
	if match == nil {
		return kept.Host
	}
	return match[1] + " on " + kept.Host
}
