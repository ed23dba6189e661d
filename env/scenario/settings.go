package scenario

import (
	"fmt"
	"slices"
)

// Settings offers one scenario's settings to its users, each under a name that starts with the scenario's.
// A setting holds its default until a user gives another value.
type Settings interface {
	// Number is a number from low to high.
	Number(value *float64, name string, low, high float64, usage string)
	// Count is a whole number from 1 to high.
	Count(value *int, name string, high int, usage string)
	Text(value *string, name, usage string)
	Switch(value *bool, name, usage string)
}

// Only refuses inputs that a scenario would otherwise ignore. It takes the names of their flags.
func (in Input) Only(scenario string, flags ...string) error {
	inputs := []struct {
		flag  string
		given bool
	}{
		{"trace", in.Trace != ""},
		{"hosts", in.Hosts != ""},
		{"prices", in.Prices != ""},
		{"mapping", in.Mapping != ""},
		{"durations", in.Durations != ""},
		{"move-cost-hours", in.MoveCostHours.Known},
	}
	for _, input := range inputs {
		if input.given && !slices.Contains(flags, input.flag) {
			return fmt.Errorf("the scenario %s does not take --%s", scenario, input.flag)
		}
	}
	return nil
}

// Generated returns a load whose note says that it is generated.
func Generated(what string, source Source) *Load {
	return &Load{Source: source, What: "made-up load (" + what + ")", Notes: []string{"Generated load: " + what + "."}}
}
