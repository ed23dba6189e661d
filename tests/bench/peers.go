package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/export"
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
		b.bothServers(name, hosts, harness.Load{Next: next, For: b.each, Every: every})
	}
}

// bothServers times one load on FastAPI and on Berth.
func (b *bench) bothServers(name string, hosts int, load harness.Load) {
	const turns = 9
	if !b.wants(name, hosts) {
		return
	}
	model, _ := models.Shipped("pack")
	peer := must(harness.Listen(b.script("fastapi_peer.py", b.file("pack.bin", string(model)))))
	defer func() { _, _ = peer.Stop(syscall.SIGKILL) }()
	server := must(b.berth.Serve(b.ctx))
	defer func() { _, _ = server.Stop(syscall.SIGKILL) }()
	own, peers := byTurns(turns,
		func() harness.Timing { return must(server.Measure(b.ctx, load)) },
		func() harness.Timing { return must(peer.Measure(b.ctx, load)) })
	printPair(name, "FastAPI", hosts, own, peers)
}

// byTurns measures two rivals again and again, since a shared machine's speed drifts. It returns the turn in which the
// ratio of their CPU times was the median.
func byTurns(turns int, own, rival func() harness.Timing) (owns, rivals harness.Timing) {
	type turn struct{ own, rival harness.Timing }
	all := make([]turn, turns)
	for i := range all {
		all[i] = turn{own(), rival()}
	}
	ratio := func(t turn) float64 { return t.own.CPU.Seconds() / t.rival.CPU.Seconds() }
	slices.SortFunc(all, func(a, b turn) int { return cmp.Compare(ratio(a), ratio(b)) })
	return all[turns/2].own, all[turns/2].rival
}

func printPair(name, peer string, size int, own, peers harness.Timing) {
	printRow(name+", "+peer, size, peers, "")
	printRow(name+", Berth", size, own, fmt.Sprintf("%.2f times less CPU", peers.CPU.Seconds()/own.CPU.Seconds()))
}

// script returns the command that runs a peer on a file.
func (b *bench) script(name, file string) *exec.Cmd {
	return exec.CommandContext(b.ctx, b.python, "-B", "tests/bench/"+name, file)
}

// These are the loss and the learning rate of the updates that are timed.
var ppoLoss = &nn.Policy{Temperature: 0.1, Entropy: 0.01, Clip: 0.2}

const rate = 3e-4

// trainingPeer times one PPO update beside PyTorch's, and then whole trainings on one core and on two.
func (b *bench) trainingPeer() {
	for _, scenario := range rules.All {
		b.ppoUpdate(scenario.Scenario)
	}
	b.rows("Peer: PPO update of pack's 2,048 decisions, cores", []int{1, 2}, func(in inputs, cores int) harness.Timing {
		const decisions, shares = 2048, 8
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		widths := shippedWidths("pack")
		batch, optimiser := in.batch(decisions, widths[0]), nn.NewOptimiser(nn.New(in.Rand, widths...), ppoLoss, rate)
		optimiser.Shares = shares
		return b.repeat(func() { must(optimiser.Step(batch)) })
	})
	for _, algo := range []string{"ppo --hidden 32,32 --steps 2000000", "es --steps 10000000"} {
		b.rows("Peer: berth train --algo "+algo+", cores", []int{1, 2}, func(_ inputs, cores int) harness.Timing {
			return b.command(train+"--validation-episodes 8 --algo "+algo, fmt.Sprint("GOMAXPROCS=", cores))
		})
	}
}

// batch is some decisions among 32 hosts.
func (in inputs) batch(decisions, columns int) []nn.Sample {
	const hosts = 32
	batch := make([]nn.Sample, decisions)
	for i := range batch {
		choice := nn.Choice{Taken: in.IntN(hosts), LogProb: -3 - in.Float32(), Target: float32(in.NormFloat64())}
		batch[i].Choices = []nn.Choice{choice}
		for range hosts * columns {
			batch[i].Input = append(batch[i].Input, in.Float32())
		}
	}
	return batch
}

// ppoUpdate times an update of a network with the shape of a shipped model, on one core. Berth and PyTorch start from
// the same weights.
func (b *bench) ppoUpdate(scenario string) {
	const comparedUpdates, decisions, turns = 3, 256, 5
	widths := shippedWidths(scenario)
	name := fmt.Sprintf("Peer: PPO update, %s %v", scenario, widths)
	if b.python == "" || !b.wants(name, decisions) {
		return
	}
	in := b.inputs(name, decisions)
	batch, net := in.batch(decisions, widths[0]), nn.New(in.Rand, widths...)
	problem := must(json.Marshal(map[string]any{
		"net": net, "batch": batch, "loss": ppoLoss, "rate": rate, "seconds": b.each.Seconds(),
	}))
	optimiser := nn.NewOptimiser(net, ppoLoss, rate)
	var losses []float64
	for range comparedUpdates {
		losses = append(losses, must(optimiser.Step(batch)))
	}
	own, peers := byTurns(turns,
		func() harness.Timing { return b.repeat(func() { must(optimiser.Step(batch)) }) },
		func() harness.Timing { return b.torchUpdate(problem, losses) })
	printPair(name, "PyTorch", decisions, own, peers)
}

// shippedWidths is the widths of a shipped model's layers, from its input to its output.
func shippedWidths(scenario string) []int {
	file, _ := models.Shipped(scenario)
	net := must(export.Network(file))
	widths := []int{net.In()}
	for _, layer := range net {
		widths = append(widths, layer.Out)
	}
	return widths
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
