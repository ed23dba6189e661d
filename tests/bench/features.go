package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/berth/berth/tests/harness"
)

// cardedHosts is hosts of eight GPU cards, each shared by a task of its own size.
func (in inputs) cardedHosts(n int) string {
	const host = `{"id":"node-%d","capacity":{"cpu":96,"gpu":8},"cards":[%s],"tasks":[%s]}`
	const task = `{"id":"%d-%d","request":{"cpu":"%dm","gpu":"%dm"},"cards":[%[2]d]}`
	return harness.List(n, func(i int) string {
		var use [8]int
		tasks := harness.List(len(use), func(card int) string {
			use[card] = 1 + in.IntN(1000)
			return fmt.Sprintf(task, i, card, 1+in.IntN(8000), use[card])
		})
		return fmt.Sprintf(host, i, harness.List(len(use), func(card int) string {
			return fmt.Sprintf(`"%dm"`, use[card])
		}), tasks)
	})
}

// replica is a task of one of so many services, whose replicas must be on different hosts.
func (in inputs) replica(id string, services int) string {
	const task = `{"id":%q,"request":{"cpu":"%dm","memory":"%dMi"},` +
		`"constraints":{"service":"s%d","labels":{"app":"s%[4]d"},"task_anti_affinity":` +
		`{"required":[{"topology_key":"name","label_selector":{"match_labels":{"app":"s%[4]d"}}}]}}}`
	return fmt.Sprintf(task, id, 100+in.IntN(2000), 100+in.IntN(8000), in.IntN(services))
}

// agentFirst makes each host's first task one of which no host may have two.
func (in inputs) agentFirst(id string, workloads int) string {
	if !strings.HasSuffix(id, "-0") {
		return in.runningTask(id, workloads)
	}
	return fmt.Sprintf(`{"id":%q,"request":{"cpu":0.5},"workload":"agent","max_per_host":1}`, id)
}

// measuredTask has a history of its use.
func (in inputs) measuredTask(id string, _ int) string {
	history := harness.List(10, func(int) string { return fmt.Sprintf("%.2f", in.Float64()) })
	return fmt.Sprintf(`{"id":%q,"request":{"cpu":1,"memory":"2Gi"},"usage_history":[%s]}`, id, history)
}

// pricedHosts is hosts of three sizes, with ten tasks each. There are as many services as hosts.
func (in inputs) pricedHosts(n int, task func(id string, services int) string) string {
	const host = `{"id":"node-%d","capacity":{"cpu":%d,"memory":"%dGi","pods":110},"price_per_hour":%g,` +
		`"labels":{"name":"%[1]d"},"tasks":[%[5]s]}`
	return harness.List(n, func(i int) string {
		cpus := 24 << (i % 3)
		tasks := harness.List(10, func(j int) string { return task(fmt.Sprint(i, "-", j), n) })
		return fmt.Sprintf(host, i, cpus, 4*cpus, 0.1+0.04*float64(cpus), tasks)
	})
}

