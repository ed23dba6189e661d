package feature

import "github.com/berth/berth/env/cluster"

// The columns of QueueV1.
const (
	queueIsNext = iota
	queueService
	queueServiceRoot
	queueAge
	queueAgeOfOldest
	queueAgedService
	queueSlack
	queueLate
	queueLogQueue
	queueFreeShare
	queueLogHosts
	queueServiceOfAllowed
	queueAgeOfAllowed
	queueLongOverdue
	queueSpeed
	queueSlowerThanBest
	queueExtraService
	queueWidth
)

// QueueV1 describes a waiting task against the others, or a free VM for it. Times are in units of the mean time
// left on the busy VMs and of the waiting tasks' run times, so no unit is assumed.
var QueueV1 = &Schema{
	Name:    "queue",
	Version: 1,
	Columns: []string{
		queueIsNext:           "is_next",
		queueService:          "service",
		queueServiceRoot:      "service_root",
		queueAge:              "age",
		queueAgeOfOldest:      "age_of_oldest",
		queueAgedService:      "aged_service",
		queueSlack:            "slack",
		queueLate:             "late",
		queueLogQueue:         "log_queue",
		queueFreeShare:        "free_share",
		queueLogHosts:         "log_hosts",
		queueServiceOfAllowed: "service_of_allowed",
		queueAgeOfAllowed:     "age_of_allowed",
		queueLongOverdue:      "long_overdue",
		queueSpeed:            "speed",
		queueSlowerThanBest:   "slower_than_best",
		queueExtraService:     "extra_service",
	},
	Shortlist: NeverWait,
	Fill:      fillQueueV1,
}

type queueRow = [queueWidth]float32

// AgeWeight is how many seconds of run time a second of waiting makes up for.
const AgeWeight = 0.25

// MeanSpeed is the mean Speed of the hosts.
func MeanSpeed(s *cluster.State) (speed float64) {
	for _, h := range s.Hosts() {
		speed += s.Host(h).Queue.Speed.Value
	}
	return greater(speed/float64(max(len(s.Hosts()), 1)), tiny)
}

// QueueUnit returns the typical run time that the state shows, and counts the free VMs.
func QueueUnit(in *Input, speed float64) (unit float64, free int) {
	for _, t := range in.Waiting {
		unit += t.Work.Length.Value / speed
	}
	for _, h := range in.State.Hosts() {
		backlog := in.State.Backlog(h)
		unit += backlog
		if backlog == 0 {
			free++
		}
	}
	return greater(unit/float64(max(len(in.Waiting)+len(in.State.Hosts())-free, 1)), tiny), free
}

// queueing is what the rows of one decision share.
type queueing struct {
	state       *cluster.State
	speed, unit float64
	// oldest is the greatest age among the actions' tasks, and fastest the greatest speed among their hosts.
	oldest, fastest float64
	// allowed is the mean time from arrival to deadline.
	allowed float64
}

func bounded(x float64) float32 { return float32(clip(x, -16, 16)) }

func fillQueueV1(m *Matrix, in *Input) {
	clear(m.Data)
	s := in.State
	q := queueing{state: s, speed: MeanSpeed(s), oldest: tiny}
	var free int
	q.unit, free = QueueUnit(in, q.speed)
	for _, a := range in.Actions {
		q.oldest = greater(q.oldest, s.Now-a.Task.Born.Value)
		if a.Verb == cluster.Place {
			q.fastest = greater(q.fastest, s.Host(a.Host).Queue.Speed.Value)
		}
	}
	for _, t := range in.Waiting {
		q.allowed += (t.Work.Deadline.Value - s.Now + (s.Now - t.Born.Value)) / float64(len(in.Waiting))
	}
	hosts := float32(max(len(s.Hosts()), 1))
	for i, a := range in.Actions {
		row, service := (*queueRow)(m.Row(i)), a.Task.Work.Length.Value/q.speed/q.unit
		row[queueService] = bounded(service / 2)
		row[queueServiceRoot] = root(bounded(service))
		row[queueLogQueue] = Log2(1 + float32(len(in.Waiting))/hosts)
		row[queueFreeShare] = float32(free) / hosts
		row[queueLogHosts] = 1 / root(hosts)
		if a.Verb == cluster.Next {
			q.fillTask(row, a.Task, service)
		} else {
			q.fillHost(row, a)
		}
	}
}

func (q *queueing) fillTask(row *queueRow, t *cluster.Task, service float64) {
	age := (q.state.Now - t.Born.Value) / q.unit
	slack := (t.Work.Deadline.Value-q.state.Now)/q.unit - service
	row[queueIsNext] = 1
	row[queueAge] = bounded(age / 8)
	row[queueAgeOfOldest] = float32(age * q.unit / q.oldest)
	row[queueAgedService] = bounded((service - AgeWeight*age) / 2)
	row[queueSlack] = bounded(greater(slack, 0) / 8)
	row[queueLate] = flag(slack < 0)
	row[queueServiceOfAllowed] = bounded(2 * service * q.unit / greater(q.allowed, tiny))
	row[queueAgeOfAllowed] = bounded(age * q.unit / greater(q.allowed, tiny) / 2)
	row[queueLongOverdue] = 4 * greater(row[queueAgeOfAllowed]-1, 0)
}

func (q *queueing) fillHost(row *queueRow, a cluster.Action) {
	own := q.state.Host(a.Host).Queue.Speed.Value
	row[queueSpeed] = bounded(own/q.speed - 1)
	row[queueSlowerThanBest] = float32(1 - own/q.fastest)
	row[queueExtraService] = bounded((q.state.Service(a.Task, a.Host) - a.Task.Work.Length.Value/q.fastest) / q.unit)
}
