package pack

import (
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/workload/formats"
)

// price gives each host that has no price of its own the one in a price list.
func (r *replay) price(path string) error {
	prices, err := formats.ReadPrices(path)
	if err != nil {
		return err
	}
	hosts, matched := r.fleet.Hosts, false
	for i := range hosts {
		listed := prices.Of(hosts[i].Labels)
		matched = matched || listed.Known
		if !hosts[i].Price.Known {
			hosts[i].Price = listed
		}
	}
	unknown := unknownLabels(prices, hosts)
	switch {
	case !matched && unknown != nil:
		return fmt.Errorf("%s matches no host: its columns %q are not labels of any", path, unknown)
	case !matched:
		instanceType, _ := hosts[0].Labels.Get(cost.InstanceTypeLabel)
		return fmt.Errorf("%s matches no host: the first has the instance type %q", path, instanceType)
	case unknown != nil:
		r.note("No host has the labels %q, so the prices that have a value in those columns are not used.", unknown)
	}
	return nil
}

// unknownLabels returns the further columns of a price list that are labels of no host, such as one of remarks.
func unknownLabels(prices cost.Prices, hosts []cluster.Host) []string {
	unknown := map[string]bool{}
	for _, rows := range prices {
		for _, row := range rows {
			for _, label := range row.Labels {
				unknown[label.Key] = true
			}
		}
	}
	for i := range hosts {
		for _, label := range hosts[i].Labels {
			delete(unknown, label.Key)
		}
	}
	return slices.Sorted(maps.Keys(unknown))
}
