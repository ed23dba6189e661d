package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/berth/berth/tests/harness"
)

// inputs draws the inputs of one row. It is not safe for concurrent use.
type inputs struct{ *rand.Rand }

const (
	mib = 1 << 20
	gib = 1 << 30
)

// usedHosts is hosts of three shapes that list only what is used. A tenth are empty.
func (in inputs) usedHosts(n int) string {
	const host = `{"id":"node-%d","capacity":{"cpu":%d,"memory":%d,"gpu":%d},"used":{"cpu":%g,"memory":%d,"gpu":%d}}`
	return harness.List(n, func(i int) string {
		shape := i % 3
		cpus := 16 << shape
		memoryGiB := 4 * cpus
		gpus := 4 * shape
		var usedCPUs float64
		var usedGiB, usedGPUs int
		if in.IntN(10) > 0 {
			usedCPUs = float64(in.IntN(4*cpus)) / 4
			usedGiB = in.IntN(memoryGiB)
			usedGPUs = in.IntN(gpus + 1)
		}
		return fmt.Sprintf(host, i, cpus, memoryGiB*gib, gpus, usedCPUs, usedGiB*gib, usedGPUs)
	})
}

// runningTask asks for 0.1 to 2 CPUs, and about four times as many GiB. It is of one of so many workloads.
func (in inputs) runningTask(id string, workloads int) string {
	const task = `{"id":%q,"request":{"cpu":%g,"memory":%d,"pods":1},"age_seconds":%d,"workload":"app-%d"}`
	milliCPUs := 100 * (1 + in.IntN(20))
	memory := milliCPUs * (2 + in.IntN(5)) * mib
	return fmt.Sprintf(task, id, float64(milliCPUs)/1000, memory, in.IntN(1e6), in.IntN(workloads))
}

// listedHosts is hosts that list 10 to 30 tasks each, and are about a third full.
func (in inputs) listedHosts(n int) string {
	const host = `{"id":"node-%d","capacity":{"cpu":64,"memory":"256Gi","pods":110},"tasks":[%s]}`
	return harness.List(n, func(i int) string {
		tasks := harness.List(10+in.IntN(21), func(j int) string { return in.runningTask(fmt.Sprint(i, "-", j), n) })
		return fmt.Sprintf(host, i, tasks)
	})
}

// newTasks is tasks that any host could have room for, numbered from first.
func (in inputs) newTasks(n, first int) string {
	const task = `{"id":"t%d","request":{"cpu":%d,"memory":%d},"duration_seconds":%d}`
	return harness.List(n, func(i int) string {
		return fmt.Sprintf(task, first+i, 1+in.IntN(4), (1+in.IntN(16))*gib, in.IntN(1e5))
	})
}

// fleet is a body that holds only a list of hosts.
func fleet(hosts string) string { return `{"hosts":[` + hosts + `]}` }

// placement is a request for so many new tasks. Any more fields begin with a comma.
func (in inputs) placement(hosts string, tasks int, more string) string {
	return `{"hosts":[` + hosts + `],"tasks":[` + in.newTasks(tasks, 0) + `]` + more + `}`
}

// onePlacement is a request for one task among so many usedHosts.
func (in inputs) onePlacement(hosts int) string { return in.placement(in.usedHosts(hosts), 1, "") }

// plan is a request for a plan on so many listedHosts.
func (in inputs) plan(hosts int) string { return fleet(in.listedHosts(hosts)) }

// timed is a request for one of the papers' scenarios, with as many tasks as hosts.
func (in inputs) timed(scenario string, n int) string {
	const host = `{"id":"h%d","capacity":{"cpu":10},"speed":%d,"backlog_seconds":%d,` +
		`"online_forecast":{"step_seconds":30,"use":[%s]}}`
	const task = `{"id":"t%d","request":{"cpu":1},"length":%d,"duration_seconds":%[2]d,` +
		`"age_seconds":%d,"deadline_seconds":9}`
	hosts := harness.List(n, func(i int) string {
		forecast := harness.List(8, func(int) string { return fmt.Sprintf(`{"cpu":%d}`, in.IntN(6)) })
		return fmt.Sprintf(host, i, 200+in.IntN(200), in.IntN(2), forecast)
	})
	tasks := harness.List(n, func(i int) string { return fmt.Sprintf(task, i, 1+in.IntN(300), in.IntN(5)) })
	return fmt.Sprintf(`{"policy":%q,"backlog_cpu_seconds":0,"hosts":[%s],"tasks":[%s]}`, scenario, hosts, tasks)
}

// capacity asks how many servers are needed, where the answer is about so many.
func (in inputs) capacity(servers int) string {
	rate := float64(servers) * (1 - in.Float64()/10)
	return fmt.Sprintf(`{"arrival_rate":%g,"service_rate":1,"max_wait_seconds":0.001}`, rate)
}

func (in inputs) volcanoCall(n int) string {
	const node = `{"Name":"n%d","Allocatable":{"MilliCPU":8000,"Memory":32e9},` +
		`"Idle":{"MilliCPU":%d,"Memory":%de9},"Tasks":{}}`
	nodes := harness.List(n, func(i int) string { return fmt.Sprintf(node, i, in.IntN(8000), in.IntN(32)) })
	return `{"task":{"Name":"t","Resreq":{"MilliCPU":500,"Memory":1e9}},"nodes":[` + nodes + `]}`
}

func novaCall(n int) string {
	const spec = `{"nova_object.data":{"instance_uuid":"i","flavor":{"nova_object.data":{"vcpus":2,"memory_mb":4096}}}}`
	const host = `{"host":"node-%d","hypervisor_hostname":"hv-%[1]d"}`
	hosts := harness.List(n, func(i int) string { return fmt.Sprintf(host, i) })
	return `{"spec":` + spec + `,"hosts":[` + hosts + `]}`
}

// kubectlList is nodes with 20 pods each.
func (in inputs) kubectlList(nodes int) string {
	const podsPerNode, podsPerOwner = 20, 10
	const node = `{"kind":"Node","metadata":{"name":"n%d"},` +
		`"status":{"allocatable":{"cpu":"64","memory":"256Gi","pods":"110"}}}`
	const pod = `{"kind":"Pod","metadata":{"name":"p%d","namespace":"a",` +
		`"ownerReferences":[{"kind":"ReplicaSet","uid":"%d","controller":true}]},` +
		`"spec":{"nodeName":"n%d","containers":[{"resources":{"requests":{"cpu":"%dm","memory":"%dMi"}}}]}}`
	items := harness.List(nodes+podsPerNode*nodes, func(i int) string {
		if i < nodes {
			return fmt.Sprintf(node, i)
		}
		return fmt.Sprintf(pod, i, i/podsPerOwner, i%nodes, 100+in.IntN(2000), 100+in.IntN(8000))
	})
	return `{"kind":"List","items":[` + items + `]}`
}
