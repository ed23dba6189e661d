package cost

import (
	"math"

	"github.com/berth/berth/env/cluster"
)

// Typical is what a host costs at a typical load. A search compares hosts by it before it knows their loads.
func (o *Objective) Typical(host *cluster.Host) float64 { return o.at(host, typicalLoad) }

// Average is the mean of what some hosts cost at a typical load.
func (o *Objective) Average(s *cluster.State, hosts []cluster.HostIndex) (mean float64) {
	for _, h := range hosts {
		mean += o.Typical(s.Host(h)) / float64(len(hosts))
	}
	return mean
}

// Floor returns a cost that is linear, and never above the real one: a host that is on costs at least its entry of
// standing, which is by HostIndex, plus perCPU for each thousandth of a core in use. Only watts depend on use.
func (o *Objective) Floor(s *cluster.State) (standing []float64, perCPU float64) {
	if o.Basis == Watts {
		perCPU = math.Inf(1)
		for _, h := range s.Hosts() {
			host := s.Host(h)
			cores := float64(max(host.Capacity[s.CPU], 1))
			perCPU = min(perCPU, max(o.at(host, 1)-o.at(host, 0), 0)/cores)
		}
	}
	standing = make([]float64, s.Slots())
	for _, h := range s.Hosts() {
		host := s.Host(h)
		standing[h] = o.at(host, 0)
		// A curve is straight between its points, so the line need only stay below those.
		for i := 1; i < len(host.Power) && o.Basis == Watts; i++ {
			load := float64(i) / float64(len(host.Power)-1)
			standing[h] = min(standing[h], o.at(host, load)-perCPU*load*float64(host.Capacity[s.CPU]))
		}
	}
	return standing, perCPU
}
