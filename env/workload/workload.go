// Package workload generates fleets and arrivals, and reads them from files.
package workload

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/env/cluster"
)

// Job is one arrival, with the truth about it that policies may not see.
type Job struct {
	ID      string
	Arrival float64
	// Seconds is the true run time, infinite if the job never ends.
	Seconds float64
	*Spec
}

// Spec is what a job asks for. Jobs share specs, which must not be changed.
type Spec struct {
	Request  cluster.Vector
	Workload string
	// Constraints may be nil.
	Constraints *cluster.Constraints
	// ConstraintsID, if not empty, is a key of the trace's Recorded.
	ConstraintsID string
}

// Trace is arrivals in order of time, the first at time zero or later.
type Trace struct {
	// Resources is sorted, and names the entries of each Request.
	Resources []string
	Jobs      []Job
	// Format, Rows and Skipped describe the file that it was read from. Skipped is by reason.
	Format  string
	Rows    int
	Skipped map[string]int
	// Ignored is the file's columns that are no resources, and Doubted is resources that may be none.
	Ignored, Doubted []string
	// Instances is how many copies of its jobs the file says that there were, or zero if it does not say.
	Instances int
	// Began is the date of the first arrival, or zero if the file's times are no dates.
	Began time.Time
	// Recorded has the JSON of the constraints that a recording gives its jobs.
	Recorded map[string]string
}

// Summary accounts for every row of the trace's file.
func (t *Trace) Summary() string {
	text := fmt.Sprintf("%d jobs from %d rows (%s)", len(t.Jobs), t.Rows, t.Format)
	for _, reason := range slices.Sorted(maps.Keys(t.Skipped)) {
		text += fmt.Sprintf("; skipped %d: %s", t.Skipped[reason], reason)
	}
	if t.Instances > len(t.Jobs) {
		text += fmt.Sprintf("; they stand for %d instances, and one of each job's is replayed", t.Instances)
	}
	if t.Ignored != nil {
		text += fmt.Sprintf("; the columns %.40q are no resources, and are ignored", t.Ignored)
	}
	return text
}

// Respec returns the trace with other resources, and each job's spec replaced by what change makes
// of a copy of it.
func (t *Trace) Respec(resources []string, change func(*Spec)) *Trace {
	out := *t
	out.Resources = resources
	out.Jobs = slices.Clone(t.Jobs)
	changed := map[*Spec]*Spec{}
	for i := range out.Jobs {
		job := &out.Jobs[i]
		if changed[job.Spec] == nil {
			changed[job.Spec] = new(*job.Spec)
			change(changed[job.Spec])
		}
		job.Spec = changed[job.Spec]
	}
	return &out
}

// Fleet is a list of empty hosts.
type Fleet struct {
	// Resources is sorted, and names the entries of each Capacity.
	Resources []string
	Hosts     []cluster.Host
	// Ignored is the columns of its file that are no resources.
	Ignored []string
}

// Add appends count copies of a host, numbered so that their ids sort in order.
func (f *Fleet) Add(host cluster.Host, count int) {
	prefix := host.ID
	digits := len(strconv.Itoa(count))
	for i := range count {
		host.ID = fmt.Sprintf("%s-%0*d", prefix, digits, i+1)
		f.Hosts = append(f.Hosts, host)
	}
}

// Capacity is the fleet's total of each resource, in thousandths.
func (f *Fleet) Capacity() []float64 {
	total := make([]float64, len(f.Resources))
	for i := range f.Hosts {
		addTimes(total, f.Hosts[i].Capacity, 1)
	}
	return total
}

// index returns the position of a resource, or -1. A name with no prefix, such as "gpu", also finds
// "nvidia.com/gpu", if no other name ends that way.
func (f *Fleet) index(resource string) int {
	if exact := slices.Index(f.Resources, resource); exact >= 0 {
		return exact
	}
	ends := func(name string) bool { return strings.HasSuffix(name, "/"+resource) }
	if i := slices.IndexFunc(f.Resources, ends); !slices.ContainsFunc(f.Resources[i+1:], ends) {
		return i
	}
	return -1
}

// On returns the trace with its requests in the fleet's resources. A resource that the jobs ask
// for and no host has is an error, since it is far more often a misspelt column than a fact.
func (t *Trace) On(f *Fleet) (*Trace, error) {
	if slices.Equal(t.Resources, f.Resources) {
		return t, nil
	}
	var err error
	out := t.Respec(f.Resources, func(s *Spec) {
		request := make(cluster.Vector, len(f.Resources))
		for from, amount := range s.Request {
			if to := f.index(t.Resources[from]); to >= 0 {
				request[to] += amount
			} else if amount > 0 {
				err = fmt.Errorf("the trace asks for %q, which is not among the hosts' resources %q; "+
					"if it is no resource, remove the column or give a mapping",
					t.Resources[from], f.Resources)
			}
		}
		s.Request = request
	})
	return out, err
}

// Rand draws the random numbers of generators.
type Rand struct{ *rand.Rand }

// NewRand returns one of a seed's independent streams.
func NewRand(seed, stream uint64) Rand {
	// PCG's first draws are alike for seeds that are close, so the seed is scrambled first.
	return Rand{rand.New(rand.NewPCG((seed+1)*0x9e3779b97f4a7c15, (stream+1)*0xd1342543de82ef95))}
}

// Chance is true with probability p.
func (r Rand) Chance(p float64) bool { return r.Float64() < p }

// Between is uniform in [low, high).
func (r Rand) Between(low, high float64) float64 { return low + (high-low)*r.Float64() }

// LogBetween is uniform in the logarithm, in [low, high).
func (r Rand) LogBetween(low, high float64) float64 { return low * math.Pow(high/low, r.Float64()) }

// LogNormal has median 1.
func (r Rand) LogNormal(sigma float64) float64 { return math.Exp(sigma * r.NormFloat64()) }

// Pick returns one of the options.
func Pick[T any](r Rand, options ...T) T { return options[r.IntN(len(options))] }

// Amounts converts whole units to a Vector.
func Amounts(units ...float64) cluster.Vector {
	v := make(cluster.Vector, len(units))
	for r, amount := range units {
		v[r] = int64(math.Round(amount * cluster.Unit))
	}
	return v
}
