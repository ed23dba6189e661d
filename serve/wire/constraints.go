package wire

import (
	"math"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
)

// The words of Kubernetes for choices that are a bool in a cluster.Constraints.
const (
	doNotSchedule, scheduleAnyway = "DoNotSchedule", "ScheduleAnyway"
	honor, ignore                 = "Honor", "Ignore"
	equal, exists                 = "Equal", "Exists"
)

// maxWeight is the heaviest that a preference can be.
const maxWeight = 100

var constraintsFields = optional("namespace", "labels", "terminating", "host_affinity", "tolerations",
	"task_affinity", "task_anti_affinity", "topology_spread", "service", "spread_floor", "host_ports", "volumes",
	"device_hosts", "unmet")

// constraints reads a constraints object into memory of its own.
func (d *Decoder) constraints() *cluster.Constraints {
	c, hasFloor := new(cluster.Constraints), false
	d.sharing.rules = 0
	d.countEntries(1)
	d.object(constraintsFields, func(key string) {
		switch key {
		case "namespace":
			c.Namespace = d.ownString()
		case "labels":
			c.Labels = sortedLabels(d.labelMap())
			d.countEntries(len(c.Labels))
		case "terminating":
			c.Terminating = d.bool()
		case "service":
			c.Service = d.ownString()
		case "spread_floor":
			hasFloor = true
			c.Floor = cluster.Floor(d.oneOf(cluster.FloorNames...))
		case "unmet":
			c.Unmet = d.ownString()
		default:
			d.rulesField(c, key)
		}
	})
	if hasFloor && c.Service == "" {
		d.failField("spread_floor", "keeps the replicas of a service apart, and service is missing")
	}
	return c
}

func (d *Decoder) rulesField(c *cluster.Constraints, key string) {
	switch key {
	case "host_affinity":
		d.hostAffinity(c)
	case "tolerations":
		c.Tolerations = rulesOf(d, d.toleration)
	case "task_affinity":
		c.Affinity = d.terms()
	case "task_anti_affinity":
		c.AntiAffinity = d.terms()
	case "topology_spread":
		c.Spread = rulesOf(d, d.spread)
	case "host_ports":
		c.Ports = rulesOf(d, d.port)
	case "volumes":
		c.Volumes = rulesOf(d, d.volume)
	case "device_hosts":
		c.Devices = d.hostChoice()
	}
}

var (
	affinityFields       = optional("required", "preferred")
	preferredHostsFields = required("weight", "preference")
)

func (d *Decoder) hostAffinity(c *cluster.Constraints) {
	d.object(affinityFields, func(key string) {
		if key == "required" {
			c.HostAffinity = d.hostChoice()
		} else {
			c.PreferredHosts = rulesOf(d, d.preferredHosts)
		}
	})
}

func (d *Decoder) preferredHosts() (preferred cluster.PreferredHosts) {
	d.object(preferredHostsFields, func(key string) {
		if key == "weight" {
			preferred.Weight = d.count(1, maxWeight)
		} else {
			preferred.Selector = d.hostSelector()
		}
	})
	return preferred
}

var (
	requiredTermFields  = required("label_selector", "topology_key").optional("namespaces", "any_namespace")
	preferredTermFields = required("label_selector", "topology_key", "weight").optional("namespaces", "any_namespace")
)

// terms reads an affinity to tasks, or an anti-affinity. The required terms come first.
func (d *Decoder) terms() []cluster.Term {
	var hard, soft []cluster.Term
	d.object(affinityFields, func(key string) {
		if key == "required" {
			hard = rulesOf(d, func() cluster.Term { return d.term(requiredTermFields) })
		} else {
			soft = rulesOf(d, func() cluster.Term { return d.term(preferredTermFields) })
		}
	})
	return slices.Concat(hard, soft)
}

func (d *Decoder) term(known *fields) (term cluster.Term) {
	d.object(known, func(key string) {
		switch key {
		case "label_selector":
			term.Selector = d.taskSelector()
		case "topology_key":
			term.TopologyKey = d.ownName()
		case "weight":
			term.Weight = d.count(1, maxWeight)
		case "namespaces":
			term.Namespaces = d.valueSet()
		case "any_namespace":
			term.AnyNamespace = d.bool()
		}
	})
	return term
}

var spreadFields = required("label_selector", "topology_key", "max_skew").
	optional("when_unsatisfiable", "min_domains", "host_affinity_policy", "host_taints_policy")

