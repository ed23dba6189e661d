package feature

import (
	"math"

	"github.com/berth/berth/env/cluster"
)

// ACTSV2 is the state of ACTS, on scales that a network can learn from. The paper gives none. A decision turns on the
// servers and the present task, which on equal scales are lost among the 796 values of the rest of the queue.
func ACTSV2(hosts int) *Schema {
	const (
		freeCPU, freeOther, firstOfQueue = 0, 1, 2
		freeScale, queueScale            = 4, 0.3
		requestScale, waitScale          = 10, 4
		usualSeconds                     = 30
	)
	schema := ACTS(hosts)
	plain, perRow := schema.Fill, len(schema.Columns)-firstOfQueue
	schema.Version = 2
	schema.Fill = func(m *Matrix, in *Input) {
		plain(m, in)
		if len(in.Waiting) == 0 {
			return
		}
		ofQueue := func(place int) *float32 { return &m.Row(place / perRow)[firstOfQueue+place%perRow] }
		present := [...]float32{
			requestScale * *ofQueue(0),
			requestScale * *ofQueue(1),
			waitScale * *ofQueue(2),
			float32(math.Log(max(in.Waiting[0].Lifetime.Seconds, 1) / usualSeconds)),
		}
		for i := range m.Rows {
			row := m.Row(i)
			row[freeCPU] *= freeScale
			row[freeOther] *= freeScale
			for column := firstOfQueue; column < len(row); column++ {
				row[column] *= queueScale
			}
		}
		for place, value := range present {
			*ofQueue(place) = value
		}
	}
	return schema
}

// These are the columns of DRCIV2. Four shares start at each of the first two, and a column for each slot at the last.
const (
	drciHostUse    = 0
	drciSlotDemand = drciHostUse + drciShares
	drciHoldsSlot  = drciSlotDemand + drciShares
)

// DRCIV2 is the state of DRCI as one matrix. Row i has the use of host i, the demand of the container in slot i, and
// whether host i holds each slot's container. The network gives each host one score, which all the containers share.
func DRCIV2(hosts int) *Schema {
	columns := append(numbered("host_use", drciShares), numbered("slot_demand", drciShares)...)
	return &Schema{
		Name: "dr-ci", Version: 2, Hosts: hosts, Rows: max(hosts, DRCISlots),
		Columns: append(columns, numbered("holds_slot", DRCISlots)...), Suits: suitsDRCI, Fill: fillDRCIV2,
	}
}

func fillDRCIV2(m *Matrix, in *Input) {
	clear(m.Data)
	s := in.State
	seen := min(len(s.Resources), drciShares)
	slots := map[*cluster.Task]int{}
	for i, a := range in.Actions {
		if startsTask(in.Actions, i) {
			for r := range seen {
				m.Row(len(slots))[drciSlotDemand+r] = float32(a.Task.Use()[r]) / float32(max(s.Largest(r), 1))
			}
			slots[a.Task] = len(slots)
		}
	}
	for rank, h := range s.Hosts() {
		row := m.Row(rank)
		for r := range seen {
			use := s.Used(h, r)
			if s.Measured() {
				use = s.Usage(h)[r]
			}
			row[drciHostUse+r] = float32(use) / float32(max(s.Host(h).Capacity[r], 1))
		}
		for _, running := range s.Tasks(h) {
			row[drciHoldsSlot+slots[running.Task]] = 1
		}
	}
	hostRows(m, in)
}
