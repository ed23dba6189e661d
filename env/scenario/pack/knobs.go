package pack

import (
	"os"
	"strconv"
)

func knob(name string, d float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv("K_"+name), 64); err == nil {
		return v
	}
	return d
}

func jobsKnob(seed uint64) float64 {
	if seed>>62 == 1 {
		return 1
	}
	return knob("JOBS", 1)
}
