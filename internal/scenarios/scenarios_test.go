package scenarios

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/consolidate"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/tests/playtest"
)

func bound() (Scenarios, *pflag.FlagSet) {
	all, f := New(), pflag.NewFlagSet("test", pflag.ContinueOnError)
	all.Bind(f)
	return all, f
}

func TestEverySetOfRulesHasItsScenario(t *testing.T) {
	for _, name := range rules.Names() {
		if s, err := New().Find(name); err != nil || s.Rules().Scenario != name {
			t.Errorf("%s: got %v, %v", name, s, err)
		}
	}
	_, err := New().Find("other")
	playtest.Refused(t, err, "choose from pack, consolidate, colocate, dispatch, queue")
}

func TestFlagsReachTheirScenarios(t *testing.T) {
	all, f := bound()
	var in scenario.Input
	BindInput(f, &in)
	const line = "--pack-hosts 1e3 --pack-fill-share 0.5 --pack-lifetimes=false --consolidate-setup fog " +
		"--trace t --hosts h --mapping m --durations exact"
	if err := f.Parse(strings.Fields(line)); err != nil {
		t.Fatal(err)
	}
	if p := all["pack"].(*pack.Scenario); p.Hosts != 1000 || p.FillShare != 0.5 || p.Lifetimes {
		t.Errorf("pack has %+v", p)
	}
	if c := all["consolidate"].(*consolidate.Scenario); c.Setup != "fog" || c.Hosts != 800 {
		t.Errorf("consolidate has %+v", c)
	}
	if in != (scenario.Input{Trace: "t", Hosts: "h", Mapping: "m", Durations: "exact"}) {
		t.Errorf("the input is %+v", in)
	}
}

func TestAValueOutOfRangeIsRefusedWithTheRange(t *testing.T) {
	const count, share = "of type int, from 1 to 100000", "of type float64, from 0 to 1"
	for _, test := range []struct{ flag, value, want string }{
		{"pack-hosts", "0", count},
		{"pack-hosts", "100001", count},
		{"pack-hosts", "2.5", count},
		{"pack-hosts", "many", count},
		{"pack-fill-share", "-0.1", share},
		{"pack-fill-share", "NaN", share},
	} {
		_, f := bound()
		playtest.Refused(t, f.Set(test.flag, test.value), test.want)
	}
}

func TestEveryFlagNamesItsScenarioAndAcceptsItsDefault(t *testing.T) {
	all, f := bound()
	f.VisitAll(func(flag *pflag.Flag) {
		owner, _, _ := strings.Cut(flag.Name, "-")
		if all[owner] == nil || !strings.HasPrefix(flag.Usage, owner+": ") {
			t.Errorf("--%s has the help %q", flag.Name, flag.Usage)
		}
		if err := flag.Value.Set(flag.DefValue); err != nil {
			t.Errorf("--%s %s: %v", flag.Name, flag.DefValue, err)
		}
	})
}
