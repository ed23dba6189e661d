package feature

import (
	"github.com/berth/berth/env/cluster"
)

// Queue describes a waiting task against the others, or a free VM for it. Times are in units of
// the mean time left on the busy VMs and of the waiting tasks' run times, so no unit is assumed.
var Queue = &Schema{
	Name:    "queue",
	Version: 1,
	Columns: []string{
		"is_next", "service", "service_root", "age", "age_of_oldest", "aged_service", "slack", "late", "log_queue", "free_share", "log_hosts",
		"service_of_allowed", "age_of_allowed", "long_overdue",
		"speed", "slower_than_best", "extra_service",
	},
	Fill: encodeQueue,
}

// MeanSpeed is the mean Speed of the hosts.
func MeanSpeed(s *cluster.State) (speed float64) {
	for i := range s.Hosts {
		speed += s.Hosts[i].Speed.Value
	}
	return greater(speed/float64(max(len(s.Hosts), 1)), tiny)
}

// AgeWeight is how many seconds of run time a second of waiting makes up for.
const AgeWeight = 0.25

// QueueUnit is the typical run time that the state shows.
func QueueUnit(s *cluster.State, speed float64) (unit float64, free int) {
	for _, t := range s.Waiting {
		unit += t.Length.Value / speed
	}
	for host := range s.Hosts {
		if unit += s.Backlog(host); s.Backlog(host) == 0 {
			free++
		}
	}
	return greater(unit/float64(max(len(s.Waiting)+len(s.Hosts)-free, 1)), tiny), free
}

func encodeQueue(m *Matrix, s *cluster.State, actions []cluster.Action) {
	clear(m.Data)
	speed, oldest, fastest := MeanSpeed(s), tiny, 0.0
	unit, free := QueueUnit(s, speed)
	for _, a := range actions {
		if oldest = greater(oldest, s.Now-a.Task.Born.Value); a.Kind == cluster.Place {
			fastest = greater(fastest, s.Hosts[a.Host].Speed.Value)
		}
	}
	allowed := 0.0 // the mean time from arrival to deadline
	for _, t := range s.Waiting {
		allowed += (t.Deadline.Value - s.Now + (s.Now - t.Born.Value)) / float64(len(s.Waiting))
	}
	clip := func(x float64) float32 { return float32(lesser(greater(x, -16), 16)) }
	for i, a := range actions {
		row, t := (*[17]float32)(m.Row(i)), a.Task
		service, age := t.Length.Value/speed/unit, (s.Now-t.Born.Value)/unit
		row[1], row[2] = clip(service/2), root(clip(service))
		row[8], row[9] = Log2(1+float32(len(s.Waiting))/float32(len(s.Hosts))), float32(free)/float32(len(s.Hosts))
		row[10] = 1 / root(float32(len(s.Hosts)))
		if a.Kind == cluster.Next {
			slack := (t.Deadline.Value-s.Now)/unit - service
			row[0], row[3], row[4], row[5] = 1, clip(age/8), float32(age*unit/oldest), clip((service-AgeWeight*age)/2)
			row[6], row[7] = clip(greater(slack, 0)/8), flag(slack < 0)
			row[11], row[12] = clip(2*service*unit/greater(allowed, tiny)), clip(age*unit/greater(allowed, tiny)/2)
			row[13] = 4 * greater(row[12]-1, 0)
			continue
		}
		own := s.Hosts[a.Host].Speed.Value
		row[14], row[15] = clip(own/speed-1), float32(1-own/fastest)
		row[16] = clip((s.Service(t, int(a.Host)) - t.Length.Value/fastest) / unit)
	}
}

// maxTableHosts bounds QTPRL's table, which doubles with each VM.
const maxTableHosts = 12

// QTPRL is the state of the QTPRL paper: which VMs are busy, read as a binary number. The input has
// a 1 at that number.
func QTPRL(hosts int) *Schema {
	hosts = min(hosts, maxTableHosts)
	return &Schema{
		Name: "qtprl", Version: 1, Columns: numbered("state", (1<<hosts+hosts-1)/hosts), Hosts: hosts, Rows: hosts, Table: true,
		Fill: func(m *Matrix, s *cluster.State, actions []cluster.Action) {
			clear(m.Data)
			busy := 0
			for host := range s.Hosts {
				busy |= int(flag(s.Backlog(host) > 0)) << host
			}
			m.Data[busy] = 1
			hostRows(m, actions)
		},
	}
}
