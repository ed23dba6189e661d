package feature

import (
	"math"

	"github.com/berth/berth/env/cluster"
)

// clock compares the times of a task with those of the hosts on offer. Every column is a ratio of two times, so a
// model suits tasks of minutes as well as tasks of months. Each time here is a logarithm, unless it is named seconds.
type clock struct {
	state *cluster.State
	// lifetime is what is left of the task's, if timed is true. run is the age of a task that moves, or 0.
	timed         bool
	seconds       float64
	lifetime, run float32
	// meanOldest and meanUntilEmpty are over the hosts on offer that have them.
	meanOldest, meanUntilEmpty float32
}

const minute = 60

// logTime is Log2 of a time. Times of under a minute are all much the same to a scheduler.
// None counts as under a second, which is what a caller states for a task that is overdue.
func logTime(seconds float64) float32 {
	return LogSeconds(greater(seconds, 1) + minute)
}

// reset prepares c for a decision, and writes the columns that all its rows share.
func (c *clock) reset(in *Input, shared *packV2Row) {
	s, lifetime := in.State, in.Actions[0].Task.Lifetime
	*c = clock{state: s, timed: lifetime.Known(), seconds: lifetime.Seconds}
	if moving := in.Moving; moving.Task != nil {
		c.seconds = moving.End().Value - s.Now
		if moving.Born.Known {
			c.run = logTime(s.Now - moving.Born.Value)
		}
	}
	c.lifetime = logTime(c.seconds)
	var aged, ending float32
	for _, a := range in.Actions {
		if born := s.Oldest(a.Host); born.Known {
			c.meanOldest += logTime(s.Now - born.Value)
			aged++
		}
		if end := s.LastEnd(a.Host); end.Known {
			c.meanUntilEmpty += logTime(end.Value - s.Now)
			ending++
		}
	}
	c.meanOldest /= greater(aged, 1)
	c.meanUntilEmpty /= greater(ending, 1)
	shared[colLifetimeStated] = flag(lifetime.Source == cluster.Stated)
	shared[colLifetimeLearned] = flag(lifetime.Source == cluster.Learned)
	if c.timed && ending > 0 {
		shared[colLifetime] = withinOctaves(c.lifetime - c.meanUntilEmpty)
	}
}

// fillHost writes the times of a host in use.
func (c *clock) fillHost(row *packV2Row, h cluster.HostIndex) {
	s := c.state
	if born := s.Oldest(h); born.Known {
		oldest := fillAges(row, s, h)
		row[colTasks] = Log2(float32(1 + len(s.Tasks(h)))) // a caller who gives no ages may list no tasks either
		row[colOldest] = withinOctaves(oldest - c.meanOldest)
		if c.timed {
			row[colLifetimeOverAge] = withinOctaves(c.lifetime - oldest)
		}
		if c.run > 0 {
			row[colRunOverAge] = greater(mostOctaves+withinOctaves(c.run-oldest), 0)
		}
	}
	if end := s.LastEnd(h); end.Known {
		untilEmpty := fillEnds(row, s, h)
		row[colUntilEmpty] = withinOctaves(untilEmpty - c.meanUntilEmpty)
		if c.timed {
			row[colLifetimeOverEnd] = withinOctaves(c.lifetime - untilEmpty)
			row[colExtends] = root(float32(1 - clip(greater(end.Value-s.Now, 1)/greater(c.seconds, 1), 0, 1)))
		}
	}
}

// fillAges is for a host on which some task has an age. It returns the logarithm of the oldest.
func fillAges(row *packV2Row, s *cluster.State, h cluster.HostIndex) (oldest float32) {
	oldest = logTime(s.Now - s.Oldest(h).Value)
	row[colAgeKnown] = 1
	// The last digits of a sum depend on the order in which tasks came, and on the clock's zero.
	row[colTotalAge] = withinOctaves(logTime(math.Round(s.TotalAge(h))) - oldest)
	return oldest
}

// fillEnds is for a host on which some task has an expected end. It returns the logarithm of the time until the last.
func fillEnds(row *packV2Row, s *cluster.State, h cluster.HostIndex) (untilEmpty float32) {
	row[colEndKnown] = 1
	row[colAllTimed] = flag(s.AllTimed(h))
	return logTime(s.LastEnd(h).Value - s.Now)
}
