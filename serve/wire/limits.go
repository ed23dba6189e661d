package wire

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/fault"
)

// Limits bound one request.
type Limits struct {
	BodyBytes    int64
	Hosts        int
	Tasks        int
	RunningTasks int
	Resources    int
	// Work bounds hosts × tasks to place.
	Work int64
}

// DefaultLimits are the limits of a server that is given no others.
var DefaultLimits = Limits{
	BodyBytes:    64 << 20,
	Hosts:        100_000,
	Tasks:        10_000,
	RunningTasks: 250_000,
	Resources:    32,
	Work:         100_000_000,
}

// MaxMoveCostHours bounds what a move may be said to cost. It is over a century.
const MaxMoveCostHours = 1e6

// Limits that are not settings.
const (
	maxNameBytes = 1024
	maxSeries    = 4096
	maxLabels    = 256
	// maxSeconds is about 3,000 years.
	maxSeconds = 1e11
	// minWork and maxWork bound lengths and speeds, so that no run time is zero or infinite.
	minWork, maxWork = 1e-9, 1e15
	// maxValues bounds resource maps × resource names, which is what a request takes in memory.
	maxValues = 1 << 25
	maxWatts  = 1e7
	maxPrice  = 1e12
	maxCount  = math.MaxInt32
	// maxPowerPoints is enough for one at each percent of load.
	maxPowerPoints = 101
	// maxAssumed is 16Gi. What is assumed need not fit, so this is what keeps a host's sum from overflowing.
	maxAssumed = cluster.Unit << 34

	// maxRules bounds the terms, requirements, tolerations, ports and volumes of one constraints object, and so the
	// work of checking a host. It also bounds each of a host's lists of taints, daemons and attach limits.
	maxRules = 256
	// maxEntries bounds the rules, values and labels of all a request's different constraints, and so their memory.
	maxEntries = 2_000_000
)

// Check reports a limit that no request could meet.
func (l *Limits) Check() error {
	smallest := min(l.BodyBytes, l.Work, int64(min(l.Hosts, l.Tasks, l.RunningTasks, l.Resources)))
	if smallest < 1 || l.Resources > cluster.MaxResources {
		return fmt.Errorf("every --max-* limit must be at least 1, and --max-resources at most %d",
			cluster.MaxResources)
	}
	return nil
}

// CheckWork refuses a request of too many hosts × tasks.
func (l *Limits) CheckWork(hosts, tasks int) error {
	if int64(hosts)*int64(tasks) > l.Work {
		return fault.Unprocessable("%d hosts × %d tasks is above the limit of %d (max-work): "+
			"send fewer tasks at a time", hosts, tasks, l.Work)
	}
	return nil
}

// TooLarge is the error for a body past the limit.
func (l *Limits) TooLarge() error {
	return fault.New(fault.KindTooLarge, "the body is above the limit of %d bytes (max-body-bytes)", l.BodyBytes)
}

// Buffer is what a body is read into.
type Buffer interface {
	io.ReaderFrom
	Bytes() []byte
}

// Read fills an empty buffer with what r holds, up to the limit.
func (l *Limits) Read(body Buffer, r io.Reader) error {
	n, err := body.ReadFrom(io.LimitReader(r, l.BodyBytes+1))
	switch {
	case fault.KindOf(err) != fault.None:
		return err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fault.New(fault.KindTooSlow, "the body came too slowly")
	case err != nil:
		return fault.Invalid("reading the body: %v", err)
	case n > l.BodyBytes:
		return l.TooLarge()
	}
	return checkEncoding(body.Bytes())
}

// checkEncoding names the cause if a body is in one of the forms that tools save text in unasked.
func checkEncoding(body []byte) error {
	switch string(body[:min(len(body), 2)]) {
	case "\x1f\x8b":
		return fault.Invalid("the body is gzipped: send it uncompressed")
	case "\xff\xfe", "\xfe\xff", "{\x00", "\x00{":
		return fault.Invalid("the body is UTF-16: send it as UTF-8")
	}
	return nil
}
