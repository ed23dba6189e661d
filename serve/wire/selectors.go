package wire

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/env/cluster"
)

// countEntries adds to the entries of the request's constraints.
func (d *Decoder) countEntries(n int) {
	d.claimNowAndThen()
	d.sharing.entries += n
	d.exceeds(d.sharing.entries, maxEntries, "rules, values and labels in a request's different constraints")
}

// countRules adds to the rules of the constraints object that is being read.
func (d *Decoder) countRules(n int) {
	d.countEntries(n)
	d.sharing.rules += n
	d.exceeds(d.sharing.rules, maxRules, "rules in one constraints object")
}

// rulesOf reads a list of rules. It returns nil for an empty one.
func rulesOf[T any](d *Decoder, read func() T) (rules []T) {
	d.array(func() {
		d.countRules(1)
		if d.ok() {
			rules = append(rules, read())
		}
	})
	return rules
}

// valueSet reads a list of strings, and returns it sorted and without repeats.
func (d *Decoder) valueSet() []string {
	values := listOf(&d.reader, maxSeries, "values", d.ownString)
	d.countEntries(len(values))
	slices.Sort(values)
	return slices.Compact(values)
}

// sortedLabels is OwnLabels in the order of the keys, so that equal labels are equal values.
func sortedLabels(labels cluster.Labels) cluster.Labels {
	sorted := OwnLabels(labels)
	slices.SortFunc(sorted, func(a, b cluster.Label) int { return strings.Compare(a.Key, b.Key) })
	return sorted
}

var (
	taskSelectorFields = optional("match_labels", "match_expressions", "match_nothing")
	hostSelectorFields = taskSelectorFields.optional("match_fields")
)

func (d *Decoder) taskSelector() cluster.Selector { return d.selector(taskSelectorFields) }
func (d *Decoder) hostSelector() cluster.Selector { return d.selector(hostSelectorFields) }

// hostChoice reads selectors of which a host must match one.
func (d *Decoder) hostChoice() cluster.Choice { return rulesOf(d, d.hostSelector) }

func (d *Decoder) selector(known *fields) (selector cluster.Selector) {
	nothing := false
	d.object(known, func(key string) {
		switch key {
		case "match_labels":
			labels := OwnLabels(d.labelMap())
			d.countRules(len(labels))
			selector = append(selector, cluster.SelectorOf(labels)...)
		case "match_expressions":
			selector = append(selector, rulesOf(d, d.requirement)...)
		case "match_fields":
			selector = append(selector, rulesOf(d, d.idRequirement)...)
		case "match_nothing":
			nothing = d.bool()
		}
	})
	if nothing {
		return cluster.Nothing
	}
	// One order makes equal selectors equal values, however they were written.
	slices.SortStableFunc(selector, func(a, b cluster.Requirement) int {
		byValues := slices.Compare(a.Values, b.Values)
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Operator, b.Operator), byValues)
	})
	return selector
}

var requirementFields = required("key", "operator").optional("values")

func (d *Decoder) requirement() (r cluster.Requirement) {
	d.object(requirementFields, func(key string) {
		switch key {
		case "key":
			r.Key = d.ownName()
		case "operator":
			r.Operator = cluster.Operator(d.word("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"))
		case "values":
			r.Values = d.valueSet()
		}
	})
	if wanted := valuesWanted(r); wanted != "" {
		d.failField("values", "the operator %s takes %s, not %.80q", r.Operator, wanted, strings.Join(r.Values, ","))
	}
	return r
}

// valuesWanted says what values a requirement's operator takes, or is "" if it has those.
func valuesWanted(r cluster.Requirement) string {
	switch r.Operator {
	case cluster.In, cluster.NotIn:
		if len(r.Values) == 0 {
			return "one or more"
		}
	case cluster.Exists, cluster.DoesNotExist:
		if len(r.Values) > 0 {
			return "none"
		}
	default:
		if _, err := strconv.ParseInt(strings.Join(r.Values, ","), 10, 64); err != nil {
			return "one whole number"
		}
	}
	return ""
}

// idField is the one key of match_fields.
const idField = "id"

func (d *Decoder) idRequirement() cluster.Requirement {
	r := d.requirement()
	if r.Key != idField {
		d.failField("key", "%.80q is not %s, the only field that can be matched", r.Key, idField)
	}
	if r.Operator != cluster.In && r.Operator != cluster.NotIn {
		d.failField("operator", "%q is not one of In, NotIn", r.Operator)
	}
	return cluster.Requirement{Operator: r.Operator, Values: r.Values, OnID: true}
}
