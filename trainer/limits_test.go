package trainer

import (
	"math"
	"reflect"
	"slices"
	"testing"
)

// Every number of a config is tried, so that a new one cannot come without a range.
func TestNoNumberOfAConfigMayBeAbsurd(t *testing.T) {
	// These are checked against the network, once there is one.
	checkedLater := []string{"SwitchUnits", "Shared"}
	absurd := map[reflect.Kind][]any{
		reflect.Int:     {-1, 1_000_000_000},
		reflect.Int64:   {int64(-1)},
		reflect.Float64: {-1.0, math.NaN(), math.Inf(1)},
		reflect.Slice:   {[]int{-1}, []int{maxWidth + 1}, slices.Repeat([]int{8}, maxLayers+1)},
	}
	usual := DefaultConfig()
	if err := usual.check(); err != nil {
		t.Fatal(err)
	}
	for field := range reflect.TypeFor[Config]().Fields() {
		for _, value := range absurd[field.Type.Kind()] {
			if reflect.TypeOf(value) != field.Type || slices.Contains(checkedLater, field.Name) {
				continue
			}
			c := DefaultConfig()
			reflect.ValueOf(&c).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(value))
			if c.check() == nil {
				t.Errorf("%s may be %v", field.Name, value)
			}
		}
	}
}