// featureRoutes times cards, constraints, prices and the rest, in placements and in plans.
func (b *bench) featureRoutes() {
	const plans = "POST /v1/plans"
	sizes := []int{50, 500, 5000}
	b.routeRows(place, ", hosts of 8 shared cards", sizes, func(in inputs, n int) string {
		return `{"hosts":[` + in.cardedHosts(n) + `],"tasks":[{"id":"t","request":{"cpu":2,"gpu":0.25}}]}`
	})
	b.routeRows(place, ", hosts of 10 tasks with constraints", sizes, func(in inputs, n int) string {
		return `{"hosts":[` + in.pricedHosts(n, in.replica) + `],"tasks":[` + in.replica("t", n) + `]}`
	})
	b.routeRows(plans, ", hosts of 8 shared cards", sizes, func(in inputs, n int) string {
		return fleet(in.cardedHosts(n))
	})
	b.routeRows(plans, ", hosts of 10 tasks with constraints", sizes, func(in inputs, n int) string {
		return fleet(in.pricedHosts(n, in.replica))
	})
	b.routeRows(plans, ", hosts of 10 tasks with measured use", sizes, func(in inputs, n int) string {
		return fleet(in.pricedHosts(n, in.measuredTask))
	})
	b.routeRows(plans, ", hosts of 10 tasks, of which one fits no other", sizes, func(in inputs, n int) string {
		return fleet(in.pricedHosts(n, in.agentFirst))
	})
	b.routeRows(plans, ", hosts of 10 tasks, and an offer", sizes, func(in inputs, n int) string {
		const offer = `{"name":"large","capacity":{"cpu":128,"memory":"512Gi","pods":110},"price_per_hour":4}`
		return `{"offers":[` + offer + `],"hosts":[` + in.pricedHosts(n, in.runningTask) + `]}`
	})
	b.routeRows(plans, ", hosts of 10 tasks, and moves that must pay", sizes, func(in inputs, n int) string {
		return `{"move_cost_hours":1,"hosts":[` + in.pricedHosts(n, in.runningTask) + `]}`
	})
	for _, route := range []string{"overview", "host?id=node-1", "prospect"} {
		route = "GET /v1/clusters/c/" + route
		b.rows(route+", hosts of 20 tasks", sizes, func(in inputs, n int) harness.Timing {
			return b.served("c", in.listedHosts(n), harness.Load{Next: cycle(route, func() string { return "" })})
		})
	}
	large := []int{500, 5000, 50_000}
	b.rows(place+", hosts of a cluster that runs full", large, func(in inputs, n int) harness.Timing {
		return b.served("c", in.usedHosts(n), harness.Load{Next: cycle(place, func() string {
			return `{"cluster":"c","dry_run":true,"runs_full":true,"tasks":[` + in.newTasks(1, 0) + `]}`
		})})
	})
}

// featureCommands times the loop of moves, large fleets, Slurm's and VMware's files, and outside learners.
func (b *bench) featureCommands() {
	const eval = "eval --seeds 1 --policy pack "
	b.flagRows("eval pack with moves, hosts for a week", eval+"--move-cost-hours 1 --pack-hosts", 10, 100, 1000)
	b.commandRows("eval pack, hosts for 1,000 jobs", []int{200, 2000, 20_000}, func(in inputs, n int) string {
		hosts := b.file("hosts.csv", fmt.Sprintf("id,count,cpu,memory\nh,%d,64,256Gi\n", n))
		return eval + "--hosts " + hosts + " --trace " + b.trace(in, 1000)
	})
	b.commandRows("trace info, rows of sacct", traceSizes, func(in inputs, n int) string {
		return "trace info " + b.lines("sacct", "JobID|User|Start|Elapsed|AllocTRES\n", n, func(i int) string {
			return fmt.Sprintf("%d|u%d|%d|0%d:10:00|cpu=%d,mem=4G,node=1",
				i, in.IntN(99), 1_700_000_000+i, in.IntN(9), 1+in.IntN(64))
		})
	})
	b.commandRows("plan, RVTools' hosts of 20 VMs", []int{10, 100, 1000}, func(in inputs, n int) string {
		b.lines("rv/vHost.csv", "Host,Cluster,# Cores,# Memory\n", n, func(i int) string {
			return fmt.Sprintf("esx%d,c%d,64,524288", i, i/32)
		})
		vms := b.lines("rv/vInfo.csv", "VM,Powerstate,CPUs,Memory,Host\n", 20*n, func(i int) string {
			return fmt.Sprintf("vm%d,poweredOn,%d,%d,esx%d", i, 1+in.IntN(2), 1024*(1+in.IntN(16)), i%n)
		})
		return "plan " + filepath.Dir(vms)
	})
	b.commandRows("env, steps", []int{1000, 10_000, 100_000}, func(_ inputs, n int) string {
		episode := `{"reset":1}` + "\n" + strings.Repeat(`{"action":0}`+"\n", 1000)
		return "env < " + b.file("steps", strings.Repeat(episode, n/1000))
	})
}
