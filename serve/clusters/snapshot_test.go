package clusters

import (
	"fmt"
	"testing"

	"github.com/berth/berth/env/cluster"
)

func BenchmarkSnapshot(b *testing.B) {
	const hosts, hostsInUse, tasks = 300, 150, 3000
	f := watch(b)
	for h := range hosts {
		f.addHosts(fmt.Sprintf("%05d", h))
	}
	for i := range tasks {
		scattered := i * 7919 % tasks // so that no host's tasks arrive in the order of their IDs
		f.runOn(fmt.Sprintf("%05d", i%hostsInUse), newTask(fmt.Sprint(scattered), 0))
	}
	b.ReportAllocs()
	for b.Loop() {
		_, _, err := f.Snapshot(cluster.Optional{})
		f.check(err)
	}
}
