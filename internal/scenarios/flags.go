package scenarios

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
)

// Bind binds every scenario's settings, each as the flag <scenario>-<name>.
func (all Scenarios) Bind(f *pflag.FlagSet) {
	for _, name := range rules.Names() {
		own := pflag.NewFlagSet(name, pflag.ContinueOnError)
		all[name].Settings(flags{set: own, scenario: name})
		own.VisitAll(func(flag *pflag.Flag) { Give(flag, name) })
		f.AddFlagSet(own)
	}
}

// ownerMark is the annotation that names a flag's scenario.
const ownerMark = "scenario"

// Give marks a flag as one that only a scenario uses.
func Give(flag *pflag.Flag, scenario string) {
	flag.Annotations = map[string][]string{ownerMark: {scenario}}
}

// Owner is the only scenario that uses a flag, or "" if it is not of one.
func Owner(flag *pflag.Flag) string { return strings.Join(flag.Annotations[ownerMark], "") }

// BindInput binds the flags that name a trace and what goes with it.
func BindInput(f *pflag.FlagSet, in *scenario.Input) {
	f.StringVar(&in.Trace, "trace", "", "trace of real load (default: generated load)")
	f.StringVar(&in.Hosts, "hosts", "",
		"hosts to put it on: a CSV file or kubectl's node list (default: sized from the trace)")
	f.StringVar(&in.Mapping, "mapping", "",
		"column mapping of those files, by name or path (default: found from their content)")
	f.StringVar(&in.Durations, "durations", "",
		"what policies know of run times: none, noisy or exact (default for pack: none)")
	f.Var(moveCost{&in.MoveCostHours}, "move-cost-hours",
		"pack: let tasks move every five minutes, each move costing so many hours of an average host")
}

// BindInputOfAny is BindInput for a command that has --scenario. It marks the flags that only pack uses.
func BindInputOfAny(f *pflag.FlagSet, in *scenario.Input) {
	BindInput(f, in)
	for _, name := range []string{"hosts", "durations", "move-cost-hours"} {
		Give(f.Lookup(name), rules.Pack.Scenario)
	}
}

// moveCost is the value of --move-cost-hours, which is empty until it is given.
type moveCost struct{ hours *cluster.Optional }

func (moveCost) Type() string { return "float64" }

func (m moveCost) String() string {
	if !m.hours.Known {
		return ""
	}
	return fmt.Sprint(m.hours.Value)
}

func (m moveCost) Set(text string) error {
	const mostHours = 1e6
	m.hours.Known = text != ""
	if text == "" {
		return nil
	}
	return ranged[float64]{&m.hours.Value, 0, mostHours}.Set(text)
}

// flags implements scenario.Settings for one scenario.
type flags struct {
	set      *pflag.FlagSet
	scenario string
}

func (f flags) name(setting string) string { return f.scenario + "-" + setting }
func (f flags) usage(text string) string   { return f.scenario + ": " + text }

func (f flags) Number(value *float64, name string, low, high float64, usage string) {
	f.set.Var(ranged[float64]{value, low, high}, f.name(name), f.usage(usage))
}

func (f flags) Count(value *int, name string, high int, usage string) {
	f.set.Var(ranged[int]{value, 1, high}, f.name(name), f.usage(usage))
}

func (f flags) Text(value *string, name, usage string) {
	f.set.StringVar(value, f.name(name), *value, f.usage(usage))
}

func (f flags) Switch(value *bool, name, usage string) {
	f.set.BoolVar(value, f.name(name), *value, f.usage(usage))
}

// ranged is a flag's value that stays within a range.
type ranged[T int | float64] struct {
	value     *T
	low, high T
}

func (r ranged[T]) String() string { return fmt.Sprint(*r.value) }
func (r ranged[T]) Type() string   { return fmt.Sprintf("%T", *r.value) }

// Set reads even a whole number as a float, so that 1e6 is one.
func (r ranged[T]) Set(text string) error {
	number, err := strconv.ParseFloat(text, 64)
	inRange := number >= float64(r.low) && number <= float64(r.high) // false for NaN
	if err != nil || !inRange || float64(T(number)) != number {
		return fmt.Errorf("it must be of type %s, from %v to %v", r.Type(), r.low, r.high)
	}
	*r.value = T(number)
	return nil
}
