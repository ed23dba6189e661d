package cost

import "github.com/berth/berth/env/cluster"

// InstanceTypeLabel is the label of hosts that a price list is matched to.
const InstanceTypeLabel = "node.kubernetes.io/instance-type"

// Prices is a price list, by instance type. A nil one prices nothing.
type Prices map[string][]PriceRow

// PriceRow is what an hour of one instance type costs, on hosts that have some further labels.
type PriceRow struct {
	Labels  cluster.Labels
	PerHour float64
}

// Of returns the price of a host with these labels. Of the rows that match, the one with most labels wins, and
// then the first.
func (p Prices) Of(labels cluster.Labels) (price cluster.Optional) {
	instanceType, _ := labels.Get(InstanceTypeLabel)
	mostLabels := -1
	for _, row := range p[instanceType] {
		if len(row.Labels) > mostLabels && cluster.SelectorOf(row.Labels).Matches("", labels) {
			mostLabels = len(row.Labels)
			price = cluster.Some(row.PerHour)
		}
	}
	return price
}
