package cluster

import "slices"

// Usage is what a task was measured to use.
type Usage struct {
	// Now is its use of each resource. If it is nil, State.Measure fills it in from History.
	Now     Vector
	History History
}

// Use is what the task was measured to use, or else its request.
func (t *Task) Use() Vector {
	if t.Usage != nil && t.Usage.Now != nil {
		return t.Usage.Now
	}
	return t.Request
}

// Samples is the task's history of CPU use, oldest first, in thousandths.
func (t *Task) Samples() []float32 {
	if t.Usage == nil {
		return nil
	}
	return t.Usage.History.samples
}

// measurements is what a State knows of use, once Measure has found any.
type measurements struct {
	measured bool
	// usage is [host][resource].
	usage    []int64
	profiles []hostProfile
	// profileScale is the largest host's CPU. Profiles count in shares of it.
	profileScale int64
	// joining is the task whose profile was last asked for, since a decision asks for it once for each host.
	joining        *Task
	joiningProfile profile
}

type hostProfile struct {
	profile
	// guessed is true if the host's usage is only its requests.
	guessed bool
}

func (m *measurements) cloneMeasurements() measurements {
	clone := *m
	clone.joining = nil
	clone.usage = slices.Clone(m.usage)
	clone.profiles = slices.Clone(m.profiles)
	return clone
}

// Measured reports whether the State follows measured use as well as requests.
func (s *State) Measured() bool { return s.measured }

// HostMeasured reports whether a host's Usage rests on a measurement, its own or its tasks'.
func (s *State) HostMeasured(h HostIndex) bool { return s.measured && !s.profiles[h].guessed }

// Profiled reports whether a task on the host has a history.
func (s *State) Profiled(h HostIndex) bool { return s.measured && s.profiles[h].histories > 0 }

// Usage is what a host uses, or nil if the State is not measured.
func (s *State) Usage(h HostIndex) Vector {
	if !s.measured {
		return nil
	}
	n := len(s.Resources)
	return s.usage[n*int(h):][:n]
}

// Load is the share of a host's CPU in use: as measured, or else as requested. A busy queue counts as full.
func (s *State) Load(h HostIndex) float64 {
	host := &s.hosts[h]
	switch {
	case host.Queue != nil && s.loads[h].busyUntil > s.Now:
		return 1
	case len(host.Capacity) == 0 || host.Capacity[s.CPU] == 0:
		return 0
	case s.measured:
		return float64(s.Usage(h)[s.CPU]) / float64(host.Capacity[s.CPU])
	}
	return float64(s.Used(h, s.CPU)) / float64(host.Capacity[s.CPU])
}

// Measure makes the State follow measured use, if a host, a running task or a task that may join has any.
// A task that has no measurement is replaced by a copy with its share of its host's, by request. A host that has
// none takes the sum of its tasks'. Rewind does not take this back.
func (s *State) Measure(joining []*Task) {
	if !s.NeedsMeasuring(joining) {
		return
	}
	s.measurements = measurements{
		measured:     true,
		usage:        make([]int64, len(s.free)),
		profiles:     make([]hostProfile, len(s.hosts)),
		profileScale: s.Largest(s.CPU),
	}
	for _, h := range s.Hosts() {
		s.measureHost(h)
	}
}

// NeedsMeasuring reports whether Measure would change the State.
func (s *State) NeedsMeasuring(joining []*Task) bool {
	if s.measured || len(s.Resources) == 0 {
		return false
	}
	found := slices.ContainsFunc(joining, func(t *Task) bool { return t.Usage != nil })
	return found || slices.ContainsFunc(s.Hosts(), s.hasMeasurement)
}

func (s *State) hasMeasurement(h HostIndex) bool {
	return s.hosts[h].Usage != nil || slices.ContainsFunc(s.Tasks(h), func(r Running) bool { return r.Usage != nil })
}

func (s *State) measureHost(h HostIndex) {
	tasks := s.loads[h].tasks
	for i := range tasks {
		tasks[i].Task = s.withUsage(tasks[i].Task, h)
	}
	s.sumUsage(h)
}

// noteUsage records how to give a host back its present usage and profile.
func (s *State) noteUsage(h HostIndex) {
	if !s.measured {
		return
	}
	usage, profile := slices.Clone(s.Usage(h)), s.profiles[h]
	s.OnRewind(func() {
		copy(s.Usage(h), usage)
		s.profiles[h] = profile
	})
}

// sumUsage works out a host's usage and profile afresh.
func (s *State) sumUsage(h HostIndex) {
	host, usage := &s.hosts[h], s.Usage(h)
	s.profiles[h] = hostProfile{guessed: !s.hasMeasurement(h)}
	for r := range usage {
		usage[r] = host.base(r)
	}
	for _, running := range s.loads[h].tasks {
		s.profiles[h].add(s.profileOf(running.Task), 1)
		for r, use := range running.Use() {
			usage[r] = min(usage[r]+use, MaxAmount)
		}
	}
	copy(usage, host.Usage) // the host's own measurement, if it has one, beats the sum
}

// withUsage returns a running task with its present use filled in, where there is anything to go by.
func (s *State) withUsage(t *Task, h HostIndex) *Task {
	var usage Usage
	switch samples, hostUsage := t.Samples(), s.hosts[h].Usage; {
	case t.Usage != nil && t.Usage.Now != nil:
		return t
	case len(samples) > 0:
		usage = Usage{Now: slices.Clone(t.Request), History: t.Usage.History}
		usage.Now[s.CPU] = int64(samples[len(samples)-1])
	case hostUsage != nil:
		usage.Now = s.ShareOfUse(t, h)
	default:
		return t
	}
	completed := *t
	completed.Usage = &usage
	return &completed
}

func (s *State) countUse(h HostIndex, t *Task, sign int64) {
	usage := s.Usage(h)
	for r, use := range t.Use() {
		usage[r] += sign * use
	}
	s.profiles[h].add(s.profileOf(t), sign)
	s.joining = nil // the memory of a task that has left may be used for another
}

// ShareOfUse is a task's share, by request, of the use that its host has measured.
func (s *State) ShareOfUse(t *Task, h HostIndex) Vector {
	share := make(Vector, len(t.Request))
	for r, request := range t.Request {
		share[r] = int64(float64(s.hosts[h].Usage[r]) * float64(request) / float64(max(s.Used(h, r), 1)))
	}
	return share
}
