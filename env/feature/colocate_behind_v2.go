package feature

import "github.com/berth/berth/env/cluster"

// size is an amount of CPU and of the other resources.
type size struct{ cpu, other float32 }

func sizeOf(s *cluster.State, amounts cluster.Vector) size {
	cpu, other := Shares(s, amounts)
	return size{cpu, other}
}

func (z size) less(other size) size { return size{z.cpu - other.cpu, z.other - other.other} }
func (z size) mean() float32        { return (z.cpu + z.other) / 2 }
func (z size) tilt() float32        { return z.other - z.cpu }

// sampledTasks bounds the tasks that are looked at, so that a decision costs the same however many wait.
const sampledTasks = 16

// Behind is an even sample of the tasks that wait behind the one to place.
type Behind struct {
	// own is the size of the task to place, and mean that of the sample, both in shares of the largest host.
	own, mean size
	// sizes is in mean tasks.
	sizes [sampledTasks]size
	count int
	// otherWeight is how much the other resources matter beside CPU, from 0 to 1: the scarcer, the more.
	otherWeight float32
	// logSeconds is the sample's mean LogSeconds.
	logSeconds float32
}

// SampleBehind samples the waiting tasks. If there are none, the task to place stands for their mean.
func SampleBehind(in *Input) (b Behind) {
	const least = 0.001 // keeps a mean that is divided by above zero
	t := in.Actions[0].Task
	b.own = sizeOf(in.State, t.Request)
	behind := in.Waiting[min(1, len(in.Waiting)):]
	b.count = min(len(behind), sampledTasks)
	if b.count == 0 {
		b.mean = b.own
		b.logSeconds = LogSeconds(t.Lifetime.Seconds)
	}
	share := 1 / float32(max(b.count, 1))
	for i := range b.count {
		next := behind[i*len(behind)/b.count]
		b.sizes[i] = sizeOf(in.State, next.Request)
		b.mean.cpu += share * b.sizes[i].cpu
		b.mean.other += share * b.sizes[i].other
		b.logSeconds += share * LogSeconds(next.Lifetime.Seconds)
	}
	b.mean = size{greater(b.mean.cpu, least), greater(b.mean.other, least)}
	for i := range b.count {
		b.sizes[i] = b.inTasks(b.sizes[i])
	}
	b.weighScarcity(in.State)
	return b
}

func (b *Behind) weighScarcity(s *cluster.State) {
	var free size
	for _, h := range s.Hosts() {
		shares := sizeOf(s, s.Free(h))
		free.cpu += greater(shares.cpu, 0)
		free.other += shares.other
	}
	free = b.inTasks(free)
	b.otherWeight = free.cpu * free.cpu / greater(free.cpu*free.cpu+free.other*free.other, tiny)
}

func (b *Behind) inTasks(shares size) size {
	return size{shares.cpu / b.mean.cpu, shares.other / b.mean.other}
}

// Room is what is free on a host, measured in the mean task that waits.
type Room struct {
	// before and after are without and with the task to place. last is the least that one more task could leave.
	before, after, last size
	// followers is the share of the waiting tasks that would still fit.
	followers float32
	// otherWeight is that of Behind.
	otherWeight float32
}

// Room measures the room that a placement would leave.
func (b *Behind) Room(s *cluster.State, a cluster.Action) Room {
	before := b.inTasks(sizeOf(s, s.Free(a.Host)))
	after := before.less(b.inTasks(b.own))
	after = size{greater(after.cpu, 0), greater(after.other, 0)}
	var largest size // of the tasks that would still fit
	followers := 0
	for _, next := range b.sizes[:b.count] {
		if next.cpu > after.cpu || next.other > after.other {
			continue
		}
		followers++
		if next.mean() > largest.mean() {
			largest = next
		}
	}
	share := float32(followers) / float32(max(b.count, 1))
	return Room{before: before, after: after, last: after.less(largest), followers: share, otherWeight: b.otherWeight}
}

// Tasks is how many more tasks the host would have room for.
func (r Room) Tasks() float32 { return lesser(r.after.cpu, r.after.other) }

// LastLeft is the least room that one more task could leave, as a mean of CPU and of the other resources in
// which the scarcer counts for more.
func (r Room) LastLeft() float32 {
	const most = 2 // a resource that is plentiful is left over whatever is chosen
	return (1-r.otherWeight)*lesser(r.last.cpu, most) + r.otherWeight*lesser(r.last.other, most)
}
