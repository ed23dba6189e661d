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
	// shapes is the capacities of the mixed fleet, in equal numbers. The first is the equal fleet's.
	shapes [][]float64
	// ownFleet, if set, is the file of the hosts that the trace really ran on.
	ownFleet string
	// skip is seconds at the start in which the trace is nearly idle.
	skip float64
}

const gi = 1 << 30

// Amounts are in the order cpu, gpu, memory, of those that the trace has.
var sources = []source{
	{
		name:   "azure-2017",
		path:   "azure-2017/vms-a.csv.gz",
		later:  "azure-2017/vms-b.csv.gz",
		shapes: [][]float64{{32, 128 * gi}, {16, 112 * gi}, {48, 128 * gi}},
	},
	{
		name:   "google-2011",
		path:   "google-2011/task_events",
		shapes: [][]float64{{0.5, 0.5}, {0.5, 0.25}, {0.5, 0.75}, {1, 1}},
	},
	{
		name:     "alibaba-gpu-2023",
		path:     "alibaba-gpu-2023/openb_pod_list_default.csv.gz",
		shapes:   [][]float64{{96, 8, 384 * gi}, {104, 2, 512 * gi}, {128, 8, 768 * gi}, {32, 0, 256 * gi}},
		ownFleet: "alibaba-gpu-2023/openb_node_list_all_node.csv",
		skip:     9.9e6,
	},
	{
		name:   "alibaba-gpu-2025",
		path:   "alibaba-gpu-2025/disaggregated_DLRM_trace.csv.gz",
		shapes: [][]float64{{384, 4, 2048 * gi}, {192, 0, 1024 * gi}, {128, 8, 1024 * gi}},
	},
	{name: "alibaba-2017", path: "alibaba-2017/batch_task.csv.gz", shapes: [][]float64{{8, 100}, {4, 100}, {12, 120}}},
	{name: "kth-sp2", path: "swf/KTH-SP2-1996-2.1-cln.swf.gz", shapes: [][]float64{{100}, {32}, {64}}},
	{name: "nasa-ipsc", path: "swf/NASA-iPSC-1993-3.1-cln.swf.gz", shapes: [][]float64{{128}, {64}, {256}}},
	{name: "lcg", path: "swf/LCG.swf.gz", shapes: [][]float64{{16}, {8}, {32}}},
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
		from = to
		to = math.Inf(1)
	}
	return trace.Part(shareBefore(trace, from), shareBefore(trace, to)), trace.Window(from, to), nil
}

// shareBefore is the share of a trace's jobs that arrive before a time.
func shareBefore(trace *workload.Trace, seconds float64) float64 {
	count := sort.Search(len(trace.Jobs), func(i int) bool { return trace.Jobs[i].Arrival >= seconds })
	return float64(count) / float64(len(trace.Jobs))
}

// fleet returns so many equal or mixed hosts, with ids that interleave the shapes.
func (s *source) fleet(resources []string, hosts int, kind string) *workload.Fleet {
	shapes := s.shapes
	if kind == equalFleet {
		shapes = shapes[:1]
	}
	fleet := &workload.Fleet{Resources: resources}
	fleet.Add(cluster.Host{ID: "host"}, hosts)
	for i := range fleet.Hosts {
		fleet.Hosts[i].Capacity = workload.Amounts(shapes[i%len(shapes)]...)
	}
	return fleet
}
