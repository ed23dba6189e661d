package cluster

import "math"

// Mismatch is how many times longer a task takes on a host of another type.
const Mismatch = 2

// Service is how long t would run on a host that has a Speed.
func (s *State) Service(t *Task, host int) float64 {
	h := &s.Hosts[host]
	if t.Type != h.Type {
		return Mismatch * t.Length.Value / h.Speed.Value
	}
	return t.Length.Value / h.Speed.Value
}

// Backlog is how long a new task would wait on a host that runs one at a time.
func (s *State) Backlog(host int) float64 {
	if wait := s.Hosts[host].BusyUntil.Value - s.Now; wait > 0 {
		return wait
	}
	return 0
}

// Forecast is use in equal steps of time, the first starting now. The last holds on.
type Forecast struct {
	StepSeconds float64
	// Steps has at least one entry.
	Steps []Vector
}

// SetOnline replaces a host's forecast, and charges the host for the change in its use now.
func (s *State) SetOnline(host int, f Forecast) {
	h := &s.Hosts[host]
	s.Recharge(host, h.Online.Steps[0], f.Steps[0])
	h.Online = &f
}

// outlook is the least that will be free on a host from now to each step of its forecast.
type outlook struct {
	fresh bool
	at    float64
	free  []int64 // [step][resource]
}

// FreeFor is the least that will be free on a host in the next so many seconds, as its online
// services follow their forecast and its tasks end. The caller must not change it.
func (s *State) FreeFor(host int, seconds float64) Vector {
	h, n := &s.Hosts[host], len(s.Resources)
	if h.Online == nil {
		return s.Free(host)
	}
	if s.ahead == nil {
		s.ahead = make([]outlook, len(s.Hosts))
	}
	o, steps := &s.ahead[host], h.Online.Steps
	stepAt := func(seconds float64) int { // the first step that starts then or later
		return int(max(1, min(math.Ceil(seconds/h.Online.StepSeconds), float64(len(steps)))))
	}
	if !o.fresh || o.at != s.Now {
		o.fresh, o.at, o.free = true, s.Now, zeroed(o.free, n*(len(steps)+1))
		for _, t := range h.Tasks {
			for r := 0; t.End.Known && r < n; r++ {
				o.free[n*stepAt(t.End.Value-s.Now)+r] += t.Request[r] // what is released, for now
			}
		}
		for r, free := range s.Free(host) {
			least := free
			for step := range steps {
				free += o.free[n*step+r]
				least = min(least, free+steps[0][r]-steps[step][r])
				o.free[n*step+r] = least
			}
		}
	}
	return o.free[n*(stepAt(seconds)-1):][:n]
}
