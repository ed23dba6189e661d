package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os/exec"
	"syscall"
	"time"

	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/models"
	"github.com/berth/berth/tests/harness"
	"github.com/berth/berth/trainer/nn"
)

// servingPeer gives both servers the same bodies: as fast as each takes them from one caller and from
// many, and then at one rate that both can meet.
func (b *bench) servingPeer() {
	if b.python == "" {
		return
	}
	for _, hosts := range []int{100, 1000} {
		in := b.inputs("Peer: "+place, hosts)
		next := cycle(place, func() string { return in.onePlacement(hosts) })
		for _, connections := range []int{1, 16} {
			name := fmt.Sprintf("Peer: %s on %d connections", place, connections)
			b.bothServers(name, hosts, harness.Load{Next: next, For: b.each, Connections: connections})
		}
		every := time.Duration(hosts)*3*time.Microsecond + time.Millisecond
		name := fmt.Sprintf("Peer: %s at %.0f/s", place, 1/every.Seconds())
		b.bothServers(name, hosts, harness.Load{Next: next, For: 3 * b.each, Every: every})
	}
}

// bothServers times one load on FastAPI and then on Berth.
func (b *bench) bothServers(name string, hosts int, load harness.Load) {
	b.rows(name+", FastAPI", []int{hosts}, func(inputs, int) harness.Timing {
		model, _ := models.Shipped("pack")
		peer := must(harness.Listen(b.script("fastapi_peer.py", b.file("pack.bin", string(model)))))
		defer func() { _, _ = peer.Stop(syscall.SIGKILL) }()
		return must(peer.Measure(b.ctx, load))
	})
	b.rows(name+", Berth", []int{hosts}, func(inputs, int) harness.Timing { return b.served("", "", load) })
}

// script returns the command that runs a peer on a file.
func (b *bench) script(name, file string) *exec.Cmd {
	return exec.CommandContext(b.ctx, b.python, "-B", "tests/bench/"+name, file)
}

// trainingPeer times one PPO update beside PyTorch's, and then whole trainings on one core and on two.
func (b *bench) trainingPeer() {
	batch := b.inputs("PPO batch", 0).batch()
	for _, hidden := range []int{16, 32, 64} {
		b.ppoUpdate(batch, hidden)
	}
	for _, algo := range []string{"ppo --hidden 32,32 --steps 2000000", "es --steps 10000000"} {
		b.rows("Peer: berth train --algo "+algo+", cores", []int{1, 2}, func(_ inputs, cores int) harness.Timing {
			return b.command(train+"--algo "+algo, fmt.Sprint("GOMAXPROCS=", cores))
		})
	}
}

// batch is 256 decisions among 32 hosts.
func (in inputs) batch() []nn.Sample {
	const decisions, hosts = 256, 32
	batch := make([]nn.Sample, decisions)
	for i := range batch {
		choice := nn.Choice{Taken: in.IntN(hosts), LogProb: -3 - in.Float32(), Target: float32(in.NormFloat64())}
		batch[i].Choices = []nn.Choice{choice}
		for range hosts * len(feature.PackV2.Columns) {
			batch[i].Input = append(batch[i].Input, in.Float32())
		}
	}
	return batch
}

// ppoUpdate times an update on one core, by Berth and by PyTorch, from the same weights.
func (b *bench) ppoUpdate(batch []nn.Sample, hidden int) {
	const rate, comparedUpdates = 3e-4, 3
	loss := &nn.Policy{Temperature: 0.1, Entropy: 0.01, Clip: 0.2}
	net := nn.New(b.inputs("PPO weights", hidden).Rand, len(feature.PackV1.Columns), hidden, hidden, 1)
	problem := must(json.Marshal(map[string]any{
		"net": net, "batch": batch, "loss": loss, "rate": rate, "seconds": b.each.Seconds(),
	}))
	optimiser := nn.NewOptimiser(net, loss, rate)
	var losses []float64
	for range comparedUpdates {
		losses = append(losses, must(optimiser.Step(batch)))
	}
	b.rows("Peer: PPO update, width, Berth", []int{hidden}, func(inputs, int) harness.Timing {
		return b.repeat(func() { must(optimiser.Step(batch)) })
	})
	if b.python != "" {
		b.rows("Peer: PPO update, width, PyTorch", []int{hidden}, func(inputs, int) harness.Timing {
			return b.torchUpdate(problem, losses)
		})
	}
}

// torchUpdate times PyTorch on a problem, and checks that its first losses are ours.
func (b *bench) torchUpdate(problem []byte, losses []float64) harness.Timing {
	const tolerance = 1e-4
	var peer struct {
		Losses []float64
		Times  []time.Duration
		CPU    time.Duration
	}
	reply := must(b.script("torch_peer.py", b.file("ppo.json", string(problem))).Output())
	check(json.Unmarshal(reply, &peer))
	for i, ours := range losses {
		if math.Abs(ours-peer.Losses[i]) > tolerance {
			log.Panicf("the losses of three updates are %v, and PyTorch's %v", losses, peer.Losses)
		}
	}
	return harness.Summarise(peer.Times, peer.CPU, 0)
}
