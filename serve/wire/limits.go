package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"

	"github.com/spf13/pflag"

	"github.com/berth/berth/api"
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
var DefaultLimits = Limits{BodyBytes: 64 << 20, Hosts: 100_000, Tasks: 10_000, RunningTasks: 250_000, Resources: 32, Work: 100_000_000}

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
	maxCount  = math.MaxInt32
)

// Flags binds the limits and sets them to their defaults.
func (l *Limits) Flags(f *pflag.FlagSet) {
	f.Int64Var(&l.BodyBytes, "max-body-bytes", DefaultLimits.BodyBytes, "largest request body")
	f.IntVar(&l.Hosts, "max-hosts", DefaultLimits.Hosts, "most hosts in a request")
	f.IntVar(&l.Tasks, "max-tasks", DefaultLimits.Tasks, "most tasks to place in a request")
	f.IntVar(&l.RunningTasks, "max-running-tasks", DefaultLimits.RunningTasks, "most tasks listed on the hosts of a request")
	f.IntVar(&l.Resources, "max-resources", DefaultLimits.Resources, "most resource names in a request")
	f.Int64Var(&l.Work, "max-work", DefaultLimits.Work, "most hosts × tasks to place in a request")
}

// Check reports a limit that no request could meet.
func (l *Limits) Check() error {
	if min(l.BodyBytes, l.Work) < 1 || min(l.Hosts, l.Tasks, l.RunningTasks, l.Resources) < 1 || l.Resources > cluster.MaxResources {
		return fmt.Errorf("every --max-* limit must be at least 1, and --max-resources at most %d", cluster.MaxResources)
	}
	return nil
}

// CheckWork refuses a request of too many hosts × tasks.
func (l *Limits) CheckWork(hosts, tasks int) error {
	if int64(hosts)*int64(tasks) > l.Work {
		return fault.Unprocessable("%d hosts × %d tasks is above the limit of %d (max-work): send fewer tasks at a time", hosts, tasks, l.Work)
	}
	return nil
}

// TooLarge is the error for a body past the limit.
func (l *Limits) TooLarge() error {
	return fault.New(http.StatusRequestEntityTooLarge, "the body is above the limit of %d bytes (max-body-bytes)", l.BodyBytes)
}

// Read replaces what is in body with what r holds, up to the limit.
func (l *Limits) Read(body *bytes.Buffer, r io.Reader) error {
	body.Reset()
	n, err := body.ReadFrom(io.LimitReader(r, l.BodyBytes+1))
	switch {
	case errors.As(err, new(*api.Problem)):
		return err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fault.New(http.StatusRequestTimeout, "the body came too slowly")
	case err != nil:
		return fault.Invalid("reading the body: %v", err)
	case n > l.BodyBytes:
		return l.TooLarge()
	}
	return nil
}
