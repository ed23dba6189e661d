package wire

import (
	"reflect"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
)

func writeRestrictions(host *api.Host, r *cluster.Restrictions) {
	host.Taints = each(r.Taints, func(t cluster.Taint) api.Taint {
		return api.Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)}
	})
	host.Daemons = each(r.Daemons, writeConstraints)
	host.AttachLimits = r.AttachLimits
}

// writeTaskConstraints fills in the three fields of a task that make up its Constraints.
func writeTaskConstraints(task *api.Task, c cluster.Constraints) {
	task.MaxPerHost = c.MaxPerHost
	selector := writeSelector(c.HostSelector)
	if len(selector.MatchLabels) == len(c.HostSelector) {
		task.HostSelector = selector.MatchLabels
	} else { // host_selector takes only plain labels
		c.HostAffinity = c.HostAffinity.And(cluster.Choice{c.HostSelector})
	}
	c.MaxPerHost = 0
	c.HostSelector = nil
	if !reflect.ValueOf(c).IsZero() {
		task.Constraints = new(writeConstraints(&c))
	}
}

func writeConstraints(c *cluster.Constraints) api.Constraints {
	written := api.Constraints{
		Namespace:        c.Namespace,
		Labels:           writeLabels(c.Labels),
		Terminating:      c.Terminating,
		Tolerations:      each(c.Tolerations, writeToleration),
		TaskAffinity:     writeTerms(c.Affinity),
		TaskAntiAffinity: writeTerms(c.AntiAffinity),
		TopologySpread:   each(c.Spread, writeSpread),
		Service:          c.Service,
		HostPorts:        each(c.Ports, writePort),
		Volumes:          each(c.Volumes, writeVolume),
		DeviceHosts:      each(c.Devices, writeSelector),
		Unmet:            c.Unmet,
	}
	if len(c.HostAffinity)+len(c.PreferredHosts) > 0 {
		written.HostAffinity.Required = each(c.HostAffinity, writeSelector)
		written.HostAffinity.Preferred = each(c.PreferredHosts, writePreferredHosts)
	}
	if c.Service != "" && c.Floor != cluster.FloorZones {
		written.SpreadFloor = cluster.FloorNames[c.Floor]
	}
	return written
}

func writeSelector(selector cluster.Selector) (written api.Selector) {
	var labels cluster.Labels
	for _, r := range selector {
		requirement := api.Requirement{Key: r.Key, Operator: string(r.Operator), Values: r.Values}
		_, keyTaken := labels.Get(r.Key)
		switch {
		case r.Operator == cluster.In && len(r.Values) == 0:
			return api.Selector{MatchNothing: true}
		case r.OnID:
			requirement.Key = idField
			written.MatchFields = append(written.MatchFields, requirement)
		case r.Operator == cluster.In && len(r.Values) == 1 && !keyTaken:
			labels = append(labels, cluster.Label{Key: r.Key, Value: r.Values[0]})
		default:
			written.MatchExpressions = append(written.MatchExpressions, requirement)
		}
	}
	written.MatchLabels = writeLabels(labels)
	return written
}

func writePreferredHosts(preferred cluster.PreferredHosts) api.PreferredHosts {
	return api.PreferredHosts{Weight: preferred.Weight, Preference: writeSelector(preferred.Selector)}
}

func writeTerms(terms []cluster.Term) (affinity api.TaskAffinity) {
	for _, term := range terms {
		written := api.Term{
			LabelSelector: writeSelector(term.Selector),
			TopologyKey:   term.TopologyKey,
			Namespaces:    term.Namespaces,
			AnyNamespace:  term.AnyNamespace,
			Weight:        term.Weight,
		}
		if term.Weight == 0 {
			affinity.Required = append(affinity.Required, written)
		} else {
			affinity.Preferred = append(affinity.Preferred, written)
		}
	}
	return affinity
}

func writeSpread(spread cluster.Spread) api.Spread {
	written := api.Spread{
		LabelSelector: writeSelector(spread.Selector),
		TopologyKey:   spread.TopologyKey,
		MaxSkew:       spread.MaxSkew,
		MinDomains:    spread.MinDomains,
	}
	if spread.Soft {
		written.WhenUnsatisfiable = scheduleAnyway
	}
	if spread.IgnoreHostAffinity {
		written.HostAffinityPolicy = ignore
	}
	if spread.HonorTaints {
		written.HostTaintsPolicy = honor
	}
	return written
}

func writeToleration(t cluster.Toleration) api.Toleration {
	if t.AnyValue {
		return api.Toleration{Key: t.Key, Operator: exists, Effect: string(t.Effect)}
	}
	return api.Toleration{Key: t.Key, Value: t.Value, Effect: string(t.Effect)}
}

func writePort(port cluster.Port) api.Port {
	return api.Port{Port: port.Number, Protocol: port.Protocol, HostIP: port.Address}
}

func writeVolume(v cluster.Volume) api.Volume {
	return api.Volume{ID: v.ID, Driver: v.Driver, Hosts: each(v.Hosts, writeSelector), Exclusive: v.Exclusive}
}
