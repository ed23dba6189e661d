package main

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube/drain"
)

// A summary shows at most so many of each.
const (
	shownHosts     = 4
	shownMoves     = 3
	shownObstacles = 5
)

// planSummary is a plan as a person reads it on a terminal.
type planSummary struct {
	*advisor.PlanResult
	// host and task are what to call those.
	host, task string
	gains      []drain.Gain

	text strings.Builder
}

func (s *planSummary) write(w io.Writer) error {
	s.addSaving()
	s.addHosts()
	s.addMoves()
	s.addObstacles()
	s.addGains()
	s.addWarnings()
	s.line("")
	s.line("--summary=false prints the whole plan as JSON.")

	const padding = 2
	aligned := tabwriter.NewWriter(w, 0, 0, padding, ' ', 0)
	if _, err := io.WriteString(aligned, s.text.String()); err != nil {
		return err
	}
	return aligned.Flush()
}

// line adds a line, in which a tab ends a column. It escapes every string among the values.
func (s *planSummary) line(format string, values ...any) {
	for i, value := range values {
		if text, ok := value.(string); ok {
			values[i] = escaped(text)
		}
	}
	s.text.WriteString(fmt.Sprintf(format, values...) + "\n")
}

// escaped spells out the characters that do not print, so that users' names cannot send commands to a terminal.
func escaped(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

// escapedLines is escaped for a text of several lines.
func escapedLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = escaped(lines[i])
	}
	return strings.Join(lines, "\n")
}

// counted writes a number with its noun.
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// amount writes a saving with its unit.
func (s *planSummary) amount(saving float64) string {
	const roundingError = 1e-9
	if math.Abs(saving) < roundingError {
		saving = 0
	}
	switch s.Basis {
	case cost.Price:
		return output.Number(saving) + " an hour"
	case cost.Watts:
		return output.Number(saving) + " W"
	}
	if math.Abs(saving-1) < roundingError {
		return "1 average " + s.host
	}
	return output.Number(saving) + " average " + s.host + "s"
}

func (s *planSummary) addSaving() {
	switch s.Basis {
	case cost.Price:
		s.line("Saving\t%s, in the currency of the prices", s.amount(s.Saving))
	case cost.Watts:
		s.line("Saving\t%s", s.amount(s.Saving))
	default:
		s.line("Saving\t%s, an estimate from their sizes (--prices gives money)", s.amount(s.Saving))
	}
	// A planner that works out no bound leaves it below the saving.
	const tolerance = 1e-6
	if s.Bound > 0 && s.Bound >= s.Saving-tolerance {
		s.line("Bound\tno plan within the same limits saves more than %s", s.amount(s.Bound))
	}
}

func (s *planSummary) addHosts() {
	all := len(s.Freed) + len(s.Kept) + len(s.Idle)
	s.line("Frees\t%d of %s%s", len(s.Freed), counted(all, s.host), firstOf(s.Freed))
	if len(s.Started) > 0 {
		s.line("Fills\t%s%s", counted(len(s.Started), "empty "+s.host), firstOf(s.Started))
	}
	var added []string
	for _, host := range s.Added {
		added = append(added, host.Host)
	}
	if len(added) > 0 {
		s.line("Adds\t%s%s", counted(len(added), "new "+s.host), firstOf(added))
	}
	if len(s.Idle) > 0 {
		s.line("Idle\t%s%s", counted(len(s.Idle), s.host), firstOf(s.Idle))
	}
	if len(s.Overloaded) > 0 {
		s.line("Overloaded\t%s%s", counted(len(s.Overloaded), s.host), firstOf(s.Overloaded))
	}
}

// firstOf writes the first few names after a colon, or nothing if there are none.
func firstOf(names []string) string {
	switch {
	case len(names) == 0:
		return ""
	case len(names) <= shownHosts:
		return ": " + strings.Join(names, ", ")
	}
	return fmt.Sprintf(": %s and %d more", strings.Join(names[:shownHosts], ", "), len(names)-shownHosts)
}

func (s *planSummary) addMoves() {
	s.line("Moves\t%d", len(s.Moves))
	for _, m := range s.Moves[:min(len(s.Moves), shownMoves)] {
		s.line("\t%s from %s to %s", m.Task, m.From, m.To)
	}
	if len(s.Moves) > shownMoves {
		s.line("\tand %d more", len(s.Moves)-shownMoves)
	}
}

func (s *planSummary) addObstacles() {
	if len(s.Kept) == 0 {
		return
	}
	s.line("")
	s.line("What keeps %s on", counted(len(s.Kept), s.host))
	others := 0
	for i, o := range advisor.Obstacles(s.Kept, s.host, s.task) {
		if i >= shownObstacles {
			others += o.Hosts
			continue
		}
		s.line("  %d\t%s", o.Hosts, o.Cause)
		s.line("\t  such as %s", o.Example)
	}
	if others > 0 {
		s.line("  %d\tother causes", others)
	}
}

func (s *planSummary) addGains() {
	if len(s.gains) == 0 {
		return
	}
	s.line("")
	s.line("What --allow would add")
	for _, gain := range s.gains {
		name := gain.Allow[0]
		if len(gain.Allow) > 1 {
			name = "all of these"
		}
		if gain.Saving > 0 {
			s.line("  %s\t%s, %s", name, s.amount(gain.Saving), counted(gain.Nodes, s.host)+" freed")
		} else {
			s.line("  %s\tnothing", name)
		}
	}
	if len(s.gains) > 1 {
		s.line("  Some add only together, since a %s may be kept for several reasons.", s.host)
	}
}

func (s *planSummary) addWarnings() {
	if s.Decider.Fallback != "" {
		s.line("")
		s.line("Warning: %s made the plan in place of the policy: %s", s.Decider.Name, s.Decider.Fallback)
	}
	for _, warning := range s.Warnings {
		s.line("")
		s.line("Warning: %s", warning)
	}
}
