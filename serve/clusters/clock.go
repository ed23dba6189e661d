package clusters

import (
	"strconv"
	"time"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/metrics"
)

// clock says where a cluster's time comes from: the server, or the now_seconds of its caller's requests. Either way
// the State's own clock starts at zero, so that sums of instants keep their precision.
type clock struct {
	// epoch is the server's time at which the State's clock stood at zero.
	epoch time.Time
	// latest is the caller's last time. It is unknown for a cluster on the server's clock.
	latest cluster.Optional
	// callerStart is the caller's first time, and stateStart what the State's clock said then.
	callerStart, stateStart float64
}

// followServer sets the State's clock to the server's, unless the caller keeps the time.
func (c *Cluster) followServer() {
	if !c.clock.latest.Known {
		c.state.Now = c.registry.config.Now().Sub(c.clock.epoch).Seconds()
	}
}

// saveClock lets the transaction take back a change of time.
func (c *Cluster) saveClock() {
	state, clock, now := c.state, c.clock, c.state.Now
	state.OnRewind(func() {
		c.clock = clock
		state.Now = now
	})
}

// handClockOver puts the cluster on the caller's clock, if a time is given and it is not there yet. No time passes.
func (c *Cluster) handClockOver(now cluster.Optional) {
	if now.Known && !c.clock.latest.Known {
		c.saveClock()
		c.clock = clock{latest: now, callerStart: now.Value, stateStart: c.state.Now}
	}
}

// advance takes the cluster to a request's time, which is unknown if the request gave none. It is a part of the
// transaction, so that a request which is refused for a wrong time neither moves the clock nor lets advice lapse.
func (c *Cluster) advance(now cluster.Optional) error {
	if err := c.checkTime(now); err != nil || !now.Known {
		return err
	}
	c.saveClock()
	c.clock.latest = now
	c.state.Now = c.clock.stateStart + (now.Value - c.clock.callerStart)
	for t := range c.advice {
		if t.expires > c.state.Now {
			break
		}
		c.conclude(t, metrics.Expired)
	}
	return nil
}

func (c *Cluster) checkTime(now cluster.Optional) error {
	latest := c.clock.latest
	switch {
	case now.Known && c.watched:
		return fault.Invalid("now_seconds: cluster %q follows a watch on Kubernetes, on the server's clock", c.name)
	case now.Known && !latest.Known:
		return fault.Invalid("now_seconds: cluster %q is on the server's clock; "+
			"a PUT with now_seconds puts it on the caller's", c.name)
	case !now.Known && latest.Known:
		return fault.Invalid("now_seconds: is missing; cluster %q is on the caller's clock, which stands at %s",
			c.name, formatSeconds(latest.Value))
	case now.Value < latest.Value:
		return fault.Conflict("now_seconds: %s is before %s, and the clock of cluster %q never goes back; "+
			"delete the cluster to start again", formatSeconds(now.Value), formatSeconds(latest.Value), c.name)
	}
	return nil
}

// formatSeconds writes every digit, and no exponent.
func formatSeconds(seconds float64) string { return strconv.FormatFloat(seconds, 'f', -1, 64) }

// Reach moves the caller's clock on to the time of a plan or a dry run that has been answered. It does nothing if the
// request gave no time, or if another has taken the clock further meanwhile.
func (c *Cluster) Reach(now cluster.Optional) {
	if now.Known {
		c.transact(func() bool { return c.advance(now) == nil })
	}
}
