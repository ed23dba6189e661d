package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/berth/berth/tests/harness"
)

// usedHosts is hosts of three shapes that list only what is used. A tenth are empty.
func usedHosts(n int) string {
	return harness.List(n, func(i int) string {
		cpu, on := 16<<(i%3), min(rand.IntN(10), 1)
		return fmt.Sprintf(`{"id":"node-%d","capacity":{"cpu":%d,"memory":%d,"gpu":%d},"used":{"cpu":%g,"memory":%d,"gpu":%d}}`,
			i, cpu, cpu<<32, i%3*4, float64(on*rand.IntN(4*cpu))/4, on*rand.IntN(4*cpu)<<30, on*rand.IntN(i%3*4+1))
	})
}

// task asks for 0.1 to 2 CPUs, and about four times as many GiB.
func task(id string, more string) string {
	milliCPUs := 100 * (1 + rand.IntN(20))
	return fmt.Sprintf(`{"id":%q,"request":{"cpu":%g,"memory":%d,"pods":1}%s}`, id, float64(milliCPUs)/1000, milliCPUs*(2+rand.IntN(5))<<20, more)
}

// listedHosts is hosts that list 10 to 30 tasks each, and are about a third full.
func listedHosts(n int) string {
	return harness.List(n, func(i int) string {
		tasks := harness.List(10+rand.IntN(21), func(j int) string {
			return task(fmt.Sprint(i, "-", j), fmt.Sprintf(`,"age_seconds":%d,"workload":"app-%d"`, rand.IntN(1e6), rand.IntN(n)))
		})
		return fmt.Sprintf(`{"id":"node-%d","capacity":{"cpu":64,"memory":"256Gi","pods":110},"tasks":[%s]}`, i, tasks)
	})
}

// newTasks is tasks that any host could have room for.
func newTasks(n, first int) string {
	return harness.List(n, func(i int) string {
		return fmt.Sprintf(`{"id":"t%d","request":{"cpu":%d,"memory":%d},"duration_seconds":%d}`, first+i, 1+rand.IntN(4), (1+rand.IntN(16))<<30, rand.IntN(1e5))
	})
}

func placement(hosts string, tasks int, more string) string {
	return `{"hosts":[` + hosts + `],"tasks":[` + newTasks(tasks, 0) + `]` + more + `}`
}

// timed is a request for one of the papers' scenarios, with as many tasks as hosts.
func timed(scenario string, n int) string {
	hosts := harness.List(n, func(i int) string {
		forecast := harness.List(8, func(int) string { return fmt.Sprintf(`{"cpu":%d}`, rand.IntN(6)) })
		return fmt.Sprintf(`{"id":"h%d","capacity":{"cpu":10},"speed":%d,"backlog_seconds":%d,"online_forecast":{"step_seconds":30,"use":[%s]}}`, i, 200+rand.IntN(200), rand.IntN(2), forecast)
	})
	tasks := harness.List(n, func(i int) string {
		return fmt.Sprintf(`{"id":"t%d","request":{"cpu":1},"length":%d,"duration_seconds":%[2]d,"age_seconds":%d,"deadline_seconds":9}`, i, 1+rand.IntN(300), rand.IntN(5))
	})
	return fmt.Sprintf(`{"policy":%q,"backlog_cpu_seconds":0,"hosts":[%s],"tasks":[%s]}`, scenario, hosts, tasks)
}

func volcanoCall(nodes int) string {
	return `{"task":{"Name":"t","Resreq":{"MilliCPU":500,"Memory":1e9}},"nodes":[` + harness.List(nodes, func(i int) string {
		return fmt.Sprintf(`{"Name":"n%d","Allocatable":{"MilliCPU":8000,"Memory":32e9},"Idle":{"MilliCPU":%d,"Memory":%de9},"Tasks":{}}`, i, rand.IntN(8000), rand.IntN(32))
	}) + `]}`
}

func novaCall(hosts int) string {
	return `{"spec":{"nova_object.data":{"instance_uuid":"i","flavor":{"nova_object.data":{"vcpus":2,"memory_mb":4096}}}},"hosts":[` +
		harness.List(hosts, func(i int) string { return fmt.Sprintf(`{"host":"node-%d","hypervisor_hostname":"hv-%[1]d"}`, i) }) + `]}`
}

// kubectlList is nodes with 20 pods each.
func kubectlList(nodes int) string {
	return `{"kind":"List","items":[` + harness.List(21*nodes, func(i int) string {
		if i < nodes {
			return fmt.Sprintf(`{"kind":"Node","metadata":{"name":"n%d"},"status":{"allocatable":{"cpu":"64","memory":"256Gi","pods":"110"}}}`, i)
		}
		return fmt.Sprintf(`{"kind":"Pod","metadata":{"name":"p%d","namespace":"a","ownerReferences":[{"kind":"ReplicaSet","uid":"%d","controller":true}]},`+
			`"spec":{"nodeName":"n%d","containers":[{"resources":{"requests":{"cpu":"%dm","memory":"%dMi"}}}]}}`, i, i/10, i%nodes, 100+rand.IntN(2000), 100+rand.IntN(8000))
	}) + `]}`
}
