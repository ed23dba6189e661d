package cluster

import (
	"fmt"
	"strings"
)

// Cause says why a host cannot take a task.
type Cause uint8

// The causes. The variable causes, below, has the wording of each.
const (
	Fits Cause = iota
	Lacking
	Unschedulable
	Mismatched
	NoCard
	Crowded
	NotOffered
	OutsideAffinity
	Tainted
	PortTaken
	VolumeElsewhere
	VolumeInUse
	AttachLimit
	NoDevice
	Unlabelled
	NoPeer
	Repelled
	Unwelcome
	Skewed
	Unmet
)

// Rejection is a cause with its particulars. The zero value is a fit.
type Rejection struct {
	Cause Cause
	// Subject names the resource, label, taint or volume.
	Subject string
	// Wanted is what the task needs, Present what is there already, and Limit the most that there may be.
	Wanted, Present, Limit int64
}

// causes has, for each Cause, the words that follow a count of hosts, and the reason for one host.
// In a reason, the format arguments [1] to [4] are Subject, Wanted, Present and Limit.
var causes = [...]struct{ summary, reason string }{
	Unschedulable:   {"unschedulable", "the host is unschedulable"},
	Mismatched:      {"not matching host_selector", "the host's labels do not match host_selector"},
	NoCard:          {summary: "with its free GPU split over cards"},
	Crowded:         {"at max_per_host", "the host has %[3]d of workload %[1]q, and max_per_host is %[4]d"},
	NotOffered:      {"not offered by the scheduler", "the scheduler did not offer the host"},
	OutsideAffinity: {"outside its host affinity", "the host meets no term of the task's host affinity"},
	Tainted:         {"with a taint that it does not tolerate", "the task does not tolerate the taint %[1]q"},
	PortTaken:       {"with one of its ports taken", "the host's port %[2]d/%[1]s is taken"},
	VolumeElsewhere: {"out of reach of a volume", "the volume %[1]q cannot be reached from the host"},
	VolumeInUse:     {"while another task has its volume", "the volume %[1]q is for one task, and another has it"},
	AttachLimit:     {"at an attach limit", "needs %[2]d more volumes of %[1]q, and %[3]d of %[4]d are attached"},
	NoDevice:        {"without the right devices", "the host does not have the right devices free"},
	Unlabelled:      {"without a topology label", "the host lacks the label %[1]q, which a rule of the task needs"},
	NoPeer:          {"away from the tasks that it needs", "no task that it must be near has the same %[1]q"},
	Repelled:        {"near a task that it avoids", "the same %[1]q has %[3]d of the tasks that it must avoid"},
	Unwelcome:       {"near a task that avoids it", "the same %[1]q has %[3]d of the tasks that must avoid it"},
	Skewed:          {"past its max_skew", "the skew over %[1]q would be %[3]d, and max_skew is %[4]d"},
	Unmet:           {reason: "no host has %[1]s"},
}

// Why puts the outcome of Check into words, with its numbers. It is empty if the host can take the task.
func (f *Filter) Why(h HostIndex) string {
	r := f.Check(h)
	switch r.Cause {
	case Lacking:
		return fmt.Sprintf("needs %s %s, and %s of %s is used",
			FormatAmount(r.Wanted), r.Subject, FormatAmount(r.Present), FormatAmount(r.Limit))
	case NoCard:
		return fmt.Sprintf("needs %s gpu, and the cards have %v thousandths in use",
			FormatAmount(r.Wanted), f.state.CardUse(h))
	}
	reason := causes[r.Cause].reason
	if !strings.Contains(reason, "%") {
		return reason
	}
	return fmt.Sprintf(reason, r.Subject, r.Wanted, r.Present, r.Limit)
}

// shortage sums up the hosts that lack one resource.
type shortage struct {
	hosts    int
	mostFree int64
}

// Summary counts the hosts that can take the task, and the others by cause.
func (f *Filter) Summary() string {
	s := f.state
	if unmet := f.constraints.Unmet; unmet != "" {
		return fmt.Sprintf("fits 0 of %d hosts: none has %s", len(s.order), unmet)
	}
	var counts [len(causes)]int
	shortages := make([]shortage, len(s.Resources))
	for _, h := range s.order {
		r := f.lacking(h)
		if r < 0 {
			counts[f.barred(h).Cause]++
			continue
		}
		short := &shortages[r]
		short.hosts++
		short.mostFree = max(short.mostFree, s.Free(h)[r]+s.assumedOn(h, r))
	}
	var parts []string
	for r, short := range shortages {
		if short.hosts > 0 {
			parts = append(parts, fmt.Sprintf("%d short of %s (needs %s, at most %s free)",
				short.hosts, s.Resources[r], FormatAmount(f.asked(r)), FormatAmount(short.mostFree)))
		}
	}
	for cause, words := range causes {
		if words.summary != "" && counts[cause] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[cause], words.summary))
		}
	}
	summary := fmt.Sprintf("fits %d of %d hosts", counts[Fits], len(s.order))
	if len(parts) == 0 {
		return summary
	}
	return summary + ": " + strings.Join(parts, ", ")
}
