package suite

import (
	"math"
	"path/filepath"
	"sort"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/formats"
)

// source is a public trace and the hosts that suit it.
type source struct {
	name string
	// path is the trace. If later is set, that file is the held-out part; otherwise the later half is.
	path, later string
	// shapes is the mixed fleet, in equal numbers. The first is the equal fleet's.
	shapes []cluster.Vector
	// skip is seconds at the start in which the trace is nearly idle.
	skip float64
}

const gi = 1 << 30

func shapes(hosts ...[]float64) (vectors []cluster.Vector) {
	for _, amounts := range hosts {
		vectors = append(vectors, workload.Amounts(amounts...))
	}
	return vectors
}

// Amounts are in the order cpu, gpu, memory, of those that the trace has.
var sources = []source{
	{name: "azure-2017", path: "azure-2017/vms-a.csv.gz", later: "azure-2017/vms-b.csv.gz", shapes: shapes([]float64{32, 128 * gi}, []float64{16, 112 * gi}, []float64{48, 128 * gi})},
	{name: "google-2011", path: "google-2011/task_events", shapes: shapes([]float64{0.5, 0.5}, []float64{0.5, 0.25}, []float64{0.5, 0.75}, []float64{1, 1})},
	{name: "alibaba-gpu-2023", path: "alibaba-gpu-2023/openb_pod_list_default.csv.gz", skip: 9.9e6,
		shapes: shapes([]float64{96, 8, 384 * gi}, []float64{104, 2, 512 * gi}, []float64{128, 8, 768 * gi}, []float64{32, 0, 256 * gi})},
	{name: "alibaba-gpu-2025", path: "alibaba-gpu-2025/disaggregated_DLRM_trace.csv.gz",
		shapes: shapes([]float64{384, 4, 2048 * gi}, []float64{192, 0, 1024 * gi}, []float64{128, 8, 1024 * gi})},
	{name: "alibaba-2017", path: "alibaba-2017/batch_task.csv.gz", shapes: shapes([]float64{8, 100}, []float64{4, 100}, []float64{12, 120})},
	{name: "kth-sp2", path: "swf/KTH-SP2-1996-2.1-cln.swf.gz", shapes: shapes([]float64{100}, []float64{32}, []float64{64})},
	{name: "nasa-ipsc", path: "swf/NASA-iPSC-1993-3.1-cln.swf.gz", shapes: shapes([]float64{128}, []float64{64}, []float64{256})},
	{name: "lcg", path: "swf/LCG.swf.gz", shapes: shapes([]float64{16}, []float64{8}, []float64{32})},
}

// read returns the part of a trace for selection, or the part that is held out: its jobs alone,
// and its stretch of time with what still runs at the start.
func (s *source) read(dir string, heldOut bool) (jobs, stretch *workload.Trace, err error) {
	path := s.path
	if heldOut && s.later != "" {
		path = s.later
	}
	trace, err := formats.ReadTrace(filepath.Join(dir, path), "")
	if err != nil || s.later != "" {
		return trace, trace, err
	}
	from, to := s.skip, (s.skip+trace.Span())/2
	if heldOut {
		from, to = to, math.Inf(1)
	}
	arrived := func(by float64) float64 {
		return float64(sort.Search(len(trace.Jobs), func(i int) bool { return trace.Jobs[i].Arrival >= by })) / float64(len(trace.Jobs))
	}
	return trace.Part(arrived(from), arrived(to)), trace.Window(from, to), nil
}

// fleet returns so many hosts, with ids that interleave the shapes.
func (s *source) fleet(resources []string, hosts int, mixed bool) *workload.Fleet {
	fleet := &workload.Fleet{Resources: resources}
	fleet.Add(cluster.Host{ID: "host", Capacity: s.shapes[0]}, hosts)
	for i := 0; mixed && i < hosts; i++ {
		fleet.Hosts[i].Capacity = s.shapes[i%len(s.shapes)]
	}
	return fleet
}
