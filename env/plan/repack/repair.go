package repack

import (
	"cmp"
	"math"
	"slices"
)

// repairer removes overloads. It lowers a penalty: the sum of each host's excess in each resource, times a weight.
// Where no step lowers that, the weight of what is overloaded rises, so that the overload is pushed on to another
// host, which may be able to shed it.
type repairer struct {
	*packing
	// scale is 1 over the mean room in each resource. It is where each weight starts.
	scale   []float64
	weights [][]float64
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
	// homePull is the penalty of each task that is away. It only settles near ties, in favour of fewer moves.
	homePull = 1e-4
	// weightStep is how much a weight rises at a time, as a share of its start.
	weightStep      = 0.3
	firstAwayWeight = 0.05
)

func newRepairer(p *packing) *repairer {
	resources := len(p.Hosts[0].Room)
	r := &repairer{
		packing:    p,
		scale:      make([]float64, resources),
		weights:    make([][]float64, len(p.Hosts)),
		raised:     newSet(len(p.Hosts)),
		restsUntil: make([]int, len(p.Tasks)),
	}
	for i := range r.scale {
		var sum, count float64
		for _, host := range p.Hosts {
			if host.Room[i] > 0 {
				sum += host.Room[i]
				count++
			}
		}
		r.scale[i] = max(count, 1) / max(sum, 1)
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
			sum += weights[i] * over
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

// evict puts the tasks of closed hosts where they overload least, the largest first. It returns false if the rules
// allow one of them nowhere.
func (r *repairer) evict(closed []int) bool {
	var tasks []int
	for _, h := range closed {
		tasks = append(tasks, r.on[h]...)
	}
	slices.SortFunc(tasks, func(a, b int) int {
		return cmp.Or(cmp.Compare(dot(r.Tasks[b].Size, r.scale), dot(r.Tasks[a].Size, r.scale)), a-b)
	})
	for _, t := range tasks {
		h := r.leastOverloaded(t, hostsInView)
		if h == noHost {
			h = r.leastOverloaded(t, len(r.Hosts))
		}
		if h == noHost {
			return false
		}
		r.move(t, h)
	}
	return true
}

// leastOverloaded returns the allowed host on which a task adds least to the penalty, of so many. Among those with
// room, it is the one whose free room is most like the task in shape.
func (r *repairer) leastOverloaded(t, hosts int) int {
	best, least, size := noHost, math.Inf(1), r.Tasks[t].Size
	consider := func(h int) {
		r.work += 2
		added := r.penalty(h, size, 1) - r.penalty(h, size, 0)
		if added == 0 {
			added = -r.likeness(size, r.excess[h])
		}
		added += float64(r.straying(t, h)) // home is best of all
		if added < least && r.allows(t, h) {
			best, least = h, added
		}
	}
	for h := range r.view(hosts) {
		consider(h)
	}
	for _, h := range r.opened { // they have most of the room, and a view of a large fleet would miss them
		consider(h)
	}
	return best
}

// likeness is the cosine between a task's size and a host's free room.
func (r *repairer) likeness(size, excess []float64) float64 {
	var product, sizeSquare, freeSquare float64
	for i, scale := range r.scale {
		a, b := size[i]*scale, -excess[i]*scale
		product += a * b
		sizeSquare += a * a
		freeSquare += b * b
	}
	return product / math.Sqrt(max(sizeSquare*freeSquare, 1e-30))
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
			sum += max(excess, 0) * r.scale[i]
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
