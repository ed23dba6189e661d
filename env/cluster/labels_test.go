package cluster_test

import (
	"testing"

	"github.com/berth/berth/env/cluster"
)

func TestRequirements(t *testing.T) {
	has := labels("disk=ssd", "cores=16", "model=a", "model=b")
	require := cluster.Require
	for name, test := range map[string]struct {
		requirement cluster.Requirement
		want        bool
	}{
		"in":                            {require("disk", cluster.In, "ssd", "nvme", "hdd"), true},
		"in, with another value":        {require("disk", cluster.In, "hdd"), false},
		"in, with a key's second value": {require("model", cluster.In, "b"), true},
		"an absent label is not empty":  {require("rack", cluster.In, ""), false},
		"not in":                        {require("disk", cluster.NotIn, "ssd"), false},
		"not in, without the label":     {require("rack", cluster.NotIn, "1"), true},
		"exists":                        {require("disk", cluster.Exists), true},
		"does not exist":                {require("disk", cluster.DoesNotExist), false},
		"greater, as numbers":           {require("cores", cluster.GreaterThan, "8"), true},
		"greater is strict":             {require("cores", cluster.GreaterThan, "16"), false},
		"less":                          {require("cores", cluster.LessThan, "17"), true},
		"less, without the label":       {require("rack", cluster.LessThan, "17"), false},
		"less, of a word":               {require("disk", cluster.LessThan, "17"), false},
		"less than a word":              {require("cores", cluster.LessThan, "many"), false},
		"an unknown operator":           {require("cores", "Near", "16"), false},
		"its ID": {
			cluster.Requirement{OnID: true, Operator: cluster.In, Values: []string{"a"}}, true,
		},
		"not its ID": {
			cluster.Requirement{OnID: true, Operator: cluster.NotIn, Values: []string{"a"}}, false,
		},
		"nothing": {cluster.Nothing[0], false},
	} {
		if got := (cluster.Selector{test.requirement}).Matches("a", has); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestAndAllowsWhatBothChoicesDo(t *testing.T) {
	first := cluster.Choice{selector("zone=a"), selector("zone=b")}
	second := cluster.Choice{selector("zone=b"), selector("zone=c")}
	for name, want := range map[string]bool{"a": false, "b": true, "c": false} {
		h := &cluster.Host{Labels: labels("zone=" + name)}
		if got := first.And(second).Allows(h); got != want {
			t.Errorf("zone %s: got %v, want %v", name, got, want)
		}
		if first.And(nil).Allows(h) != first.Allows(h) {
			t.Errorf("zone %s: an empty choice changed what is allowed", name)
		}
	}
}
