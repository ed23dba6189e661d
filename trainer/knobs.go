package trainer

import (
	"os"
	"strconv"
"sync/atomic"
)

func knob(name string, d float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv("K_"+name), 64); err == nil {
		return v
	}
	return d
}

var dbg [4]atomic.Int64

func debugRound(round uint64) {
	if round%uint64(knob("DBG", 1e9)) == 5 {
		println("\nDBG", round, dbg[0].Swap(0), dbg[1].Swap(0), dbg[2].Swap(0), dbg[3].Swap(0))
	}
}
