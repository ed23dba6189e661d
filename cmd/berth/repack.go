package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/repack"
)

// repackFlags are the settings of berth serve --repack. Shadow mode plans by them too.
type repackFlags struct {
	loop    repack.Config
	moving  moveFlags
	windows []string
}

func (r *repackFlags) bind(f *pflag.FlagSet) {
	const moveCostHours, maxMoves = 1, 10_000
	r.moving.bind(f, moveCostHours)
	run := &r.moving.run
	f.BoolVar(&r.loop.Wanted, "repack", false, "keep the watched cluster packed: move pods, and cordon the freed nodes")
	f.DurationVar(&r.loop.Every, "repack-every", repack.DefaultEvery, "the pause between two rounds of repacking")
	f.StringArrayVar(&r.windows, "repack-window", nil,
		`when pods may move, such as "Mon-Fri 22:00-06:00 Europe/Berlin"; may be repeated (default: at any time)`)
	f.Var(&r.loop.Lease, "repack-lease", "the Lease by which several replicas elect the one that repacks")
	f.IntVar(&run.MaxDraining, "max-draining-nodes", 3, "most nodes that repacking drains at once")
	f.IntVar(&run.Request.Limits.MaxMoves, "max-round-moves", maxMoves, "most pods that one round of repacking moves")
	f.DurationVar(&run.Options.MinNodeAge, "min-node-age", 15*time.Minute, "how old a node must be before it is freed")
	f.DurationVar(&run.Rest, "rest-after-move", time.Hour, "how long a pod that has been moved stays where it is")
	requirePositive(f, "repack-every", "max-draining-nodes", "max-round-moves")
}

// loopFlags is the flags that mean nothing unless the loop runs.
var loopFlags = []string{
	"repack-every", "repack-window", "repack-lease", "max-draining-nodes", "max-round-moves", "min-node-age",
	"rest-after-move",
}

func (r *repackFlags) config(f *pflag.FlagSet, mode string) (repack.Config, error) {
	config := r.loop
	if at := slices.IndexFunc(loopFlags, f.Changed); at >= 0 && !config.Wanted && mode != kube.Shadow {
		return config, fmt.Errorf("--%s needs --repack, or --kube-mode=shadow", loopFlags[at])
	}
	if r.moving.run.Options.MinNodeAge < 0 || r.moving.run.Rest < 0 {
		return config, errors.New("--min-node-age and --rest-after-move must not be negative")
	}
	for _, text := range r.windows {
		window, err := repack.ParseWindow(text)
		if err != nil {
			return config, err
		}
		config.Windows = append(config.Windows, window)
	}
	err := r.moving.prepare()
	config.Run = r.moving.run
	return config, err
}

// spareThreadsForCalls lets Go run more threads than a small machine has cores. A plan and the garbage collector would
// otherwise hold them all, and a scheduler's call would wait 10 ms for its turn. The kernel lets it in sooner.
// A number that the operator or a CPU limit has set is left as it is.
func spareThreadsForCalls() {
	const fewestThreads = 4
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) == runtime.NumCPU() {
		runtime.GOMAXPROCS(max(runtime.NumCPU(), fewestThreads))
	}
}
