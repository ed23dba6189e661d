package scenario

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/pflag"
)

// Settings binds a scenario's numbers as flags named after it, each held to a range.
type Settings struct {
	*pflag.FlagSet
	Prefix string
}

type ranged[T int | float64] struct {
	value     *T
	low, high T
}

func (r ranged[T]) String() string { return fmt.Sprint(*r.value) }
func (r ranged[T]) Type() string   { return fmt.Sprintf("%T", *r.value) }

func (r ranged[T]) Set(text string) error {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(number >= float64(r.low) && number <= float64(r.high)) || float64(T(number)) != number {
		return fmt.Errorf("it must be of type %s, from %v to %v", r.Type(), r.low, r.high)
	}
	*r.value = T(number)
	return nil
}

// Number binds a number from low to high.
func (s Settings) Number(value *float64, name string, low, high float64, usage string) {
	s.Var(ranged[float64]{value, low, high}, s.Prefix+"-"+name, s.Prefix+": "+usage)
}

// Count binds a whole number from 1 to high.
func (s Settings) Count(value *int, name string, high int, usage string) {
	s.Var(ranged[int]{value, 1, high}, s.Prefix+"-"+name, s.Prefix+": "+usage)
}

// Only refuses inputs that a scenario would otherwise ignore. It takes the names of their flags.
func (in Input) Only(scenario string, flags ...string) error {
	for _, given := range [][2]string{{"trace", in.Trace}, {"hosts", in.Hosts}, {"mapping", in.Mapping}, {"durations", in.Durations}} {
		if given[1] != "" && !slices.Contains(flags, given[0]) {
			return fmt.Errorf("the scenario %s does not take --%s", scenario, given[0])
		}
	}
	return nil
}

// Generated returns a load whose note says that it is generated.
func Generated(what string, source Source) *Load {
	return &Load{Source: source, Notes: []string{"Generated load: " + what + "."}}
}

// Flags binds the inputs.
func (in *Input) Flags(f *pflag.FlagSet) {
	f.StringVar(&in.Trace, "trace", "", "trace of real load (default: generated load)")
	f.StringVar(&in.Hosts, "hosts", "", "hosts to put it on: a CSV file or kubectl's node list (default: sized from the trace)")
	f.StringVar(&in.Mapping, "mapping", "", "column mapping of those files, by name or path (default: found from their content)")
	f.StringVar(&in.Durations, "durations", "", "what policies know of run times: none, noisy or exact (default for pack: none)")
}
