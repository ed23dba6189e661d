package workload

import (
	"reflect"
	"testing"
)

func TestGeneratorIsReproducible(t *testing.T) {
	spec := Size{Hosts: 10, Spare: 1.5, Turnover: 5, MaxJobs: 500, Seconds: 1e5}
	for seed := range uint64(30) {
		fleet, trace := Generate(seed, spec)
		sameFleet, sameTrace := Generate(seed, spec)
		_, other := Generate(seed+1, spec)
		repeated := reflect.DeepEqual(fleet, sameFleet) && reflect.DeepEqual(trace, sameTrace)
		if !repeated || reflect.DeepEqual(trace, other) {
			t.Fatalf("seed %d does not fix the load", seed)
		}
	}
}
