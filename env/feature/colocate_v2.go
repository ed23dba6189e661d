package feature

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// The columns that ColocateV2 has after those of ColocateV1.
const (
	turnIsWait = iota
	turnHasBacklog
	turnLogBacklog
	turnLogBehind
	turnOtherPressure
	turnEasesPressure
	turnLogBehindDuration
	turnSize
	turnLogChoices
	turnTiltAfter
	turnTiltGrowth
	turnRoomForTasks
	turnFollowers
	turnLastLeftCPU
	turnLastLeftOther
	turnLastLeft
	turnOtherWeight
	turnWidth
)

// ColocateV2 is ColocateV1 with a choice to pass over a task, and with what the tasks behind it could make of the
// room that it would leave.
var ColocateV2 = &Schema{
	Name:    "colocate",
	Version: 2,
	Columns: slices.Concat(ColocateV1.Columns, []string{
		turnIsWait:            "is_wait",
		turnHasBacklog:        "has_backlog",
		turnLogBacklog:        "log_backlog",
		turnLogBehind:         "log_behind",
		turnOtherPressure:     "behind_other_pressure",
		turnEasesPressure:     "eases_behind_pressure",
		turnLogBehindDuration: "log_duration_over_behind",
		turnSize:              "size_over_behind",
		turnLogChoices:        "log_choices",
		turnTiltAfter:         "tilt_after",
		turnTiltGrowth:        "tilt_growth",
		turnRoomForTasks:      "room_for_tasks",
		turnFollowers:         "followers",
		turnLastLeftCPU:       "last_left_cpu",
		turnLastLeftOther:     "last_left_other",
		turnOtherWeight:       "other_weight",
		turnLastLeft:          "last_left",
	}),
	PassesOver: true,
	Shortlist:  LastingHostsOrWait,
	Fill:       fillColocateV2,
}

type turnRow = [turnWidth]float32

// mostTasks bounds the amounts that are measured in tasks. More room than that says nothing on how a host will end.
const mostTasks = 4

func fillColocateV2(m *Matrix, in *Input) {
	if len(in.Actions) == 0 || in.Actions[0].Verb == cluster.Next {
		fillColocateV1(m, in)
		for i := range m.Rows {
			describeBacklog((*turnRow)(m.Row(i)[batchWidth:]), in)
		}
		return
	}
	clear(m.Data)
	behind := SampleBehind(in)
	t := in.Actions[0].Task
	cpu, other := Shares(in.State, t.Request)
	shared := describeTurn(in, &behind)
	for i, a := range in.Actions {
		first, second := (*batchRow)(m.Row(i)), (*turnRow)(m.Row(i)[batchWidth:])
		first[batchLogDuration] = LogSeconds(t.Lifetime.Seconds) / octaves
		first[batchCPUShare] = 2 * root(cpu)
		first[batchOtherShare] = 2 * root(other)
		*second = shared
		if a.Verb == cluster.Wait {
			second[turnIsWait] = 1
			continue
		}
		fillBatchHost(first, in.State, a)
		describeRoom(second, behind.Room(in.State, a))
	}
}

// describeTurn returns the columns that are the same for every host, and for waiting.
func describeTurn(in *Input, behind *Behind) (row turnRow) {
	s, t := in.State, in.Actions[0].Task
	hosts := float32(len(s.Hosts()))
	own := behind.inTasks(behind.own)
	describeBacklog(&row, in)
	row[turnLogBehind] = Log2(1 + float32(len(in.Waiting))/hosts)
	row[turnOtherPressure] = behind.mean.tilt() / (behind.mean.other + behind.mean.cpu)
	row[turnEasesPressure] = clip(own.tilt(), -mostTasks, mostTasks)
	row[turnLogBehindDuration] = (LogSeconds(t.Lifetime.Seconds) - behind.logSeconds) / octaves
	row[turnOtherWeight] = behind.otherWeight
	row[turnSize] = lesser(own.mean(), mostTasks)
	row[turnLogChoices] = Log2(1 + float32(len(in.Actions))/hosts)
	return row
}

func describeBacklog(row *turnRow, in *Input) {
	s, work := in.State, in.BacklogCPUSeconds.Value
	if len(s.Resources) > 0 {
		row[turnHasBacklog] = flag(work > 0)
		row[turnLogBacklog] = LogSeconds(work/float64(max(s.TotalCapacity(s.CPU), 1))) / octaves
	}
}

func describeRoom(row *turnRow, room Room) {
	before, after := room.before.tilt(), room.after.tilt()
	row[turnTiltAfter] = clip(after, -mostTasks, mostTasks)
	row[turnTiltGrowth] = clip(greater(after, -after)-greater(before, -before), -mostTasks, mostTasks)
	row[turnRoomForTasks] = lesser(room.Tasks(), mostTasks)
	row[turnFollowers] = room.followers
	row[turnLastLeftCPU] = root(lesser(room.last.cpu, mostTasks))
	row[turnLastLeftOther] = root(lesser(room.last.other, mostTasks))
	row[turnLastLeft] = room.LastLeft()
}
