package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"syscall"
	"time"

	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/models"
	"github.com/berth/berth/tests/harness"
	"github.com/berth/berth/trainer/nn"
)

// servingPeer gives both servers the same bodies: as fast as each takes them from one caller and from many, and then at one rate that both can meet.
func (b *bench) servingPeer() {
	if b.python == "" {
		return
	}
	model, _ := models.Shipped("pack")
	for _, hosts := range []int{100, 1000} {
		next, every := cycle(place, func() string { return placement(usedHosts(hosts), 1, "") }), time.Duration(hosts)*3*time.Microsecond+time.Millisecond
		for _, load := range []harness.Load{{Connections: 1}, {Connections: 16}, {Every: every}} {
			name := fmt.Sprintf("Peer: %s on %d connections", place, load.Connections)
			if load.Next, load.For = next, b.each; load.Every > 0 {
				name, load.For = fmt.Sprintf("Peer: %s at %.0f/s", place, 1/every.Seconds()), 3*b.each
			}
			b.rows(name+", FastAPI", []int{hosts}, func(int) harness.Timing {
				peer := must(harness.Listen(exec.CommandContext(b.ctx, b.python, "-B", "tests/bench/fastapi_peer.py", b.file("pack.bin", string(model), 0, nil))))
				defer func() { _, _ = peer.Stop(syscall.SIGKILL) }()
				return must(peer.Measure(b.ctx, load))
			})
			b.rows(name+", Berth", []int{hosts}, func(int) harness.Timing { return b.served("", "", load) })
		}
	}
}

// trainingPeer times one PPO update, of 256 decisions among 32 hosts, on one core.
func (b *bench) trainingPeer() {
	const decisions, hosts = 256, 32
	loss, width := nn.Policy{Temperature: 0.1, Entropy: 0.01, Clip: 0.2}, len(feature.Pack.Columns)
	batch := make([]nn.Sample, decisions)
	for i := range batch {
		batch[i].Choices = []nn.Choice{{Taken: rand.IntN(hosts), LogProb: -3 - rand.Float32(), Target: float32(rand.NormFloat64())}}
		for range hosts * width {
			batch[i].Input = append(batch[i].Input, rand.Float32())
		}
	}
	for _, hidden := range []int{16, 32, 64} {
		net := nn.New(rand.New(rand.NewPCG(rand.Uint64(), 1)), width, hidden, hidden, 1)
		problem := must(json.Marshal(map[string]any{"net": net, "batch": batch, "loss": loss, "rate": 3e-4, "seconds": b.each.Seconds()}))
		optimiser := nn.NewOptimiser(net, loss, 3e-4)
		losses := []float64{must(optimiser.Step(batch)), must(optimiser.Step(batch)), must(optimiser.Step(batch))}
		b.rows("Peer: PPO update, width, Berth", []int{hidden}, func(int) harness.Timing { return b.repeat(func() { must(optimiser.Step(batch)) }) })
		if b.python == "" {
			continue
		}
		b.rows("Peer: PPO update, width, PyTorch", []int{hidden}, func(int) harness.Timing {
			var peer struct {
				Losses []float64
				Times  []time.Duration
				CPU    time.Duration
			}
			must(0, json.Unmarshal(must(exec.CommandContext(b.ctx, b.python, "-B", "tests/bench/torch_peer.py", b.file("ppo.json", string(problem), 0, nil)).Output()), &peer))
			for i, ours := range losses {
				if math.Abs(ours-peer.Losses[i]) > 1e-4 {
					must(0, fmt.Errorf("the losses of three updates are %v, and PyTorch's %v", losses, peer.Losses))
				}
			}
			return harness.Summarise(peer.Times, peer.CPU, 0)
		})
	}
	for _, algo := range []string{"ppo --hidden 32,32 --steps 2000000", "es --steps 10000000"} {
		b.rows("Peer: berth train --algo "+algo+", cores", []int{1, 2}, func(cores int) harness.Timing {
			return b.command(train+"--algo "+algo, fmt.Sprint("GOMAXPROCS=", cores))
		})
	}
}
