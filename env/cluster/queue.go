package cluster

// Queue describes a host that runs one task at a time.
type Queue struct {
	// Speed is the Length that the host does in a second.
	Speed Optional
	Type  string
	// BusyUntil is when it will have finished what it had been given when it was described.
	BusyUntil Optional
	// Utilisation is the share of time that it has been busy.
	Utilisation Optional
}

// Mismatch is how many times longer a task takes on a host of another type.
const Mismatch = 2

// Service is how long a task that has Work would run on a host that has a Queue.
func (s *State) Service(t *Task, h HostIndex) float64 {
	queue := s.hosts[h].Queue
	if t.Work.Type != queue.Type {
		return Mismatch * t.Work.Length.Value / queue.Speed.Value
	}
	return t.Work.Length.Value / queue.Speed.Value
}

// BusyUntil is when a host that has a Queue finishes, or finished, all that it has been given.
func (s *State) BusyUntil(h HostIndex) float64 { return s.loads[h].busyUntil }

// Backlog is how long a new task would wait on a host that has a Queue.
func (s *State) Backlog(h HostIndex) float64 {
	if wait := s.loads[h].busyUntil - s.Now; wait > 0 {
		return wait
	}
	return 0
}
