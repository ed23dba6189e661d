package formats

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/env/workload"
)

// MaxJobs is the most jobs that a trace may have.
const MaxJobs = 200_000_000

// builder collects a trace in little memory: jobs share equal specs, and nothing is copied to grow.
type builder struct {
	workload.Trace
	blocks [][]workload.Job
	specs  map[string]*workload.Spec
	key    []byte
	ids    strings.Builder
}

const (
	blockJobs = 1 << 14
	// maxSpecs bounds the specs remembered, since in some traces no two are alike.
	maxSpecs = 1 << 17
)

func newBuilder() *builder {
	return &builder{Trace: workload.Trace{Skipped: map[string]int{}}, specs: map[string]*workload.Spec{}}
}

// skip counts a row that makes no job. It returns nil, for the caller to pass on.
func (b *builder) skip(reason string) error {
	b.Skipped[reason]++
	return nil
}

// add copies a job and its spec.
func (b *builder) add(job workload.Job, spec *workload.Spec) error {
	if job.Seconds < 0 {
		return b.skip("ends before it begins")
	}
	if b.ids.Cap()-b.ids.Len() < len(job.ID) {
		b.ids.Reset()
		b.ids.Grow(max(len(job.ID), 1<<16))
	}
	start := b.ids.Len()
	b.ids.WriteString(job.ID)
	job.ID, job.Spec = b.ids.String()[start:], b.intern(spec)
	if len(b.blocks) == 0 || len(b.blocks[len(b.blocks)-1]) == blockJobs {
		if len(b.blocks)*blockJobs >= MaxJobs {
			return fmt.Errorf("the trace has more than the limit of %d jobs", MaxJobs)
		}
		b.blocks = append(b.blocks, make([]workload.Job, 0, blockJobs))
	}
	b.blocks[len(b.blocks)-1] = append(b.blocks[len(b.blocks)-1], job)
	return nil
}

func (b *builder) intern(spec *workload.Spec) *workload.Spec {
	b.key = binary.AppendVarint(b.key[:0], int64(spec.MaxPerHost))
	for _, amount := range spec.Request {
		b.key = binary.AppendVarint(b.key, amount)
	}
	for _, label := range spec.Selector {
		b.key = fmt.Appendf(b.key, "%q%q", label.Key, label.Value)
	}
	b.key = append(append(b.key, 0), spec.Workload...)
	kept := b.specs[string(b.key)]
	if kept == nil {
		kept = &workload.Spec{Request: slices.Clone(spec.Request), Workload: strings.Clone(spec.Workload), MaxPerHost: spec.MaxPerHost, Selector: spec.Selector}
		if len(b.specs) == maxSpecs {
			clear(b.specs)
		}
		b.specs[string(b.key)] = kept
	}
	return kept
}

// finish sorts the jobs and starts the clock at the first.
func (b *builder) finish() (*workload.Trace, error) {
	t := b.Trace
	if t.Jobs = slices.Concat(b.blocks...); len(t.Jobs) == 0 {
		return nil, fmt.Errorf("it has no jobs: %s", t.Summary())
	}
	// Jobs that arrive together go by id, so that the order of rows does not change a result.
	slices.SortFunc(t.Jobs, func(a, b workload.Job) int {
		if a.Arrival != b.Arrival {
			return cmp.Compare(a.Arrival, b.Arrival)
		} else if byID := cmp.Or(len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID)); byID != 0 {
			return byID
		}
		return cmp.Or(cmp.Compare(a.Seconds, b.Seconds), slices.Compare(a.Request, b.Request))
	})
	first := t.Jobs[0].Arrival
	for i := range t.Jobs {
		t.Jobs[i].Arrival -= first
	}
	if t.Span() > 1e11 || math.IsNaN(t.Span()) {
		return nil, fmt.Errorf("its arrivals span %.3g seconds, which is over 3,000 years: give their time_unit in a mapping", t.Span())
	}
	return &t, nil
}
