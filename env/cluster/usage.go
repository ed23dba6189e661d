package cluster

import "slices"

// HistoryLength is the most samples of a task's History that count.
const HistoryLength = 30

// Use is what the task was measured to use, or else its request.
func (t *Task) Use() Vector {
	if t.Usage != nil {
		return t.Usage
	}
	return t.Request
}

// Profile sums up the History of one task or of several. Its figures are integers, so that sums
// do not depend on the order of tasks: they count 2^-32 of the largest host's CPU, or of its square.
type Profile struct {
	Mean, Variance int64
	// Trend is the next sample, by local regression over the last ten.
	Trend int64
	// Tasks counts the histories, and Samples their lengths.
	Tasks, Samples int64
}

const profileUnit = 1 << 32

func (p *Profile) add(other *Profile, sign int64) {
	p.Mean += sign * other.Mean
	p.Variance += sign * other.Variance
	p.Trend += sign * other.Trend
	p.Tasks += sign * other.Tasks
	p.Samples += sign * other.Samples
}

// Outlook is a host's CPU use, now and by its tasks' histories, in shares of its capacity.
type Outlook struct {
	Now, Mean, Variance, Trend float32
	// Samples is the mean length of the histories.
	Samples float32
}

// Outlook describes a host with t added, if it is not nil. Load without a history counts as steady.
func (s *State) Outlook(host int, t *Task) Outlook {
	h := &s.Hosts[host]
	p, use := h.profile, h.Usage[s.CPU]
	if t != nil {
		p.add(&t.profile, 1)
		use += t.Use()[s.CPU]
	}
	if s.Foreseen { // there is nothing to guess
		p.Mean, p.Variance = 0, 0
	}
	perUnit := s.Shape(host).PerUnit[s.CPU]
	scale := float32(s.largest[s.CPU]) * perUnit
	now := float32(use) * perUnit
	return Outlook{
		Now:      now,
		Mean:     now + float32(p.Mean)*scale/profileUnit,
		Trend:    now + float32(p.Trend)*scale/profileUnit,
		Variance: float32(p.Variance) * scale * scale / profileUnit,
		Samples:  float32(p.Samples) / float32(max(p.Tasks, 1)),
	}
}

// Profiled reports whether a task on the host has a History.
func (h *Host) Profiled() bool { return h.profile.Tasks > 0 }

// Measured reports whether the host's Usage rests on a measurement, its own or its tasks'.
func (h *Host) Measured() bool { return h.Usage != nil && !h.estimate }

// Measured reports whether Measure found any use to go by.
func (s *State) Measured() bool { return s.measured }

// Measure completes what is known of use, once the hosts' tasks and those that may join them are
// final. If anything has a Usage or a History, every host then has a Usage: a task without one takes
// its share of its host's by request, and a host without one the sum of its tasks'.
func (s *State) Measure(joining []*Task) {
	measured := func(t *Task) bool { return t.Usage != nil || len(t.History) > 0 }
	s.measured = len(s.Resources) > 0 && (slices.ContainsFunc(joining, measured) ||
		slices.ContainsFunc(s.Hosts, func(h Host) bool { return h.Usage != nil || slices.ContainsFunc(h.Tasks, measured) }))
	if !s.measured {
		return
	}
	for _, t := range joining {
		s.summarise(t)
	}
	for i := range s.Hosts {
		h := &s.Hosts[i]
		h.profile = Profile{}
		for _, t := range h.Tasks {
			if t.Usage == nil && len(t.History) == 0 && h.Usage != nil {
				t.Usage = make(Vector, len(t.Request))
				for r, request := range t.Request {
					t.Usage[r] = int64(float64(h.Usage[r]) * float64(request) / float64(max(h.Used[r], 1)))
				}
			}
			s.summarise(t)
			h.profile.add(&t.profile, 1)
		}
		if h.Usage == nil {
			h.Usage, h.estimate = slices.Clone(h.Used), !slices.ContainsFunc(h.Tasks, measured)
			for _, t := range h.Tasks {
				for r, use := range t.Use() {
					h.Usage[r] = min(h.Usage[r]-t.Request[r]+use, MaxAmount)
				}
			}
		}
	}
}

// SetUse changes one amount of the Usage of a task that runs on a host, which must have a Usage.
func (s *State) SetUse(t *Task, host, resource int, amount int64) {
	s.Hosts[host].Usage[resource] += amount - t.Usage[resource]
	t.Usage[resource] = amount
}

// summarise sets a task's profile. Mean and Trend are kept as differences from its use now.
func (s *State) summarise(t *Task) {
	n := len(t.History)
	if t.profile = (Profile{}); n == 0 {
		return
	}
	if t.Usage == nil {
		t.Usage = slices.Clone(t.Request)
		t.Usage[s.CPU] = int64(t.History[n-1])
	}
	var sum, squares, trend float64
	for _, sample := range t.History {
		sum += float64(sample)
		squares += float64(sample) * float64(sample)
	}
	mean, now := sum/float64(n), float64(t.Usage[s.CPU])
	if trend = now; n >= len(trendWeights) {
		trend = 0
		for i, sample := range t.History[n-len(trendWeights):] {
			trend += trendWeights[i] * float64(sample)
		}
	}
	largest := float64(max(s.largest[s.CPU], 1))
	fixed := func(share float64) int64 { return int64(max(-256, min(share, 256)) * profileUnit) }
	t.profile = Profile{Mean: fixed((mean - now) / largest), Trend: fixed((trend - now) / largest),
		Variance: fixed(max(squares/float64(n)-mean*mean, 0) / (largest * largest)), Tasks: 1, Samples: int64(n)}
}

// trendWeights turn ten samples into the next: a straight line, fitted with tricube weights that
// favour the latest, as in the LR policy of Beloglazov and Buyya (2012).
var trendWeights = func() (weights [10]float64) {
	const n = float64(len(weights))
	var total, centre, spread float64
	for i := range weights {
		distance := (n - 1 - float64(i)) / n
		near := 1 - distance*distance*distance
		weights[i] = near * near * near
		total += weights[i]
		centre += weights[i] * float64(i)
	}
	centre /= total
	for i, w := range weights {
		spread += w * (float64(i) - centre) * (float64(i) - centre)
	}
	for i, w := range weights {
		weights[i] = w/total + w*(float64(i)-centre)*(n-centre)/spread
	}
	return weights
}()

// Variance is that of a task's History, in shares of a host's CPU.
func (s *State) Variance(t *Task, host int) float32 {
	scale := float32(s.largest[s.CPU]) * s.Shape(host).PerUnit[s.CPU]
	return float32(t.profile.Variance) * scale * scale / profileUnit
}
