package formats

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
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
	// columns is set for a file whose resources are columns of it.
	columns sifted
}

const (
	// Jobs and the text of their ids are kept in blocks of these sizes.
	blockJobs    = 1 << 10
	blockIDBytes = 1 << 16
	// maxSpecs bounds the specs remembered, since in some traces no two are alike.
	maxSpecs = 1 << 17
)

func newBuilder() *builder {
	trace := workload.Trace{Skipped: map[string]int{}, Recorded: map[string]string{}}
	return &builder{Trace: trace, specs: map[string]*workload.Spec{}}
}

// skip counts a row that makes no job. It returns nil, for the caller to pass on.
func (b *builder) skip(reason string) error {
	b.Skipped[reason]++
	return nil
}

// wants is what one row asks for. A reader may overwrite it for the next row.
type wants struct {
	Request       cluster.Vector
	Workload      string
	MaxPerHost    int
	Selector      []cluster.Label
	ConstraintsID string
}

// add copies a job and what it wants.
func (b *builder) add(job workload.Job, spec *wants) error {
	if job.Seconds < 0 {
		return b.skip("ends before it begins")
	}
	job.ID = b.copyID(job.ID)
	job.Spec = b.intern(spec)
	if len(b.blocks) == 0 || len(b.blocks[len(b.blocks)-1]) == blockJobs {
		if len(b.blocks)*blockJobs >= MaxJobs {
			return fmt.Errorf("the trace has more than the limit of %d jobs", MaxJobs)
		}
		b.blocks = append(b.blocks, make([]workload.Job, 0, blockJobs))
	}
	b.blocks[len(b.blocks)-1] = append(b.blocks[len(b.blocks)-1], job)
	return nil
}

// copyID copies an id into a shared block, which saves an allocation for each job.
func (b *builder) copyID(id string) string {
	if b.ids.Cap()-b.ids.Len() < len(id) {
		b.ids.Reset()
		b.ids.Grow(max(len(id), blockIDBytes))
	}
	start := b.ids.Len()
	b.ids.WriteString(id)
	return b.ids.String()[start:]
}

// intern returns the spec of what a row wants, the same one for rows that want the same.
func (b *builder) intern(spec *wants) *workload.Spec {
	b.key = binary.AppendVarint(b.key[:0], int64(spec.MaxPerHost))
	for _, amount := range spec.Request {
		b.key = binary.AppendVarint(b.key, amount)
	}
	for _, label := range spec.Selector {
		b.key = fmt.Appendf(b.key, "%q%q", label.Key, label.Value)
	}
	b.key = append(append(b.key, 0), spec.ConstraintsID...)
	b.key = append(append(b.key, 0), spec.Workload...)
	kept := b.specs[string(b.key)]
	if kept == nil {
		kept = &workload.Spec{Request: slices.Clone(spec.Request), Workload: strings.Clone(spec.Workload)}
		kept.ConstraintsID = strings.Clone(spec.ConstraintsID)
		if spec.MaxPerHost > 0 || len(spec.Selector) > 0 {
			kept.Constraints = &cluster.Constraints{
				MaxPerHost:   spec.MaxPerHost,
				HostSelector: cluster.SelectorOf(spec.Selector),
			}
		}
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
	t.Jobs = slices.Concat(b.blocks...)
	b.blocks = nil
	if len(t.Jobs) == 0 {
		return nil, fmt.Errorf("it has no jobs: %s", t.Summary())
	}
	slices.SortFunc(t.Jobs, compareJobs)
	first := t.Jobs[0].Arrival
	t.Began = dateOf(first)
	for i := range t.Jobs {
		t.Jobs[i].Arrival -= first
	}
	if err := checkClocks(t.Jobs); err != nil {
		return nil, err
	}
	t.Ignored = b.columns.ignored
	t.Doubted = b.columns.doubted
	if b.columns.names == nil || len(b.columns.names) == len(t.Resources) {
		return &t, nil
	}
	return t.Respec(b.columns.names, func(s *workload.Spec) { s.Request = b.columns.pick(s.Request) }), nil
}

// compareJobs orders by arrival, and breaks every tie so that the order of rows does not change a result.
// Shorter ids come first, which puts "9" before "10".
func compareJobs(a, b workload.Job) int {
	if a.Arrival != b.Arrival {
		return cmp.Compare(a.Arrival, b.Arrival)
	}
	if byID := cmp.Or(len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID)); byID != 0 {
		return byID
	}
	return cmp.Or(cmp.Compare(a.Seconds, b.Seconds), slices.Compare(a.Request, b.Request))
}
