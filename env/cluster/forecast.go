package cluster

import "math"

// Forecast is use in equal steps of time, the first starting now. The last holds on.
type Forecast struct {
	StepSeconds float64
	// Steps has at least one entry.
	Steps []Vector
}

// stepsIn counts the steps that begin within so many seconds. The first always does.
func (f *Forecast) stepsIn(seconds float64) int {
	return int(max(1, min(math.Ceil(seconds/f.StepSeconds), float64(len(f.Steps)))))
}

// outlook is the least that will be free on a host from now to each step of its forecast.
type outlook struct {
	// It holds if it is fresh, and the clock is still at made.
	fresh bool
	made  float64
	// least is [step][resource].
	least []int64
}

// FreeFor is the least that will be free on a host in the next so many seconds, as its online services follow
// their forecast and its tasks end.
func (s *State) FreeFor(h HostIndex, seconds float64) Vector {
	forecast := s.hosts[h].Online
	if forecast == nil {
		return s.Free(h)
	}
	if s.outlooks == nil {
		s.outlooks = make([]outlook, len(s.hosts))
	}
	o := &s.outlooks[h]
	if !o.fresh || o.made != s.Now {
		*o = outlook{fresh: true, made: s.Now, least: s.lookAhead(h, o.least)}
	}
	n := len(s.Resources)
	return o.least[n*(forecast.stepsIn(seconds)-1):][:n]
}

// lookAhead works out an outlook in a buffer. Each step first collects what ending tasks give back there.
func (s *State) lookAhead(h HostIndex, buffer []int64) []int64 {
	forecast, n := s.hosts[h].Online, len(s.Resources)
	buffer = zeroed(buffer, n*(len(forecast.Steps)+1))
	for _, running := range s.loads[h].tasks {
		if end := running.End(); end.Known {
			step := buffer[n*forecast.stepsIn(end.Value-s.Now):]
			for r, amount := range running.Request {
				step[r] += amount
			}
		}
	}
	for r, free := range s.Free(h) {
		least := free
		for step, online := range forecast.Steps {
			free += buffer[n*step+r]
			least = min(least, free+forecast.Steps[0][r]-online[r])
			buffer[n*step+r] = least
		}
	}
	return buffer
}
