package advisor

import (
	"context"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// Grade says how good a host is for a task, from 0 to 10. A scheduler that does not take the best host can then
// still take a good one.
type Grade uint8

// The grades. The runners-up count down from the one below Best.
const (
	// Infeasible is for a host that cannot take the task, or that is not known.
	Infeasible Grade = iota
	// Unwanted is for a host that meets the task's soft rules less well than another does.
	Unwanted
	// Empty and InUse are for the hosts that are neither the best nor runners-up.
	Empty
	InUse
	Best Grade = 10
	// runnersUp is how many hosts after the best have a grade of their own.
	runnersUp = 5
)

// Grading says which hosts get a grade. Any other has 0.
type Grading uint8

// The gradings. The leaders are the best host and the runners-up.
const (
	GradeNone Grading = iota
	GradeLeaders
	GradeAll
)

// grade returns a grade for each offered host.
func (r *round) grade(ctx context.Context, d *decide.Decision, o decide.Outcome) ([]Grade, error) {
	grades := make([]Grade, len(r.request.Offered))
	if !o.Placed() {
		return grades, nil
	}
	leaders, err := r.leaders(ctx, d)
	if err != nil {
		return nil, err
	}
	byHost := make([]Grade, d.State.Slots())
	if r.request.Grading == GradeAll {
		gradeOthers(d, o, byHost)
	}
	for place, h := range leaders {
		byHost[h] = Best - Grade(place)
	}
	for i, h := range r.request.Offered {
		if h != cluster.NoHost {
			grades[i] = byHost[h]
		}
	}
	return grades, nil
}

// gradeOthers grades each host that fits as if it were no leader. It goes by the State's order, in which hosts lie in
// memory, and not by the scheduler's.
func gradeOthers(d *decide.Decision, o decide.Outcome, byHost []Grade) {
	for _, a := range d.Actions {
		byHost[a.Host] = ordinaryGrade(d.State, a.Host)
	}
	preference := d.Filter.Preference(o.Host)
	for _, h := range d.State.Hosts() {
		switch {
		case byHost[h] != Infeasible || !d.Filter.Fits(h):
		case d.Filter.Preference(h) < preference:
			byHost[h] = Unwanted
		default:
			byHost[h] = ordinaryGrade(d.State, h)
		}
	}
}

func ordinaryGrade(s *cluster.State, h cluster.HostIndex) Grade {
	if s.Empty(h) {
		return Empty
	}
	return InUse
}

// leaders returns the chosen host and then the runners-up.
func (r *round) leaders(ctx context.Context, d *decide.Decision) (hosts []cluster.HostIndex, err error) {
	if len(d.Actions) == 1 {
		return []cluster.HostIndex{d.Actions[0].Host}, nil
	}
	scores, err := d.Scores(ctx, r.policy)
	for _, i := range bestHosts(d.Actions, scores, 1+runnersUp) {
		hosts = append(hosts, d.Actions[i].Host)
	}
	return hosts, err
}
