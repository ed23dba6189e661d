package cluster

// HistoryLength is the most samples of a History that count.
const HistoryLength = 30

// History is recent samples of a task's CPU use, and their statistics. The zero value is empty.
type History struct {
	samples        []float32
	mean, variance float64
	// trend is the next sample, by regression. It is known from trendSamples samples on.
	trend float64
}

// NewHistory keeps samples, which are oldest first, in thousandths, and at most HistoryLength.
func NewHistory(samples []float32) History {
	if len(samples) == 0 {
		return History{}
	}
	var sum, squares float64
	for _, sample := range samples {
		sum += float64(sample)
		squares += float64(sample) * float64(sample)
	}
	h := History{samples: samples, mean: sum / float64(len(samples))}
	h.variance = max(squares/float64(len(samples))-h.mean*h.mean, 0)
	if len(samples) >= trendSamples {
		for i, sample := range samples[len(samples)-trendSamples:] {
			h.trend += trendWeights[i] * float64(sample)
		}
	}
	return h
}

const trendSamples = 10

// trendWeights turn ten samples into the next: a straight line, fitted with tricube weights that favour the
// latest, as in the LR policy of Beloglazov and Buyya (2012).
var trendWeights = func() (weights [trendSamples]float64) {
	var total, centre, spread float64
	for i := range weights {
		distance := (trendSamples - 1 - float64(i)) / trendSamples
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
		weights[i] = w/total + w*(float64(i)-centre)*(trendSamples-centre)/spread
	}
	return weights
}()

// profile sums up the histories of one task or of several. Its figures are integers, so that sums do not depend
// on the order of tasks. They count profileUnit to the largest host's CPU, or to its square.
type profile struct {
	// mean and trend are differences from the use now.
	mean, trend, variance int64
	lengths
}

// lengths counts some histories, and their samples.
type lengths struct{ histories, samples int32 }

const profileUnit = 1 << 32

func (p *profile) add(other profile, sign int64) {
	p.mean += sign * other.mean
	p.trend += sign * other.trend
	p.variance += sign * other.variance
	p.histories += int32(sign) * other.histories
	p.samples += int32(sign) * other.samples
}

// toFixed turns a share into profile units. It is clipped so that sums cannot overflow.
func toFixed(share float64) int64 {
	const limit = 256
	switch {
	case share > limit:
		return limit * profileUnit
	case share < -limit:
		return -limit * profileUnit
	}
	return int64(share * profileUnit)
}

func (s *State) profileOf(t *Task) profile {
	if len(t.Samples()) == 0 {
		return profile{}
	}
	history, now, scale := &t.Usage.History, float64(t.Use()[s.CPU]), float64(max(s.profileScale, 1))
	p := profile{
		mean:     toFixed((history.mean - now) / scale),
		variance: toFixed(history.variance / (scale * scale)),
		lengths:  lengths{histories: 1, samples: int32(len(history.samples))},
	}
	if len(history.samples) >= trendSamples {
		p.trend = toFixed((history.trend - now) / scale)
	}
	return p
}

// profileOfJoining is profileOf for a task that many hosts are weighed for.
func (s *State) profileOfJoining(t *Task) *profile {
	if t != s.joining {
		s.joining = t
		s.joiningProfile = s.profileOf(t)
	}
	return &s.joiningProfile
}

// CPUUse is a host's CPU use, now and by its tasks' histories, in shares of its capacity.
// Go keeps a struct of up to four fields in registers, and a fifth here slows a plan by a tenth.
type CPUUse struct{ Now, Mean, Variance, Trend float32 }

// CPUUse describes a host of a measured State with t added, if that is not nil.
// Load without a history counts as steady.
func (s *State) CPUUse(h HostIndex, t *Task) CPUUse {
	own, added, use := &s.profiles[h], &profile{}, s.Usage(h)[s.CPU]
	if t != nil {
		added = s.profileOfJoining(t)
		use += t.Use()[s.CPU]
	}
	perUnit := s.Shape(h).PerUnit[s.CPU]
	scale := float32(s.profileScale) * perUnit
	now := float32(use) * perUnit
	return CPUUse{
		Now:      now,
		Mean:     now + float32(own.mean+added.mean)*scale/profileUnit,
		Trend:    now + float32(own.trend+added.trend)*scale/profileUnit,
		Variance: float32(own.variance+added.variance) * scale * scale / profileUnit,
	}
}

// MeanSamples is the mean length of the histories on a host of a measured State, with t added if that is not nil.
func (s *State) MeanSamples(h HostIndex, t *Task) float32 {
	p := s.profiles[h].profile
	if t != nil {
		p.add(*s.profileOfJoining(t), 1)
	}
	return float32(p.samples) / float32(max(p.histories, 1))
}

// Variance is that of a task's history, in shares of a host's CPU.
func (s *State) Variance(t *Task, h HostIndex) float32 {
	scale := float32(s.profileScale) * s.Shape(h).PerUnit[s.CPU]
	return float32(s.profileOfJoining(t).variance) * scale * scale / profileUnit
}
