package repack

import (
	"math"
	"slices"
)

// repairer removes overloads. It lowers a penalty: the sum of each host's excess in each resource, times a weight.
// Where no step lowers that, the weight of what is overloaded rises, so that the overload is pushed on to another
// host, which may be able to shed it.
type repairer struct {
	*packing
	// scale is 1 over the mean room in each resource. It is where each weight starts.
	scale []float64
	// bulk is each task's size, in mean hosts.
	bulk    []float64
	weights [][]float64
	// toll is added to any excess of a resource. Without it, one overload would be spread over many hosts, which is
	// no nearer to having none.
	toll []float64
	// raised is the hosts whose weights are not at their start.
	raised set
	// awayWeight is the penalty of each task that is away beyond MaxAway.
	awayWeight float64
	// restsUntil is the turn before which a task that has just moved may not move again.
	restsUntil []int
	turn       int
	// opened is the hosts that the present exchange has opened.
	opened []int
	// shed is a buffer for tasksToShed.
	shed []int
}

const (
	// One turn looks at moves to so many hosts, and at about so many swaps.
	hostsInView, swapsInView = 256, 3000
	// tasksInView bounds the tasks of an overloaded host that one turn looks at.
	tasksInView = 16
	// The rest are in mean hosts. homePull is the penalty of each task that is away, which favours fewer moves.
	homePull        = 0.02
	firstAwayWeight = 0.05
	tollShare       = 0.05
	// weightStep is how much a weight rises at a time, as a share of its start.
	weightStep = 0.6
)

func newRepairer(p *packing) *repairer {
	r := &repairer{
		packing:    p,
		scale:      p.scale(),
		weights:    make([][]float64, len(p.Hosts)),
		raised:     newSet(len(p.Hosts)),
		restsUntil: make([]int, len(p.Tasks)),
	}
	for _, task := range p.Tasks {
		r.bulk = append(r.bulk, dot(task.Size, r.scale))
	}
	for _, scale := range r.scale {
		r.toll = append(r.toll, tollShare/scale)
	}
	for h := range r.weights {
		r.weights[h] = slices.Clone(r.scale)
	}
	return r
}

// resetWeights forgets what the last repair learned.
func (r *repairer) resetWeights() {
	for len(r.raised.members) > 0 {
		h := r.raised.members[0]
		copy(r.weights[h], r.scale)
		r.raised.put(h, false)
	}
	r.awayWeight = firstAwayWeight
}

// penalty is a host's, if it had so many times a size more than it has.
func (r *repairer) penalty(h int, size []float64, times float64) (sum float64) {
	weights := r.weights[h]
	for i, excess := range r.excess[h] {
		if over := excess + times*size[i]; over > 0 {
			sum += weights[i] * (over + r.toll[i])
		}
	}
	return sum
}

// awayPenalty is how the penalty would change with so many more tasks away.
func (r *repairer) awayPenalty(more int) float64 {
	beyond := len(r.away.members) - r.MaxAway
	return homePull*float64(more) + r.awayWeight*float64(max(beyond+more, 0)-max(beyond, 0))
}

// dot is the size of some amounts, in mean hosts.
func dot(amounts, scale []float64) (sum float64) {
	for i, amount := range amounts {
		sum += amount * scale[i]
	}
	return sum
}

// view yields up to so many open hosts, from a random one on.
func (r *repairer) view(most int) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		hosts := r.open.members
		if len(hosts) == 0 {
			return
		}
		start := r.random.IntN(len(hosts))
		for i := range min(most, len(hosts)) {
			if !yield(hosts[(start+i)%len(hosts)]) {
				return
			}
		}
	}
}

// repair makes steps until no host is overloaded and few enough tasks are away. It gives up, and returns false,
// after so much work without progress, or when the work reaches a limit.
func (r *repairer) repair(patience, limit int) bool {
	least, progressed := math.Inf(1), r.work
	for len(r.overloaded.members) > 0 || len(r.away.members) > r.MaxAway {
		if left := r.trouble(); left < least {
			least, progressed = left, r.work
		}
		if r.work-progressed > patience || r.work > limit {
			return false
		}
		r.takeTurn()
	}
	return true
}

// trouble is the penalty with every weight at its start.
func (r *repairer) trouble() float64 {
	sum := firstAwayWeight * float64(max(len(r.away.members)-r.MaxAway, 0))
	for _, h := range r.overloaded.members {
		for i, excess := range r.excess[h] {
			if excess > 0 {
				sum += (excess + r.toll[i]) * r.scale[i]
			}
		}
	}
	r.work += len(r.overloaded.members)
	return sum
}

func (r *repairer) takeTurn() {
	const workOfATurn = 20
	r.turn++
	r.work += workOfATurn
	tooManyAway := len(r.away.members) > r.MaxAway
	if tooManyAway && r.random.IntN(len(r.overloaded.members)+1) == 0 {
		if !r.take(r.bestWayHome()) {
			r.awayWeight += weightStep * firstAwayWeight
		}
		return
	}
	h := r.overloaded.draw(r.random)
	if r.take(r.bestRelief(h)) {
		return
	}
	r.raised.put(h, true)
	for i, excess := range r.excess[h] {
		if excess > 0 {
			r.weights[h][i] += weightStep * r.scale[i]
		}
	}
}