func (d *Decoder) spread() (spread cluster.Spread) {
	d.object(spreadFields, func(key string) {
		switch key {
		case "label_selector":
			spread.Selector = d.taskSelector()
		case "topology_key":
			spread.TopologyKey = d.ownName()
		case "max_skew":
			spread.MaxSkew = d.count(1, maxCount)
		case "when_unsatisfiable":
			spread.Soft = d.word(doNotSchedule, scheduleAnyway) == scheduleAnyway
		case "min_domains":
			spread.MinDomains = d.count(1, maxCount)
		case "host_affinity_policy":
			spread.IgnoreHostAffinity = d.word(honor, ignore) == ignore
		case "host_taints_policy":
			spread.HonorTaints = d.word(honor, ignore) == honor
		}
	})
	return spread
}

func (d *Decoder) effect() cluster.Effect {
	return cluster.Effect(d.word("NoSchedule", "NoExecute", "PreferNoSchedule"))
}

var tolerationFields = optional("key", "operator", "value", "effect")

func (d *Decoder) toleration() (t cluster.Toleration) {
	d.object(tolerationFields, func(key string) {
		switch key {
		case "key":
			t.Key = d.ownString()
		case "operator":
			t.AnyValue = d.word(equal, exists) == exists
		case "value":
			t.Value = d.ownString()
		case "effect":
			t.Effect = d.effect()
		}
	})
	if t.Key == "" && !t.AnyValue {
		d.failField("key", "is missing; only the operator Exists can do without")
	}
	if t.Value != "" && t.AnyValue {
		d.failField("value", "the operator Exists takes none, not %.80q", t.Value)
	}
	return t
}

// defaultProtocol is that of a port that names none.
const defaultProtocol = "TCP"

var portFields = required("port").optional("protocol", "host_ip")

func (d *Decoder) port() cluster.Port {
	port := cluster.Port{Protocol: defaultProtocol}
	d.object(portFields, func(key string) {
		switch key {
		case "port":
			port.Number = d.count(1, math.MaxUint16)
		case "protocol":
			port.Protocol = d.word(defaultProtocol, "UDP", "SCTP")
		case "host_ip":
			port.Address = d.address()
		}
	})
	return port
}

// address reads an IP address. It returns "" for 0.0.0.0, which stands for all of a host's addresses.
func (d *Decoder) address() string {
	text := d.string()
	address, err := netip.ParseAddr(text)
	if err != nil {
		d.fail("%.80q is not an IP address", text)
	}
	if address == netip.IPv4Unspecified() {
		return ""
	}
	return address.String()
}

var volumeFields = required("id").optional("driver", "hosts", "exclusive")

func (d *Decoder) volume() (volume cluster.Volume) {
	d.object(volumeFields, func(key string) {
		switch key {
		case "id":
			volume.ID = d.ownName()
		case "driver":
			volume.Driver = d.ownString()
		case "hosts":
			volume.Hosts = d.hostChoice()
		case "exclusive":
			volume.Exclusive = d.bool()
		}
	})
	return volume
}

// restrictionField reads a part of a host's Restrictions into memory of its own.
func (d *Decoder) restrictionField(h *cluster.Host, key string) {
	if h.Restrictions == nil {
		h.Restrictions = new(cluster.Restrictions)
	}
	r := h.Restrictions
	switch key {
	case "taints":
		r.Taints = listOf(&d.reader, maxRules, "taints", d.taint)
		d.countEntries(len(r.Taints))
	case "daemons":
		r.Daemons = listOf(&d.reader, maxRules, "daemons", d.sharedConstraints)
		d.countEntries(len(r.Daemons))
	case "attach_limits":
		r.AttachLimits = d.attachLimits()
		d.countEntries(len(r.AttachLimits))
	}
}

var taintFields = required("key", "effect").optional("value")

func (d *Decoder) taint() (taint cluster.Taint) {
	d.object(taintFields, func(key string) {
		switch key {
		case "key":
			taint.Key = d.ownName()
		case "effect":
			taint.Effect = d.effect()
		case "value":
			taint.Value = d.ownString()
		}
	})
	return taint
}

func (d *Decoder) attachLimits() map[string]int {
	limits := map[string]int{}
	d.members(maxRules, "attach limits", func(driver string) {
		if _, repeated := limits[driver]; repeated {
			d.fail("is repeated")
		}
		limits[strings.Clone(driver)] = d.count(0, maxCount)
	})
	return limits
}
