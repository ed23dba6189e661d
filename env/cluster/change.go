package cluster

// Change is one of the types below. A State changes in no other way, so any change can be taken back.
type Change interface{ isChange() }

// Start puts a task on a host. It does not check that the task fits.
type Start struct {
	Task *Task
	Host HostIndex
	// Cards is the GPU cards to take. Zero leaves the choice to the State.
	Cards Cards
	// Since is when the task's Lifetime began. It is now by default.
	Since Optional
}

// Stop takes a task off its host.
type Stop struct {
	Task *Task
	Host HostIndex
}

// Move takes a running task to another host. It keeps its age and its expected end.
type Move struct {
	Task     *Task
	From, To HostIndex
}

// Replace gives a running task a new description, such as another measurement. It keeps its cards and its start.
type Replace struct {
	Old, New *Task
	Host     HostIndex
}

// Enqueue gives so many seconds of work to a host that runs one task at a time.
type Enqueue struct {
	Host    HostIndex
	Seconds float64
}

// SetHost gives the host at an index a new description with the same ID, and leaves its tasks there.
// At the index that Vacancy returns, it adds a host, whose ID must be new.
type SetHost struct {
	At   HostIndex
	Host Host
}

// RemoveHost takes a host away, with its tasks. Its index may be given to a host that is added later.
type RemoveHost struct{ At HostIndex }

// callback takes back a change to records that are not the State's.
type callback func()

// restart takes a Stop back, and puts the task where it was in its host's list.
type restart struct {
	running  Running
	host     HostIndex
	position int
}

// rebook takes back a change of the time until which a host is busy.
type rebook struct {
	host      HostIndex
	busyUntil float64
}

func (Start) isChange()      {}
func (Stop) isChange()       {}
func (Move) isChange()       {}
func (Replace) isChange()    {}
func (Enqueue) isChange()    {}
func (SetHost) isChange()    {}
func (RemoveHost) isChange() {}
func (callback) isChange()   {}
func (restart) isChange()    {}
func (rebook) isChange()     {}

// Apply makes a change.
func (s *State) Apply(change Change) {
	switch c := change.(type) {
	case Start:
		s.start(c.Host, Running{Task: c.Task, Cards: s.cardsToTake(c), Since: c.Since.Or(s.Now)})
	case Stop:
		s.stop(c.Host, s.position(c.Task, c.Host))
	case Move:
		stopped := s.stop(c.From, s.position(c.Task, c.From))
		s.Apply(Start{Task: c.Task, Host: c.To, Since: Some(stopped.Since)})
	case Replace:
		s.replace(c)
	case Enqueue:
		s.book(c.Host, max(s.Now, s.loads[c.Host].busyUntil)+c.Seconds)
	case SetHost:
		s.setHost(c.At, &c.Host)
	case RemoveHost:
		s.removeHost(c.At)
	case restart:
		s.start(c.host, c.running)
		tasks := s.loads[c.host].tasks
		tasks[c.position], tasks[len(tasks)-1] = tasks[len(tasks)-1], tasks[c.position]
	case rebook:
		s.book(c.host, c.busyUntil)
	}
}

// journal lists the changes that take back those made since the first Mark that is still open.
type journal struct {
	marked bool
	undo   []Change
}

// note records how to take a change back, if a mark is open.
func note[C Change](s *State, undo C) {
	if s.marked {
		s.undo = append(s.undo, undo)
	}
}

// Mark is a moment to which a State can be rewound.
type Mark struct {
	length    int
	outermost bool
}

// Mark starts to record changes. Marks nest, and the outermost must end in Rewind or Commit.
func (s *State) Mark() Mark {
	mark := Mark{length: len(s.undo), outermost: !s.marked}
	s.marked = true
	return mark
}

// Rewind takes back every change since a mark.
func (s *State) Rewind(mark Mark) {
	s.marked = false
	for i := len(s.undo) - 1; i >= mark.length; i-- {
		if undo, ok := s.undo[i].(callback); ok {
			undo()
		} else {
			s.Apply(s.undo[i])
		}
	}
	s.truncate(mark)
}

// OnRewind has a function called, in its turn, if the State is rewound past this moment. It lets the owner of a
// State keep records of its own in step with it.
func (s *State) OnRewind(undo func()) { note(s, callback(undo)) }

// Commit keeps the changes since a mark. An earlier mark can still take them back.
func (s *State) Commit(mark Mark) {
	if mark.outermost {
		s.truncate(mark)
	}
}

func (s *State) truncate(mark Mark) {
	clear(s.undo[mark.length:])
	s.undo = s.undo[:mark.length]
	s.marked = !mark.outermost
}
